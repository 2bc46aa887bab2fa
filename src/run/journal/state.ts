import type { Command } from '../../base/process';
import type { GateProblem } from '../../gates/gate';
import type { Identity } from '../../git/repository';
import type { Job, Manifest } from '../../plan/manifest';
import {
  SUBJECTS,
  type Blame,
  type Entry,
  type Judgement,
  type Order,
  type Subject,
  type Tracing,
} from './events';
import { foldJob, initialJobState, type JobState } from './job-state';
import {
  emptyLedger,
  foldLedger,
  forfeitHolds,
  forgiveFailures,
  judgementAccount,
  type Ledger,
} from './ledger';
import { isAdded, type AddedJob, type RunSpec } from './spec';

/** A pure fold over the journal. A run that was only materialized has a manifest and no spec. */
export interface RunState {
  id: string;
  /** The confirmed manifest, and after its jobs those that the run added. */
  manifest: Manifest;
  spec?: RunSpec;
  base?: string;
  /** The run branch, as the journal has it. */
  tip?: string;
  author?: Identity;
  jobs: Map<string, JobState>;
  ledger: Ledger;
  cancelled: boolean;
  fastPath?: { violations: string[] } | 'running';
  partition?: Judgement | 'running';
  acceptance?: Judgement | 'running';
  /** Why each reviewer that was asked gave no verdict, by account. */
  judgementErrors: Map<string, string[]>;
  tests?: { commit: string; running: boolean; problems: GateProblem[]; error?: string; failed?: Command[] };
  /** For the commands that failed in `tests`. */
  blames?: Blame[] | 'running';
  tracing?: Tracing | 'running';
  /** The user's reason for each vendor's finding that was dismissed, by `memberKey`. */
  dismissals: Map<string, string>;
  applied?: { commit: string; into: string; blockers: string[] };
  overrides: { reason: string; blockers: string[]; at: string }[];
  /** Each request that was handled, with the reason if it was refused. */
  requests: Map<string, string | undefined>;
  notices: string[];
  /** What stopped the last runner, if it did not stop by itself. */
  error?: string;
  /** How many have been folded. */
  events: number;
  dispatchedAt?: string;
  updatedAt?: string;
}

export type DispatchedState = RunState & { spec: RunSpec; base: string; tip: string };

export const isDispatched = (state: RunState | undefined): state is DispatchedState =>
  state?.spec !== undefined;

export function initialState(id: string, manifest: Manifest): RunState {
  const jobs = new Map(manifest.jobs.map((job) => [job.id, initialJobState(job)]));
  return {
    id,
    manifest,
    jobs,
    ledger: emptyLedger(),
    judgementErrors: new Map(),
    dismissals: new Map(),
    cancelled: false,
    overrides: [],
    requests: new Map(),
    notices: [],
    events: 0,
  };
}

export function jobState(state: RunState, id: string): JobState {
  const job = state.jobs.get(id);
  if (!job) throw new Error(`Run ${state.id} has no job ${id}.`);
  return job;
}

/** The jobs that this run is meant to finish, in the manifest's order. */
export function selectedJobs(state: RunState): Job[] {
  const only = state.spec?.only && new Set(state.spec.only);
  return only ? state.manifest.jobs.filter((job) => only.has(job.id) || isAdded(job)) : state.manifest.jobs;
}

/** The landed jobs, in the order of their commits on the run branch. */
export function landings({ jobs, tip }: RunState) {
  const byCommit = new Map(
    [...jobs].map(([job, { landed }]) => [landed?.commit, landed && { job, ...landed }]),
  );
  const found = [];
  for (let at = byCommit.get(tip); at; at = byCommit.get(at.parent)) found.push(at);
  return found.reverse();
}

