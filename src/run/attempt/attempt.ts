import { modelFor, type Backend } from '../../agents/backends';
import { canResume } from '../../agents/call';
import { listSome, tail } from '../../base/text';
import type { Job } from '../../plan/manifest';
import { verifyTask } from '../../review/reviewer';
import type { AttemptResult } from '../model/events';
import { tipFor } from '../model/family';
import { approvedScope, grantedScope } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { agentFor, contractsOf, isReadOnly } from '../model/spec';
import { jobState, type DispatchedState } from '../model/state';
import { attemptCall } from '../store/run';
import { backendsOf } from '../schedule/scheduler';
import { AgentLine, deferIfWorthIt } from '../jobs/ask';
import { candidateOf } from '../jobs/candidate';
import type { RunContext } from '../jobs/context';
import { exportsNote } from '../jobs/prompt/contracts-note';
import { childrenFor, offerFor, snapshotForChildren } from '../jobs/delegation';
import { holdersFor, raisedIn } from '../jobs/prompt/escalations';
import { knowledgeNote } from '../jobs/prompt/knowledge';
import { fixPrompt, implementPrompt, taskToJudge, withoutCheckout } from '../jobs/prompt/prompts';
import { carriedOnto, conflictProblems, withoutConflicts } from './rebasing';
import { HOW_TO_ASK, requestedPaths } from '../jobs/prompt/scope-requests';
import { nameShelvedWork } from './shelved-work';
import type { Workbench } from './workbench';

const MAX_DOUBLINGS = 4;

type Outcome = Pick<
  AttemptResult,
  'summary' | 'failure' | 'requests' | 'escalation' | 'children' | 'interrupted' | 'deferred'
>;

/** The job's own agent, unless its reservation is for a fallback or its task did not fit a cheaper model. */
function agentNow({ spec, ledger }: DispatchedState, job: Job) {
  const assigned = agentFor(spec, job);
  const account = jobAccount(job.id);
  const backend =
    spec.backends.find((it) => it.name === ledger.holds.get(account)?.backend) ?? assigned.backend;
  const tier = ledger.accounts.get(account)?.deferral?.tier ?? assigned.tier;
  if (backend === assigned.backend && tier === assigned.tier) return assigned;
  const effort = assigned.effort === 'xhigh' ? 'high' : assigned.effort;
  return { backend, tier, effort, model: modelFor(backend, { tier }) };
}

/** Work that was put aside moves onto what has landed since, which the job may have been waiting for. */
async function startOf(
  context: RunContext,
  job: Job,
  isResumed: boolean,
): Promise<{ base: string; tree?: string }> {
  const { state, append } = context;
  const progress = jobState(state, job.id);
  const earlier = await candidateOf(context, progress);
  if (earlier && !isResumed) return earlier;
  const base = tipFor(state, job.id);
  const { tree, conflicts } = earlier ? await carriedOnto(base, earlier) : {};
  if (tree && !conflicts) return { base, tree };
  if (conflicts)
    append({ type: 'fix-requested', job: job.id, gate: 'merge', problems: conflictProblems(conflicts) });
  // No agent of this job could do its children's work again from memory.
  const saved = progress.children.length > 0 && progress.feedback?.superseded;
  return { base, tree: saved ? await withoutConflicts(context.run.repo, base, saved) : undefined };
}

