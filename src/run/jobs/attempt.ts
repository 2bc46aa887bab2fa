import type { Job } from '../../plan/manifest';
import { verifyTask } from '../../review/reviewer';
import type { AttemptRequest, Progress } from '../attempt/executor';
import type { AttemptResult } from '../model/events';
import { tipFor } from '../model/family';
import { jobAccount } from '../model/ledger';
import { hasMessage } from '../model/remarks';
import { contractsOf, isReadOnly } from '../model/spec';
import { jobState } from '../model/state';
import { unlandedNeeds } from '../schedule/early-starts';
import { mustLeaveQueue } from '../schedule/readiness';
import { addedTools } from './added-tools';
import { meter, refusalFor, STOPPED } from './ask';
import { candidateOf, carriedOnto, conflictProblems } from './candidate';
import type { RunContext } from './context';
import { snapshotForChildren } from './delegation';
import { findViolations } from './gates/scope';
import { waitAfterAttempt } from './missed-needs';
import { prepare, prepareQuestion, withGrants, type Start } from './prepare';
import { exportsNote } from './prompt/contracts-note';
import { taskToJudge } from './prompt/prompts';
import { remarksNote } from './prompt/remarks-note';
import { settle, shelvedNotice, type FinishedAttempt } from './settle';

/** What one worker keeps between a job's attempts. */
export interface Session {
  workspace: string;
  attempts: number;
  /** Ends the call or gate that is under way, for a message from the user or to leave the workers' queue. */
  interrupt?: () => void;
  /** What its early start was told is still to come. */
  toCome?: Job[];
}

type CallContext = RunContext & { session: Session };

/** Prepares, executes and journals one attempt. Undefined if the agent was never started. */
export async function runAttempt(
  context: RunContext,
  job: Job,
  session: Session,
): Promise<AttemptResult | undefined> {
  const { state, append, signal } = context;
  const isResumed = session.attempts === 0;
  const sent = sentRequest(context, job);
  if (sent) session.workspace = sent.workspace;
  const start = sent
    ? { ...sent, attempt: sent.call.options.attempt }
    : {
        ...(await startOf({ ...context, session }, job, isResumed)),
        workspace: session.workspace,
        attempt: jobState(state, job.id).attempts.length + 1,
      };
  const finished = await (isReadOnly(job) ? judge : implement)({ ...context, session }, job, start, sent);
  if (!finished) return undefined;
  session.attempts++;
  const isTold = () => hasMessage(jobState(state, job.id));
  const { commit, files } = finished.outcome;
  const moment = { now: Date.now(), random: Math.random(), stopped: signal.aborted || isTold() };
  const { events, result } = settle(state, job, finished, moment);
  events.forEach(append);
  if (result.children) {
    const change = { place: context.run.repo, base: start.base, tree: commit, files };
    Object.assign(result, await snapshotForChildren(context, job, change));
  }
  await context.git.hideSecretsIn(result);
  const wait = isTold() ? undefined : waitAfterAttempt(state, job, result);
  const { ignored, summary, assumptions } = result;
  const ending =
    wait || (isTold() && mayBeSettledByMessage(result))
      ? { commit: result.commit, ignored, summary, assumptions, interrupted: true, deferred: wait?.failure }
      : result;
  append({ type: 'attempt-finished', job: job.id, ...ending });
  if (wait) append(wait);
  return ending;
}

/** An agent that gives up just as the user writes to it gets the message first. A warning about security is never held back. */
const mayBeSettledByMessage = ({ failure, escalation }: AttemptResult) =>
  failure ? failure.cause !== 'setup' : !!escalation && escalation.type !== 'SECURITY_ESCALATION';

/** What a worker has had since before this job was last started. */
function sentRequest({ state, executor }: RunContext, job: Job): AttemptRequest | undefined {
  const { sent } = jobState(state, job.id);
  const request = sent && executor.sentRequest?.(sent.commit);
  const usage = state.ledger.accounts.get(jobAccount(job.id))?.live?.usage;
  return request && { ...request, sent: { ...sent, usage } };
}

/** Work that was put aside moves onto what has landed since, which the job may have been waiting for. */
async function startOf(
  context: CallContext,
  job: Job,
  isResumed: boolean,
): Promise<Pick<Start, 'base' | 'tree' | 'toCome'>> {
  const { run, state, append, git } = context;
  const progress = jobState(state, job.id);
  if (progress.ahead === 'unmoved') return earlyStartOf(context, job);
  const earlier = await candidateOf(context, job.id);
  if (earlier && !isResumed) return { base: earlier.base, tree: earlier.tree };
  const base = tipFor(state, job.id);
  const { tree, conflicts } = earlier ? await carriedOnto(base, earlier, git) : {};
  if (tree && !conflicts) return { base, tree };
  if (conflicts)
    append({ type: 'fix-requested', job: job.id, gate: 'merge', problems: conflictProblems(conflicts) });
  // No agent of this job could do its children's work again from memory, so each file that merges cleanly is kept.
  const saved = progress.children.length > 0 && progress.feedback?.superseded;
  if (!saved) return { base };
  const merge = await git.mergeCommits(run.repo, base, saved);
  return { base, tree: await git.revertPaths(run.repo, base, merge.tree, merge.conflicts ?? []) };
}

