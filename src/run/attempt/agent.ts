import { callAgent, canResume } from '../../agents/call';
import type { AgentReport, Usage } from '../../base/agent-call';
import { writeAtomically } from '../../base/files';
import { redact } from '../../base/secrets';
import { maskedText } from '../../gates/content/secrets';
import { committedFiles } from '../../git/committed';
import { agentPlace } from '../../git/isolation/environment';
import type { Worktree } from '../../git/worktree/worktree';
import type { Run } from '../store/run';
import type { CallRequest, Channels } from './executor';

const ACTIVITY_INTERVAL_MS = 1500;

export const promptFileOf = (run: Run, { name, number, options }: CallRequest): string =>
  run.promptFile(options.job, number > 1 ? `${name}-${number}` : name);

/** Makes one call in a worktree, and keeps its prompt and transcript with the run. */
export async function runAgent(
  run: Run,
  worktree: Worktree,
  call: CallRequest,
  { signal, progress }: Channels,
): Promise<AgentReport> {
  const { backend, question, name, rulesFrom, options } = call;
  writeAtomically(promptFileOf(run, call), redact(question.prompt));
  const startedAt = Date.now();
  progress({ type: 'started' });
  let live: { text?: string; usage?: Usage } = {};
  let shown = live;
  const ticker = setInterval(() => {
    try {
      if (live !== shown) progress({ type: 'activity', ...(shown = live) });
    } catch {
      // A journal that cannot be written stops the run at the next event that matters.
    }
  }, ACTIVITY_INTERVAL_MS);
  let isKept = options.session !== undefined;
  const keep = (id: string) => {
    isKept = true;
    if (question.role === 'implement' && canResume(backend))
      progress({ type: 'conversation', id, folder: worktree.workTree });
  };
  let report;
  try {
    report = await callAgent(backend, {
      ...question,
      ...options,
      ...agentPlace(worktree),
      transcript: run.transcriptFile(options.job, name),
      project: committedFiles(run.repo, rulesFrom),
      signal,
      onSession: keep,
      // No gate has yet seen a key that the agent speaks of.
      onActivity: (words) =>
        void maskedText(words, []).then(
          (text) => (live = { ...live, text }),
          () => undefined,
        ),
      onUsage: (usage) => (live = { ...live, usage }),
    });
    // One that failed before the model did anything may not even hold the task.
    if (report.session && (isKept || report.error === undefined)) keep(report.session);
    return report;
  } finally {
    clearInterval(ticker);
    progress({ type: 'finished', ms: Date.now() - startedAt, report });
  }
}