/** Changes `state` in place, since a copy for each event would make long runs quadratic. */
export function fold(state: RunState, entry: Entry): void {
  state.events++;
  state.updatedAt = entry.at;
  switch (entry.type) {
    case 'dispatched':
      state.spec = entry.spec;
      state.base = state.tip = entry.base;
      state.author = entry.author;
      state.dispatchedAt = entry.at;
      break;
    case 'resumed':
      if (entry.spec) adopt(state, entry.spec);
      resume(state);
      break;
    case 'runner-started':
    case 'runner-stopped':
      state.error = entry.type === 'runner-stopped' ? entry.error : undefined;
      forgetActivity(state);
      break;
    case 'cancelled':
      state.requests.set(entry.request, undefined);
      cancel(state);
      break;
    case 'request-refused':
      state.requests.set(entry.request, entry.reason);
      break;
    case 'judgement-started':
    case 'judgement-deferred':
      state[entry.subject] = entry.type === 'judgement-started' ? 'running' : undefined;
      break;
    case 'judgement-finished':
      state[entry.subject] = judgementAfter(state, entry.subject, entry);
      break;
    case 'fast-path-started':
      state.fastPath = 'running';
      break;
    case 'fast-path-finished':
      state.fastPath = { violations: entry.violations };
      break;
    case 'tests-started':
      state.tests = { commit: entry.commit, running: true, problems: [] };
      state.blames = undefined;
      break;
    case 'tests-finished': {
      const { commit, problems, error, failed } = entry;
      state.tests = { commit, running: false, problems, error, failed };
      break;
    }
    case 'bisect-started':
      state.blames = 'running';
      break;
    case 'bisect-finished':
      state.blames = entry.commit === state.tests?.commit ? entry.blames : undefined;
      break;
    case 'tracing-started':
      state.tracing = 'running';
      break;
    case 'tracing-finished': {
      const { commit, requirements, problems, error } = entry;
      state.tracing = { commit, requirements, problems, error };
      break;
    }
    case 'jobs-added':
      if (entry.request) state.requests.set(entry.request, undefined);
      addJobs(state, entry.jobs);
      break;
    case 'dismissed':
      state.requests.set(entry.request, undefined);
      for (const member of entry.members) state.dismissals.set(member, entry.reason);
      break;
    case 'notice':
      state.notices.push(entry.message);
      break;
    case 'override':
      state.overrides.push({ reason: entry.reason, blockers: entry.blockers, at: entry.at });
      break;
    case 'applied':
      state.applied = { commit: entry.commit, into: entry.into, blockers: entry.blockers };
      break;
    default:
      if ('account' in entry) {
        if (state.spec) foldLedger(state.ledger, state.spec, entry, Date.parse(entry.at));
        break;
      }
      if (entry.type === 'decided' && entry.choice === 'retry') forgiveFailures(state.ledger);
      if (entry.type === 'job-landed') Object.assign(state, { tip: entry.commit, acceptance: undefined });
      if (entry.type === 'decided') state.requests.set(entry.request, undefined);
      foldJob(jobState(state, entry.job), entry);
      if (entry.type === 'decided') putInOrder(state, entry.orders);
      if (entry.type === 'attempt-finished')
        putInOrder(
          state,
          entry.holders?.map((after) => ({
            job: entry.job,
            after,
            reason: 'it may hold a resource that this job needs',
          })),
        );
  }
}

function putInOrder(state: RunState, orders: Order[] = []): void {
  for (const { job, after, reason } of orders) {
    jobState(state, job).after.set(after, reason);
    jobState(state, job).rivals.add(after);
    jobState(state, after).rivals.add(job);
  }
}

function addJobs(state: RunState, jobs: AddedJob[]): void {
  state.manifest = { ...state.manifest, jobs: [...state.manifest.jobs, ...jobs] };
  for (const job of jobs) state.jobs.set(job.id, initialJobState(job));
}

/** An error stands only once every reviewer has had its turn. */
function judgementAfter(
  { spec, judgementErrors }: RunState,
  subject: Subject,
  { verdict, reasons, reviewer = '' }: Judgement,
): Judgement | undefined {
  if (verdict !== 'error') return { verdict, reasons, reviewer };
  judgementErrors.set(judgementAccount(subject, reviewer), reasons);
  const errors =
    spec?.reviewers.map(({ name }) => judgementErrors.get(judgementAccount(subject, name))) ?? [];
  return errors.every((it) => it !== undefined) ? { verdict, reasons: errors.flat() } : undefined;
}

const partitionOf = ({ jobs }: Manifest) =>
  JSON.stringify(jobs.map((job) => [job.id, job.body, job.depends_on, job.write_allowed, job.deny]));