/** Hands a request to the executor, and journals its progress. */
async function execute(
  context: CallContext,
  owner: Job,
  request: AttemptRequest,
): Promise<FinishedAttempt | undefined> {
  const { call, base } = request;
  const { job, attempt, model } = call.options;
  const backend = call.backend.name;
  const record = meter(context, jobAccount(job), call);
  const refused = new AbortController();
  const interrupt = () => {
    const { state } = context;
    if (hasMessage(jobState(state, job), request.heard) || mustLeaveQueue(state, owner)) refused.abort();
  };
  const progress = (update: Progress) => {
    // Set-up is not cut short for a message, since it would only have to be done again.
    if (update.type === 'ready' || update.type === 'started' || (request.sent && update.type === 'worker')) {
      context.session.interrupt = interrupt;
      interrupt();
    }
    // Set-up can take minutes, in which the backend may have failed for another job.
    if (update.type === 'ready' && refusalFor(context, jobAccount(job), backend)) refused.abort();
    if (update.type === 'sent') context.append({ type: 'attempt-sent', job, commit: update.commit });
    if (update.type === 'worker') context.append({ ...update, type: 'worker-status', job });
    if (update.type === 'started' && jobState(context.state, job).attempts.length < attempt)
      context.append({ type: 'attempt-started', job, attempt, base, backend, model, heard: request.heard });
    if (update.type === 'conversation') context.append({ ...update, job });
    record(update);
  };
  const signal = AbortSignal.any([context.signal, refused.signal]);
  const outcome = await context.executor.execute(request, { signal, progress });
  context.session.interrupt = undefined;
  return outcome && { request, outcome };
}

async function implement(context: CallContext, job: Job, start: Start, sent?: AttemptRequest) {
  if (sent) return execute(context, job, sent);
  const { run, state, git } = context;
  const granted = withGrants(state, job);
  const notes = {
    exports: await exportsNote(context, granted, start.base, contractsOf(state.spec)),
    added: await addedTools(context, start.base),
    knowledge: await git.knowledgeNote(run.repo, state.base, granted, state.spec.knowledgeFolder),
  };
  return execute(context, job, prepare(context, job, start, notes));
}

/** A read-only job is a review, which asks again when it cannot read the answer. */
async function judge(
  context: CallContext,
  job: Job,
  start: Start,
  sent?: AttemptRequest,
): Promise<FinishedAttempt | undefined> {
  const { run, state } = context;
  const task = taskToJudge(state.spec, job, run.repo.workTree, remarksNote(state, job.id));
  const heard = jobState(state, job.id).remarks.length;
  const calls: FinishedAttempt[] = [];
  const review = await verifyTask({ place: run.repo, commit: start.base, ...task }, async (question) => {
    const last = calls.at(-1);
    const from = { ...start, tree: last?.outcome.commit ?? start.tree };
    const request =
      sent && !last ? sent : { ...prepareQuestion(context, job, from, question, calls.length + 1), heard };
    const next = await execute(context, job, request);
    if (next) calls.push(next);
    const report =
      next?.outcome.report ?? refusalFor(context, jobAccount(job.id), request.call.backend.name) ?? STOPPED;
    if (last && !next) last.outcome.report = report;
    return report;
  });
  const last = calls.at(-1);
  return last && { ...last, review };
}

/** Where an early start begins: on the run branch, with the waiting work of the jobs that write the same files. */
async function earlyStartOf(
  context: CallContext,
  job: Job,
): Promise<Pick<Start, 'base' | 'tree' | 'toCome'>> {
  const { run, state, git, session } = context;
  const { builtOn, toCome } = unlandedNeeds(state, job);
  const { attempts, work } = jobState(state, job.id);
  const last = attempts.at(-1);
  // Only a message from the user brings a second early attempt, which goes on where the first was.
  if (last) return { base: last.base, tree: work?.commit, toCome: session.toCome ?? toCome };
  session.toCome = toCome;
  let base = state.tip;
  const waiting = await Promise.all(
    builtOn.map(async (it) => [it, await candidateOf(context, it.id)] as const),
  );
  for (const [other, work] of waiting) {
    if (!work) throw new Error(`Job ${other.id} has no work to start from.`);
    // Set-up and the agent run what they start from, and no gate has seen these changes yet.
    const outside = (await findViolations(context, other, work)).map((it) => it.path);
    const own =
      outside.length > 0 ? await git.revertPaths(run.repo, work.base, work.tree, outside) : work.tree;
    const { tree, conflicts } = await carriedOnto(base, { ...work, tree: own }, git);
    if (conflicts) throw new Error(`The work of job ${other.id} conflicts with what has landed.`);
    base = await git.commitTree(run.repo, `${tree}^{tree}`, [base], other.title);
  }
  if (builtOn.length > 0) await git.setRef(run.repo, run.attemptRef(job.id, 'moved-0'), base);
  return { base, toCome };
}

/** Closes the attempts that an earlier runner never saw end, keeping what their agents had written. */
export async function closeOpenAttempts({ run, state, append, executor }: RunContext): Promise<void> {
  const open = [...state.jobs].flatMap(([job, { attempts, sent }]) => {
    const last = attempts.at(-1);
    return last && !last.result && !sent
      ? [{ job, ref: run.attemptRef(job, last.number), base: last.base }]
      : [];
  });
  const saved = await executor.recover(open);
  for (const [at, { job }] of open.entries()) {
    const work = saved[at];
    shelvedNotice(job, work?.shelved ?? []).forEach(append);
    const commit = work?.files.length ? work.commit : undefined;
    append({ type: 'attempt-finished', job, interrupted: true, commit, ignored: work?.ignored });
  }
}
