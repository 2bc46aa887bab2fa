import type { GateProblem } from '../../gates/gate';
import type { Identity } from '../../git/repository';
import type { Job, Manifest } from '../../plan/manifest';
import { SUBJECTS, type Entry, type Judgement, type Subject } from './events';
import { foldJob, initialJobState, type JobState } from './job-state';
import {
  emptyLedger,
  foldLedger,
  forfeitHolds,
  forgiveFailures,
  judgementAccount,
  type Ledger,
} from './ledger';
import type { RunSpec } from './spec';

/** A pure fold over the journal. A run that was only materialized has a manifest and no spec. */
export interface RunState {
  id: string;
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
  tests?: { commit: string; running: boolean; problems: GateProblem[]; error?: string };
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
  return only ? state.manifest.jobs.filter((job) => only.has(job.id)) : state.manifest.jobs;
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
      break;
    case 'tests-finished':
      state.tests = { commit: entry.commit, running: false, problems: entry.problems, error: entry.error };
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
  }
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

export function verdictOn(state: RunState, subject: Subject): Judgement['verdict'] | undefined {
  const judgement = state[subject];
  return typeof judgement === 'object' ? judgement.verdict : undefined;
}

/** Why the partition review stopped the run, if it did. */
export function partitionStop({ partition }: RunState): Judgement | undefined {
  return typeof partition === 'object' && partition.verdict !== 'pass' ? partition : undefined;
}

/** Takes on an edited manifest or configuration. Jobs that have started keep their progress. */
function adopt(state: RunState, spec: RunSpec): void {
  const earlier = state.jobs;
  if (String(spec.manifest.acceptance_criteria) !== String(state.manifest.acceptance_criteria))
    state.acceptance = undefined;
  if (partitionOf(spec.manifest) !== partitionOf(state.manifest) || !spec.reviewPartition)
    state.partition = undefined;
  state.spec = spec;
  state.manifest = spec.manifest;
  state.tests = undefined;
  state.jobs = new Map(
    spec.manifest.jobs.map((wanted) => {
      const job = earlier.get(wanted.id);
      // A wider scope may have settled the violation.
      if (job?.status === 'blocked') Object.assign(job, { status: 'pending', violations: [] });
      const hasProgress =
        job && (job.attempts.length > 0 || job.status === 'skipped' || (job.checks && job.status === 'done'));
      return [wanted.id, hasProgress ? job : initialJobState(wanted)];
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
  if (state.tests?.error !== undefined || state.tests?.problems.length) state.tests = undefined;
  for (const job of state.jobs.values()) {
    if (job.status === 'cancelled' || job.failure?.cause === 'setup') {
      job.status = 'pending';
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
  if (state.fastPath === 'running') state.fastPath = undefined;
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