export function judgementOn(state: RunState, subject: Subject): Judgement | undefined {
  const judgement = state[subject];
  return typeof judgement === 'object' ? judgement : undefined;
}

export const verdictOn = (state: RunState, subject: Subject): Judgement['verdict'] | undefined =>
  judgementOn(state, subject)?.verdict;

export const hasSetupFailure = (state: RunState): boolean =>
  selectedJobs(state).some((job) => jobState(state, job.id).failure?.cause === 'setup');

/** Why the partition review stopped the run, if it did. */
export function partitionStop(state: RunState): Judgement | undefined {
  return verdictOn(state, 'partition') === 'pass' ? undefined : judgementOn(state, 'partition');
}

/** Takes on an edited manifest or configuration. Jobs that have started keep their progress. */
function adopt(state: RunState, spec: RunSpec): void {
  const earlier = state.jobs;
  if (String(spec.manifest.acceptance_criteria) !== String(state.manifest.acceptance_criteria))
    state.acceptance = undefined;
  const isRedivided = !state.spec || partitionOf(spec.manifest) !== partitionOf(state.spec.manifest);
  if (isRedivided || !spec.reviewPartition) state.partition = undefined;
  const added = state.manifest.jobs.filter(isAdded);
  state.spec = spec;
  state.manifest =
    added.length > 0 ? { ...spec.manifest, jobs: [...spec.manifest.jobs, ...added] } : spec.manifest;
  state.tests = state.tracing = state.blames = undefined;
  state.jobs = new Map(
    state.manifest.jobs.map((wanted) => {
      const job = earlier.get(wanted.id);
      // New dependencies may run against an order. Rivals stay apart all the same.
      if (isRedivided) job?.after.clear();
      // A wider scope may have settled the violation.
      if (job?.status === 'blocked' && !job.escalation)
        Object.assign(job, { status: 'pending', violations: [] });
      const hasProgress =
        job && (job.attempts.length > 0 || job.status === 'skipped' || (job.checks && job.status === 'done'));
      return [
        wanted.id,
        hasProgress
          ? job
          : { ...initialJobState(wanted), ...(job && { rivals: job.rivals, after: job.after }) },
      ];
    }),
  );
}

/** What was cancelled, or failed through no fault of an agent's, gets another go. */
function resume(state: RunState): void {
  state.cancelled = false;
  state.fastPath = undefined;
  state.judgementErrors.clear();
  forgiveFailures(state.ledger);
  state.error = undefined;
  for (const subject of SUBJECTS) if (verdictOn(state, subject) === 'error') state[subject] = undefined;
  if (state.tests?.error !== undefined || state.tests?.problems.length)
    state.tests = state.blames = undefined;
  if (typeof state.tracing === 'object' && state.tracing.error !== undefined) state.tracing = undefined;
  for (const job of state.jobs.values()) {
    if (job.status === 'cancelled' || job.failure?.cause === 'setup') {
      job.status = job.escalation ? 'blocked' : 'pending';
      job.failure = undefined;
    }
    for (const [reviewer, review] of job.reviews) {
      if (review !== 'running' && review.error !== undefined) job.reviews.delete(reviewer);
    }
  }
}

/** Nothing outlives its runner. */
function forgetActivity(state: RunState): void {
  if (state.tests?.running) state.tests = undefined;
  for (const subject of SUBJECTS) if (state[subject] === 'running') state[subject] = undefined;
  for (const step of ['fastPath', 'blames', 'tracing'] as const)
    if (state[step] === 'running') state[step] = undefined;
  forfeitHolds(state.ledger);
  for (const job of state.jobs.values()) {
    if (job.status === 'running') job.status = 'pending';
    for (const [reviewer, review] of job.reviews) if (review === 'running') job.reviews.delete(reviewer);
  }
}

function cancel(state: RunState): void {
  state.cancelled = true;
  for (const { id } of selectedJobs(state)) {
    const job = jobState(state, id);
    if (!['pending', 'running', 'blocked'].includes(job.status)) continue;
    job.status = 'cancelled';
    job.violations = [];
  }
}
