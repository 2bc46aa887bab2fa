import { SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import type { Vote } from '../../base/finding';
import type { Identity } from '../../git/repository';
import type { Job, Manifest } from '../../plan/manifest';
import type { Judgement, Push } from './events';
import { initialJobState, isSettled, type JobState } from './job-state';
import { emptyLedger, type Ledger } from './ledger';
import type { Panel } from './panel';
import { isAdded, type AddedJob, type RunSpec } from './spec';

/** One review of several jobs. */
export type Batch = Panel & { jobs: string[] };

export type Integration = Batch & { criteria: string[] };

/** One update of the run from the user's branch. */
export interface Sync {
  branch: string;
  /** That branch's commit, which is the run's base from here on. */
  base: string;
  /** The branch had the run as far as this commit, or else this is the run's earlier base. */
  since: string;
  /** The branch does not descend from `since`, so the jobs' commits were made anew on top of it. */
  rebased: boolean;
  previousBase: string;
  /** The run branch before and after. */
  parent: string;
  commit: string;
  /** The job that resolved its conflicts. */
  job?: string;
}

/** A pure fold over the journal, to which each stage adds its own fields. A run that was only materialized has a manifest and no spec. */
export interface RunState {
  id: string;
  /** The confirmed manifest, and after its jobs those that the run added. */
  manifest: Manifest;
  spec?: RunSpec;
  /** `base..tip` is the run's own change. A sync moves both. */
  base?: string;
  /** The run branch, as the journal has it. */
  tip?: string;
  /** Oldest first. */
  syncs: Sync[];
  author?: Identity;
  /** Git's user.email, and the branch that was checked out, at dispatch. */
  owner?: string;
  branch?: string;
  pushed?: Push;
  jobs: Map<string, JobState>;
  /** Those whose skip was undone after jobs that need them had begun. */
  lateJobs: Set<string>;
  ledger: Ledger;
  cancelled: boolean;
  /** Nothing new starts. */
  paused: boolean;
  /** Set by `review RUN`, which must pay for no job. */
  reviewOnly: boolean;
  /** The stages that are under way. See `isRunning`. */
  running: Set<string>;
  partition?: Judgement;
  /** Why each reviewer that was asked gave no verdict on the partition. */
  partitionErrors: Map<string, string[]>;
  /** When each job landed, oldest first. */
  landedAt: Map<string, number>;
  batches: Map<string, Batch>;
  /** The panel that each job went to after waiting for others: a batch, a round, or its own. */
  reviewedIn: Map<string, string>;
  /** The rounds of the integration pass, oldest first. */
  integrations: Map<string, Integration>;
  /** The reviewers that failed to check lone findings. */
  crossChecks: Map<string, { error: string }>;
  /** By `memberKey`. */
  votes: Map<string, Vote[]>;
  /** How often the run has started fix jobs by itself. */
  fixRounds: number;
  /** The user's reason for each vendor's finding that was dismissed, by `memberKey`. */
  dismissals: Map<string, string>;
  /** `statuses` are the jobs' at that time. */
  applied?: { commit: string; into: string; blockers: string[]; statuses: Map<string, string> };
  overrides: { reason: string; blockers: string[]; at: string }[];
  /** Each request that was handled, with the reason if it was refused. */
  requests: Map<string, string | undefined>;
  /** How often it has been dispatched again. */
  resumes: number;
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
    syncs: [],
    lateJobs: new Set(),
    ledger: emptyLedger(),
    running: new Set(),
    partitionErrors: new Map(),
    dismissals: new Map(),
    cancelled: false,
    paused: false,
    reviewOnly: false,
    landedAt: new Map(),
    batches: new Map(),
    reviewedIn: new Map(),
    integrations: new Map(),
    crossChecks: new Map(),
    votes: new Map(),
    fixRounds: 0,
    overrides: [],
    requests: new Map(),
    resumes: 0,
    notices: [],
    events: 0,
  };
}

export function jobState(state: RunState, id: string): JobState {
  const job = state.jobs.get(id);
  if (!job) throw new Error(`Run ${state.id} has no job ${id}.`);
  return job;
}

export function requireJob(state: RunState, id: string): Job {
  const job = state.manifest.jobs.find((it) => it.id === id);
  if (job) return job;
  throw new SetupError(`Run ${state.id} has no job ${id}. Its jobs: ${listSome([...state.jobs.keys()])}.`);
}

