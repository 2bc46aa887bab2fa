import { modelFor, type Backend } from '../../agents/backends';
import { callAgent, type AgentCall } from '../../agents/call';
import type { AgentQuestion, AgentReport, AskAgent, Failure, Usage } from '../../base/agent-call';
import { UNITS } from '../../base/amounts';
import { writeAtomically } from '../../base/files';
import { redact } from '../../base/secrets';
import { clip } from '../../base/text';
import { agentPlace, isolate } from '../../git/isolation/environment';
import { maskedText } from '../../gates/content/secrets';
import type { Worktree } from '../../git/worktree/worktree';
import type { Job } from '../../plan/manifest';
import { limitsFor } from '../model/spec';
import { isOpen } from '../schedule/admission';
import { planRetry } from '../schedule/retries';
import { assumedCost, describeAssumption } from '../attempt/assumed-cost';
import { notice, type RunContext } from './context';
import { secretsOfRun, withoutSecrets } from '../attempt/secrecy';

const ACTIVITY_INTERVAL_MS = 1500;
const MAX_FAILURE_TEXT = 500;

export interface Caller {
  /** Holds the reservation that pays for the calls. */
  account: string;
  job: string;
  /** Names the prompt and transcript files. */
  call: string;
  backend: Backend;
  attempt?: number;
  model?: string;
  effort?: string;
  /** The manifest's turn and time limits are for the job's own agent, not for its reviewers. */
  limits?: Pick<Job, 'max_turns' | 'timeout_sec'>;
}

/** Why an account may make no call to this backend now, if it may not. */
export function refusalFor({ state }: RunContext, account: string, backend: string): AgentReport | undefined {
  const breaker = state.ledger.breakers.get(backend);
  if (isOpen(breaker, Date.now()))
    return { answer: '', error: breaker.message, failure: { class: breaker.cause } };
  const hold = state.ledger.holds.get(account);
  if (hold && UNITS.every((unit) => hold.amount[unit] !== 0)) return undefined;
  return { answer: '', error: 'Its share of the budget is spent.', failure: { class: 'budget' } };
}

/** Every agent call of a run goes through one of these, so that the budget and the breakers cover them all. */
export class AgentLine {
  /** Of the latest call. */
  failure?: Failure;
  private questions = 0;

  constructor(
    private readonly context: RunContext,
    private readonly caller: Caller,
    private readonly worktree: Worktree,
  ) {}

  readonly ask = async (
    question: AgentQuestion,
    more: Pick<AgentCall, 'session' | 'scope' | 'delegation'> = {},
  ): Promise<AgentReport> => {
    if (this.context.signal.aborted) return { answer: '', error: 'The run was stopped.' };
    const refusal = refusalFor(this.context, this.caller.account, this.caller.backend.name);
    const report = refusal ?? (await this.call({ ...question, ...more }));
    this.failure = report.failure;
    return report;
  };

  private async call(question: AgentQuestion): Promise<AgentReport> {
    const { run, state, signal, append } = this.context;
    const { account, job, attempt = 1, call, backend, model, effort, limits } = this.caller;
    writeAtomically(
      run.promptFile(job, ++this.questions > 1 ? `${call}-${this.questions}` : call),
      redact(question.prompt),
    );

    const bounds = limitsFor(state.spec.supervision, limits);
    const { usd, tokens } = state.ledger.holds.get(account)?.amount ?? {};
    const isCapped = (usd ?? tokens) !== undefined;
    const startedAt = Date.now();
    append({ type: 'call-started', account, most: isCapped ? assumedCost(bounds.timeoutMs) : undefined });
    let live: { text?: string; usage?: Usage } = {};
    let shown = live;
    const show = () => {
      if (live !== shown) append({ type: 'activity', account, ...(shown = live) });
    };
    const ticker = setInterval(() => {
      try {
        show();
      } catch {
        // A journal that cannot be written stops the run at the next event that matters.
      }
    }, ACTIVITY_INTERVAL_MS);
    const report = await callAgent(backend, {
      ...question,
      ...bounds,
      ...agentPlace(this.worktree),
      job,
      attempt,
      model,
      effort,
      limit: { costUsd: usd, tokens },
      transcript: run.transcriptFile(job, call),
      signal,
      // No gate has yet seen a key that the agent speaks of.
      onActivity: (words) =>
        void maskedText(words, []).then(
          (text) => (live = { ...live, text }),
          () => undefined,
        ),
      onUsage: (usage) => (live = { ...live, usage }),
    })
      .catch((error: unknown) => {
        // It never started, so it spent nothing.
        const usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
        append({ type: 'call-finished', account, backend: backend.name, usage, stopped: true });
        throw error;
      })
      .finally(() => clearInterval(ticker));

    const { usage, failure, error } = report;
    append({
      type: 'call-finished',
      account,
      backend: backend.name,
      usage,
      assumed: isCapped ? assumedCost(Date.now() - startedAt, usage) : undefined,
      failure: failure && { ...failure, message: clip(error ?? '', MAX_FAILURE_TEXT) },
      stopped: (error !== undefined && !failure) || undefined,
    });
    const assumption = describeAssumption(backend.name, { usd, tokens }, usage);
    if (assumption && error === undefined) notice(this.context, assumption);
    return report;
  }
}

/** Journals another try after a failed call, and says whether there will be one. `backends` could take it. */
export function deferIfWorthIt(
  { state, append }: RunContext,
  { account, backend }: Pick<Caller, 'account' | 'backend'>,
  failure: Failure | undefined,
  { backends = [backend.name], tier = 'deep' }: { backends?: readonly string[]; tier?: string } = {},
): boolean {
  // A step with no reservation was started only to record that its backend is not to be had.
  if (!state.ledger.holds.has(account)) return false;
  const retry =
    failure &&
    planRetry(state, { account, failure, backend: backend.name, backends, tier }, Date.now(), Math.random());
  if (retry) append(retry);
  return retry !== undefined;
}

/**
 * Gives a reviewer, at its deep tier, a worktree of its own: one who writes after all changes nothing for others.
 * Neither its files nor its prompts hold a secret of the run.
 */
export async function askReadOnly<T>(
  context: RunContext,
  caller: Caller,
  commit: string,
  work: (ask: AskAgent, askCheaply: AskAgent) => Promise<T>,
): Promise<{ result: T; failure?: Failure }> {
  const { run, state } = context;
  const own = await secretsOfRun(run.repo, state);
  const shown =
    commit === state.tip ? await withoutSecrets(run.repo, state, { base: commit, commit }) : { commit };
  const discreet =
    ({ ask }: AgentLine): AskAgent =>
    async (question) =>
      ask({ ...question, prompt: await maskedText(question.prompt, own) });
  const lease = await context.pool.lease(shown.commit);
  try {
    await isolate(lease.worktree, 'job');
    const at = (tier: string, call: string) =>
      new AgentLine(context, { ...caller, call, model: modelFor(caller.backend, { tier }) }, lease.worktree);
    const line = at('deep', caller.call);
    return {
      result: await work(discreet(line), discreet(at('light', `${caller.call}-fact-check`))),
      failure: line.failure,
    };
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}