/** One agent call: from a base commit and a job to a snapshot and a report. Undefined if stopped before it. */
export async function runAttempt(
  context: RunContext,
  job: Job,
  bench: Workbench,
  isResumed: boolean,
): Promise<AttemptResult | undefined> {
  const { run, state, signal } = context;
  const progress = jobState(state, job.id);
  const { base, tree } = await startOf(context, job, isResumed);
  const lease = await bench.show(base, tree ?? base);
  if (signal.aborted) return undefined;

  const attempt = progress.attempts.length + 1;
  const { backend, model, effort, tier } = agentNow(state, job);
  const caller = {
    account: jobAccount(job.id),
    job: job.id,
    attempt,
    call: attemptCall(attempt),
    backend,
    model,
    effort,
    limits: job,
  };
  const line = new AgentLine(context, caller, lease.worktree);

  const settle = (outcome: Outcome): Outcome => {
    // An agent that finished just as the run was stopped is not asked again.
    if (!outcome.failure) return outcome;
    if (signal.aborted) return { interrupted: true };
    const backends = backendsOf(state, job);
    const { message } = outcome.failure;
    if (deferIfWorthIt(context, caller, line.failure, { backends, tier }))
      return { interrupted: true, deferred: message };
    const cause = line.failure?.class;
    const isSetup = cause === 'auth' || cause === 'out_of_credits';
    return { ...outcome, failure: { ...outcome.failure, ...(isSetup && { cause: 'setup' }), class: cause } };
  };

  context.append({ type: 'attempt-started', job: job.id, attempt, base, backend: backend.name, model });
  const { value, commit, files, ignored, shelved } = await lease.saving(
    run.attemptRef(job.id, attempt),
    base,
    async () => {
      if (isReadOnly(job)) return settle(await judge(context, job, line, base));
      if (!canResume(backend)) bench.session = undefined;
      return settle(await implement(context, job, line, bench, { base, backend, hasWork: !!tree }));
    },
  );
  bench.holds(commit);
  nameShelvedWork(context, job.id, shelved);
  if (value.children)
    return {
      ...value,
      ignored,
      ...(await snapshotForChildren(context, job, { place: run.repo, base, tree: commit, files })),
    };
  const holders = value.escalation && holdersFor(state, job.id, value.escalation);
  // With no job to wait for, the resource is somebody else's, and only time can free it.
  if (holders?.length === 0) {
    const until = new Date(
      Date.now() + state.spec.supervision.retryDelaySeconds * 1000 * 2 ** Math.min(attempt, MAX_DOUBLINGS),
    ).toISOString();
    context.append({
      type: 'deferred',
      account: caller.account,
      backend: backend.name,
      cause: 'other',
      counted: false,
      until,
    });
  }
  return { ...value, holders, commit: files.length > 0 ? commit : undefined, ignored };
}

async function implement(
  context: RunContext,
  declared: Job,
  line: AgentLine,
  bench: Workbench,
  { base, backend, hasWork }: { base: string; backend: Backend; hasWork: boolean },
): Promise<Outcome> {
  const { run, state } = context;
  const progress = jobState(state, declared.id);
  const { feedback } = progress;
  const scope = grantedScope(declared, progress);
  const job = { ...declared, write_allowed: scope.allow, deny: scope.deny };
  const session = feedback && bench.session;
  const text =
    feedback && session
      ? fixPrompt(job, feedback)
      : implementPrompt(state, job, {
          feedback,
          hasWork,
          exports: await exportsNote(context, job, base, contractsOf(state.spec)),
          knowledge: await knowledgeNote(run.repo, state.base, job, state.spec.knowledgeFolder),
        });
  const prompt = withoutCheckout(text, run.repo.workTree);
  // A stray must be undone, and the scope gate then looks again.
  const strays = feedback?.gate === 'scope' ? (feedback.problems ?? []).flatMap((it) => it.path ?? []) : [];
  const writable = approvedScope(declared, { ...progress, granted: [...progress.granted, ...strays] });
  const delegation = offerFor(state, declared, backend);
  const report = await line.ask(
    { role: 'implement', prompt },
    { session, delegation, scope: { ...writable, advice: HOW_TO_ASK } },
  );
  bench.session = report.session;
  const { answer, error } = report;
  if (error !== undefined) return { summary: tail(answer), failure: { cause: 'agent', message: error } };
  if (delegation && report.delegated?.length) {
    const children = childrenFor(state, declared, delegation, report.delegated);
    return typeof children === 'string'
      ? {
          summary: tail(answer),
          failure: { cause: 'agent', message: `It delegated a task that cannot be taken. ${children}` },
        }
      : { summary: tail(answer), children };
  }
  const ownWords = answer.replace(prompt, '');
  const { requests, refused } = requestedPaths(ownWords, job.deny);
  const escalation = raisedIn(ownWords);
  // Files that it names have a decision of their own.
  if (escalation && !(escalation.type === 'SCOPE_VIOLATION' && requests.length > 0))
    return { summary: tail(answer), escalation };
  if (refused.length > 0) {
    const message = `The agent says that it needs ${listSome(refused)}, which is denied to it or outside the repository.`;
    return { summary: tail(answer), failure: { cause: 'agent', message } };
  }
  return { summary: tail(answer), requests };
}

async function judge(
  { run, state }: RunContext,
  job: Job,
  line: AgentLine,
  commit: string,
): Promise<Outcome> {
  const task = taskToJudge(state.spec, job, run.repo.workTree, jobState(state, job.id).feedback?.note);
  const { findings, error } = await verifyTask({ place: run.repo, commit, ...task }, line.ask);
  if (error !== undefined) return { failure: { cause: 'agent', message: error } };
  const problems = findings
    .filter((finding) => finding.disposition !== 'accept')
    .map((finding) => ({
      message: finding.description,
      path: finding.file_path,
      line: finding.line_range?.start,
    }));
  return problems.length > 0
    ? { failure: { cause: 'verdict', message: 'Its check did not pass.', problems } }
    : {};
}