/** For a job that the run adds, such as fix-2. `planned` are added with it. */
export function newJobId({ jobs }: RunState, kind: string, planned: Job[] = []): string {
  for (let number = 1; ; number++) {
    const id = `${kind}-${number}`;
    if (!jobs.has(id) && !planned.some((job) => job.id === id)) return id;
  }
}

export const panelOf = (state: RunState, id: string): Panel =>
  state.integrations.get(id) ?? state.batches.get(id) ?? jobState(state, id);

/** The jobs, batches and rounds that have a change to review. A job that another panel reads is left out. */
export const panelsOf = ({ jobs, batches, integrations, reviewedIn }: RunState): [string, Panel][] =>
  [...jobs, ...batches, ...integrations].filter(
    ([id, panel]) => panel.landed && (reviewedIn.get(id) ?? id) === id,
  );

/** The jobs that this run is meant to finish, in the manifest's order. */
export function selectedJobs(state: RunState): Job[] {
  const only = state.spec?.only && new Set(state.spec.only);
  return only ? state.manifest.jobs.filter((job) => only.has(job.id) || isAdded(job)) : state.manifest.jobs;
}

/** The selected jobs that are neither done nor skipped. */
export const openJobs = (state: RunState): Job[] =>
  selectedJobs(state).filter((job) => !isSettled(jobState(state, job.id)));

/** The run's base at dispatch. */
export const firstBase = ({ syncs, base }: RunState): string | undefined => syncs[0]?.previousBase ?? base;

/** The commits that the run branch has moved to since `after`, oldest first. Only a sync with no conflict has no job. */
export function branchHistory(state: RunState, after?: string) {
  const { jobs, tip } = state;
  const byCommit = new Map<string, string>();
  for (const [job, { landed }] of jobs) if (landed) byCommit.set(landed.commit, job);
  const [syncs, start] = [[...state.syncs], firstBase(state)];
  const found: { commit: string; job?: string }[] = [];
  for (let commit = tip; commit && commit !== after;) {
    const sync: Sync | undefined = syncs.at(-1)?.commit === commit ? syncs.pop() : undefined;
    const job: string | undefined = sync ? sync.job : byCommit.get(commit);
    if (!sync && (job === undefined || commit === start)) break;
    found.push({ commit, job });
    commit = (sync ?? jobs.get(job ?? '')?.landed)?.parent;
  }
  return found.reverse();
}

/** The landed jobs, in the order of their commits on the run branch. Those up to `after` are left out. */
export const landings = (state: RunState, after?: string) =>
  branchHistory(state, after).flatMap(({ job = '' }) => {
    const landed = state.jobs.get(job)?.landed;
    return landed ? { job, ...landed } : [];
  });

export function addJobs(state: RunState, jobs: AddedJob[]): void {
  state.manifest = { ...state.manifest, jobs: [...state.manifest.jobs, ...jobs] };
  for (const job of jobs) state.jobs.set(job.id, { ...initialJobState(job), parent: job.parent });
}

/** Works a fact out once for each event, since every verdict and view asks for it. */
export function perEvent<S extends RunState, T>(find: (state: S) => T): (state: S) => T {
  const known = new WeakMap<S, { events: number; value: T }>();
  return (state) => {
    const earlier = known.get(state);
    const now = earlier?.events === state.events ? earlier : { events: state.events, value: find(state) };
    known.set(state, now);
    return now.value;
  };
}

/** `turn` names one of several that run side by side, such as a reviewer. */
export const isRunning = ({ running }: RunState, stage: string, ...turn: string[]): boolean =>
  running.has([stage, ...turn].join(' '));

export const hasBegun = (state: RunState | undefined): boolean =>
  [...(state?.jobs.values() ?? [])].some((job) => job.attempts.length > 0 || job.checks);

export const hasSetupFailure = (state: RunState): boolean =>
  selectedJobs(state).some((job) => jobState(state, job.id).failure?.cause === 'setup');

/** Why the partition review stopped the run, if it did. */
export function partitionStop({ partition }: RunState): Judgement | undefined {
  return partition?.verdict === 'pass' ? undefined : partition;
}
