import { modelFor } from '../../agents/backends';
import type { AgentQuestion } from '../../base/agent-call';
import { paragraphs } from '../../base/text';
import type { Job } from '../../plan/manifest';
import { declaredCommands } from '../../plan/verification';
import type { AttemptRequest } from '../attempt/executor';
import { approvedScope } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { setupFor } from '../model/own-scripts';
import { hasMessage } from '../model/remarks';
import { rechecksOf } from '../model/rework/rechecks';
import { agentFor } from '../model/spec';
import { jobState, type DispatchedState } from '../model/state';
import { rankInQueue } from '../schedule/readiness';
import { attemptCall, type Run } from '../store/run';
import type { Tools } from './added-tools';
import { callFor } from './ask';
import { offerFor } from './delegation';
import { followUpPrompt, implementPrompt, withoutCheckout } from './prompt/prompts';
import { HOW_TO_ASK } from './prompt/scope-requests';

const GO_ON =
  'You were interrupted. Your changes are kept, but your commands have ended and files that git ignores may be gone. Go on with the task.';
const TOLD =
  'The user has written to you. Their latest words come last below. Act on them, and finish the task.';
const MOVED_ON =
  'The work of other tasks has been added to this folder since, so read a file again before you change it.';
const NEEDS_ARE_IN = 'The tasks that this one needs are now done. Fit your work to what they really wrote.';

/** Where an attempt begins. */
export interface Start {
  workspace: string;
  attempt: number;
  base: string;
  /** Earlier work to go on from. */
  tree?: string;
  /** For an early start: the needs that `base` lacks. */
  toCome?: Job[];
}

/** The job's own agent, unless its reservation is for a fallback or its task did not fit a cheaper model. */
export function agentNow({ spec, ledger }: DispatchedState, job: Job) {
  const assigned = agentFor(spec, job);
  const account = jobAccount(job.id);
  const backend =
    spec.backends.find((it) => it.name === ledger.holds.get(account)?.backend) ?? assigned.backend;
  const tier = ledger.accounts.get(account)?.deferral?.tier ?? assigned.tier;
  if (backend === assigned.backend && tier === assigned.tier) return assigned;
  const effort = assigned.effort === 'xhigh' ? 'high' : assigned.effort;
  return { backend, tier, effort, model: modelFor(backend, { tier }) };
}

/** The job with the files that it has been granted or lent since, or whose change the user approved. */
export function withGrants(state: DispatchedState, job: Job): Job {
  const { allow } = approvedScope(job, { ...jobState(state, job.id), claims: [] });
  return { ...job, write_allowed: [...new Set(allow)] };
}

/** The request that puts a question to a job's agent, as the `number`th call of its attempt. Pure. */
export function prepareQuestion(
  { run, state }: { run: Run; state: DispatchedState },
  job: Job,
  { workspace, attempt, base, tree = base }: Start,
  question: AgentQuestion,
  number = 1,
): AttemptRequest {
  const { backend, model, effort } = agentNow(state, job);
  const caller = { account: jobAccount(job.id), job: job.id, call: attemptCall(attempt), limits: job };
  return {
    id: `${job.id}/${attempt}/${number}`,
    ref: run.attemptRef(job.id, attempt),
    ...{ workspace, base, tree },
    rank: rankInQueue(state, job),
    heard: jobState(state, job.id).remarks.length,
    ...setupFor(state),
    call: callFor(state, { ...caller, attempt, backend, model, effort }, question, number),
  };
}

/** The request for an attempt to implement a job. Pure: `notes` are what was read from the repository for its prompt. */
export function prepare(
  { run, state }: { run: Run; state: DispatchedState },
  job: Job,
  start: Start,
  notes: { exports: string; knowledge: string; added: Tools },
): AttemptRequest {
  const progress = jobState(state, job.id);
  const { feedback } = progress;
  const granted = withGrants(state, job);
  const clean = (text: string) => withoutCheckout(text, run.repo.workTree);
  const { tree, toCome } = start;
  const prompt = clean(implementPrompt(state, granted, { ...notes, feedback, hasWork: !!tree, toCome }));
  const request = prepareQuestion({ run, state }, job, start, { role: 'implement', prompt });
  // Undoing an out-of-scope change means writing that file. The scope gate then looks again.
  const toUndo = feedback?.gate === 'scope' ? (feedback.problems ?? []).flatMap((it) => it.path ?? []) : [];
  const writable = approvedScope(job, { ...progress, granted: [...progress.granted, ...toUndo] });
  request.call.options.scope = { ...writable, advice: HOW_TO_ASK };
  const { setup, linters } = state.spec;
  const commands = [...declaredCommands(state.manifest, [job]), ...rechecksOf(state, job, start.base)];
  request.isLast = [setup, linters, notes.added.linters, commands].every((it) => it.length === 0);
  request.superseded = feedback?.superseded;
  request.formatters = [...(state.spec.formatters ?? []), ...notes.added.formatters];
  // Children are gated on their parent's base, which an early start has yet to get.
  if (!toCome) request.call.options.delegation = offerFor(state, job, request.call.backend);
  const { conversation, attempts } = progress;
  const last = attempts.at(-1);
  if (
    !conversation ||
    last?.backend !== request.call.backend.name ||
    last.model !== request.call.options.model
  )
    return request;
  const isReply = progress.remarks.length > progress.heard;
  const wasCutShort = (!feedback && !isReply) || last.result?.interrupted;
  const followUp = paragraphs(
    wasCutShort && GO_ON,
    last.base !== start.base && MOVED_ON,
    progress.ahead === 'moved' && NEEDS_ARE_IN,
    hasMessage(progress) && TOLD,
    followUpPrompt(state, granted, feedback),
  );
  request.conversation = { ...conversation, followUp: clean(followUp) };
  request.prefer = conversation.folder;
  return request;
}
