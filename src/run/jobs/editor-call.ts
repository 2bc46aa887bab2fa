import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { CHOOSE_COMMAND, isChosen, type EditorModel } from '../../agents/editor-models/choice';
import { converse } from '../../agents/editor-models/conversation';
import type { ModelReply } from '../../agents/editor-models/exchange';
import { askWindow } from '../../agents/editor-models/waiting';
import { Transcript } from '../../agents/transcript';
import type { AgentReport } from '../../base/agent-call';
import { writeAtomically } from '../../base/files';
import { redact } from '../../base/secrets';
import { readingTools } from '../../review/reading-tools';
import { assumedCost } from '../attempt/assumed-cost';
import type { CallRequest, Progress } from '../attempt/executor';
import type { RunContext } from './context';

const NOTHING_SENT = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

const PAUSED: ModelReply = { error: 'was paused', failure: { class: 'other', withdrawn: true } };
const NOT_CHOSEN: ModelReply = {
  error: `is no longer among the models that you let review. Pick it or another with ${CHOOSE_COMMAND}, then dispatch the run again.`,
  failure: { class: 'auth' },
};

/** The editor reports no prices, so a cap in dollars holds at the price that the ledger assumes. */
function tokenLimit({ costUsd = Infinity, tokens = Infinity } = {}): number {
  return Math.min(tokens, costUsd / (assumedCost(0, { inputTokens: 1 }).usd ?? 0));
}

/** Makes one call to a model of the editor, whose tools read `commit`. Keeps its prompt and transcript with the run. */
export async function askEditorModel(
  { run, state, signal }: RunContext,
  { model, commit }: { model: EditorModel; commit: string },
  { backend, question, name, number, options }: CallRequest,
  progress: (update: Progress) => void,
): Promise<AgentReport> {
  const { job, idleMs, timeoutMs, maxTurns } = options;
  writeAtomically(run.promptFile(job, number > 1 ? `${name}-${number}` : name), redact(question.prompt));
  const file = run.transcriptFile(job, name);
  mkdirSync(path.dirname(file), { recursive: true });
  const transcript = new Transcript(file, process.env, () => undefined);
  const write = transcript.writer();
  const giveUp = () => (state.paused ? PAUSED : isChosen(run.repo.commonDir, model) ? undefined : NOT_CHOSEN);
  const startedAt = Date.now();
  let report: AgentReport | undefined;
  progress({ type: 'started' });
  try {
    const { answer, error, failure, usage } = await converse({
      model,
      prompt: question.prompt,
      toolbox: readingTools(run.repo, commit),
      maxTurns,
      limit: { tokens: tokenLimit(options.limit) },
      record: (line) => write(`${line}\n`),
      send: (request, used) =>
        askWindow(
          run.folder,
          { ...request, idleMs },
          {
            signal,
            timeoutMs,
            giveUp,
            onWindow: (isThere) =>
              progress({
                type: 'activity',
                usage: used,
                ...(isThere
                  ? { text: 'reading in VS Code' }
                  : { text: waitingText(state.id, model), awaitsEditor: true }),
              }),
          },
        ),
    });
    const said = { answer: redact(answer), error: error && `${backend.name} ${redact(error)}` };
    // A pause is no failure of the backend's.
    report = { ...said, usage: usage ?? NOTHING_SENT, failure: failure?.withdrawn ? undefined : failure };
    return { ...report, failure };
  } finally {
    transcript.close();
    progress({ type: 'finished', ms: Date.now() - startedAt, report });
  }
}

const waitingText = (run: string, { name }: EditorModel) =>
  `waits for a VS Code window that has ${name}. Open this repository there, or stop with: shardyard pause ${run}`;
