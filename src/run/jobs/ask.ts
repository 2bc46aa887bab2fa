import { modelFor, type Backend } from '../../agents/backends';
import type { AgentQuestion, AgentReport, AskAgent, Failure } from '../../base/agent-call';
import { UNITS } from '../../base/amounts';
import { clip } from '../../base/text';
import { isolate } from '../../git/isolation/environment';
import { maskedText } from '../../gates/content/secrets';
import type { Job } from '../../plan/manifest';
import { runAgent } from '../attempt/agent';
import type { CallRequest, Progress } from '../attempt/executor';
import { nameOfAccount } from '../model/ledger';
import { limitsFor } from '../model/spec';
import type { DispatchedState } from '../model/state';
import { isOpen } from '../schedule/admission';
import { planRetry } from '../schedule/retries';
import { assumedCost, describeAssumption } from '../attempt/assumed-cost';
import { notice, type RunContext } from './context';
import { askEditorModel } from './editor-call';
import { secretsOfRun, withoutSecrets } from './secrecy';
import { leaseForTrial } from './trial';

const MAX_FAILURE_TEXT = 500;
const MAX_REFUSALS = 20;

/** With a scope, the guard keeps writes inside the worktree and refuses the commands that the team forbids. */
const SHELL = {
  shell: true,
  scope: { allow: ['**'], deny: [], advice: 'Write only inside your working folder.' },
};

export const STOPPED: AgentReport = { answer: '', error: 'The run was stopped.' };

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

/** The `number`th call of a caller, limited to what is left of its reservation. Pure. */
export function callFor(
  { spec, ledger, base }: DispatchedState,
  { account, job, attempt = 1, call, backend, model, effort, limits }: Caller,
  question: AgentQuestion,
  number: number,
): CallRequest {
  const { usd, tokens } = ledger.holds.get(account)?.amount ?? {};
  const options = {
    ...limitsFor(spec.supervision, limits),
    job,
    attempt,
    model,
    effort,
    limit: { costUsd: usd, tokens },
  };
  return { backend, question, name: call, number, rulesFrom: base, options };
}

/** Journals a call's progress. Every agent call of a run has a meter, so the budget and the breakers cover them all. */
export function meter(
  context: RunContext,
  account: string,
  { backend: { name: backend }, options }: CallRequest,
) {
  const { append } = context;
  const { costUsd: usd, tokens } = options.limit ?? {};
  const assume = (usd ?? tokens) === undefined ? undefined : assumedCost;
  return (update: Progress): void => {
    if (update.type === 'started')
      append({ type: 'call-started', account, most: assume?.(options.timeoutMs ?? 0) });
    if (update.type === 'activity') append({ ...update, account });
    if (update.type !== 'finished') return;
    if (!update.report) {
      const usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
      append({ type: 'call-finished', account, backend, usage, stopped: true });
      return;
    }
    const { usage, failure, error } = update.report;
    append({
      type: 'call-finished',
      account,
      backend,
      usage,
      assumed: assume?.(update.ms, usage),
      failure: failure && { ...failure, message: clip(error ?? '', MAX_FAILURE_TEXT) },
      stopped: (error !== undefined && !failure) || undefined,
    });
    for (const tool of update.report.refused?.slice(0, MAX_REFUSALS) ?? [])
      notice(context, `${nameOfAccount(account)}: ${backend} was not allowed to use ${tool}`);
    const assumption = describeAssumption(backend, { usd, tokens }, usage);
    if (assumption && error === undefined) notice(context, assumption);
  };
}

/** Journals another try after a failed call, and says whether there will be one. */
export function deferIfWorthIt(
  { state, append }: RunContext,
  { account, backend }: Pick<Caller, 'account' | 'backend'>,
  failure: Failure | undefined,
): boolean {
  if (failure?.withdrawn) return true;
  // A step with no reservation was started only to record that its backend is not to be had.
  if (!failure || !state.ledger.holds.has(account)) return false;
  const call = { account, failure, backend: backend.name, backends: [backend.name], tier: 'deep' };
  const retry = planRetry(state, call, Date.now(), Math.random());
  if (retry) append(retry);
  return retry !== undefined;
}

/**
 * Gives a reviewer, at its deep tier, a worktree of its own: one who writes after all changes nothing for others.
 * Neither its files nor its prompts hold a secret of the run. For a `trial` the worktree is set up, and `work` gets
 * a way to ask with a shell.
 */
export async function askReadOnly<T>(
  context: RunContext,
  caller: Caller,
  commit: string,
  work: (ask: AskAgent, askCheaply: AskAgent, askWithShell?: AskAgent) => Promise<T>,
  { trial = false } = {},
): Promise<{ result: T; failure?: Failure }> {
  const { run, state, signal } = context;
  const { account, backend } = caller;
  const own = await secretsOfRun(run.repo, state);
  const shown =
    commit === state.tip ? await withoutSecrets(run.repo, state, { base: commit, commit }) : { commit };
  const prepared = trial ? await leaseForTrial(context, shown.commit, own) : undefined;
  // A model of the editor reads git's objects, and may wait for hours, so it takes no worktree.
  const place = backend.editorModel
    ? { model: backend.editorModel, commit: shown.commit }
    : (prepared ?? (await context.pool.lease(shown.commit)));
  const lease = 'worktree' in place ? place : undefined;
  const failures = new Map<string, Failure | undefined>();
  const calls = new Map<string, number>();
  const askAt = (tier: string, name: string, rights?: typeof SHELL): AskAgent => {
    const model = modelFor(backend, { tier });
    return async (question) => {
      const prompt = await maskedText(question.prompt, own);
      if (signal.aborted) return STOPPED;
      let report = refusalFor(context, account, backend.name);
      if (!report) {
        const number = (calls.get(name) ?? 0) + 1;
        calls.set(name, number);
        const call = callFor(state, { ...caller, call: name, model }, { ...question, prompt }, number);
        Object.assign(call.options, rights);
        const progress = meter(context, account, call);
        report = await ('worktree' in place
          ? runAgent(run, place.worktree, call, { signal, progress })
          : askEditorModel(context, place, call, progress));
      }
      failures.set(tier, report.failure);
      return report;
    };
  };
  try {
    if (lease) await isolate(lease.worktree, 'job');
    const result = await work(
      askAt('deep', caller.call),
      askAt('light', `${caller.call}-fact-check`),
      prepared && askAt('deep', caller.call, SHELL),
    );
    return { result, failure: failures.get('deep') };
  } finally {
    lease?.worktree.stopProcesses();
    lease?.release();
  }
}
