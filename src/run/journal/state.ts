import type { Vote } from '../../base/finding';
import type { Command } from '../../base/process';
import type { GateProblem } from '../../gates/gate';
import type { Identity } from '../../git/repository';
import type { Job, Manifest } from '../../plan/manifest';
import {
  type Blame,
  type CiWait,
  type Push,
  type Entry,
  type Judgement,
  type Order,
  type Subject,
  type Tracing,
} from './events';
import { foldFamily } from './family';
import { foldJob, initialJobState, type JobState } from './job-state';
import { emptyLedger, foldLedger, forgiveFailures, judgementAccount, type Ledger } from './ledger';
import { emptyPanel, foldPanel, isPanelEvent, type Panel } from './panel';
import { isAdded, judgesOf, type AddedJob, type RunSpec } from './spec';
import { adopt, cancel, forgetActivity, reopenCi, resume } from './transitions';

export type Integration = Panel & { criteria: string[] };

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
  /** Git's user.email, and the branch that was checked out, at dispatch. */
  owner?: string;
  branch?: string;
  pushed?: Push;
  ci?: CiWait;
  jobs: Map<string, JobState>;
  ledger: Ledger;
  cancelled: boolean;
  /** Nothing new starts. */
  paused: boolean;
  /** Set by `review RUN`, which must pay for no job. */
  reviewOnly: boolean;
  fastPath?: { violations: string[] } | 'running';
  partition?: Judgement | 'running';
  acceptance?: Judgement | 'running';
  /** Why each reviewer that was asked gave no verdict, by account. */
  judgementErrors: Map<string, string[]>;
  tests?: { commit: string; running: boolean; problems: GateProblem[]; error?: string; failed?: Command[] };
  /** For the commands that failed in `tests`. */
  blames?: Blame[] | 'running';
  tracing?: Tracing | 'running';
  /** The rounds of the integration pass, oldest first. */
  integrations: Map<string, Integration>;
  /** The reviewers that are checking lone findings, or failed to. */
  crossChecks: Map<string, 'running' | { error: string }>;
  /** By `memberKey`. */
  votes: Map<string, Vote[]>;
  /** How often the run has started fix jobs by itself. */
  fixRounds: number;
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
    paused: false,
    reviewOnly: false,
    integrations: new Map(),
    crossChecks: new Map(),
    votes: new Map(),
    fixRounds: 0,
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

export const panelOf = (state: RunState, id: string): Panel =>
  state.integrations.get(id) ?? jobState(state, id);

/** Those that have a change to review. */
export const panelsOf = ({ jobs, integrations }: RunState): [string, Panel][] =>
  [...jobs, ...integrations].filter(([, panel]) => panel.landed);

/** The jobs that this run is meant to finish, in the manifest's order. */
export function selectedJobs(state: RunState): Job[] {
  const only = state.spec?.only && new Set(state.spec.only);
  return only ? state.manifest.jobs.filter((job) => only.has(job.id) || isAdded(job)) : state.manifest.jobs;
}

/** The landed jobs, in the order of their commits on the run branch. */
export function landings({ jobs, tip, base }: RunState) {
  const byCommit = new Map(
    [...jobs].map(([job, { landed }]) => [landed?.commit, landed && { job, ...landed }]),
  );
  const found = [];
  for (let at = byCommit.get(tip); at && at.commit !== base; at = byCommit.get(at.parent)) found.push(at);
  return found.reverse();
}

/** Changes `state` in place, since a copy for each event would make long runs quadratic. */
export function fold(state: RunState, entry: Entry): void {
  state.events++;
  state.updatedAt = entry.at;
  if ('request' in entry && entry.request) state.requests.set(entry.request, undefined);
  switch (entry.type) {
    case 'dispatched':
      state.spec = entry.spec;
      state.base = state.tip = entry.base;
      state.author = entry.author;
      state.owner = entry.owner;
      state.branch = entry.branch;
      state.dispatchedAt = entry.at;
      if (entry.spec.change) {
        const { commit, parent, files } = entry.spec.change;
        for (const job of state.jobs.values()) job.landed = { commit, parent, files };
      }
      break;
    case 'resumed':
      if (entry.spec) adopt(state, entry.spec);
      resume(state);
      state.reviewOnly = !!entry.reviewOnly;
      break;
    case 'runner-started':
    case 'runner-stopped':
      state.error = entry.type === 'runner-stopped' ? entry.error : undefined;
      forgetActivity(state);
      break;
    case 'cancelled':
      cancel(state);
      break;
    case 'paused':
      state.paused = entry.paused;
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
      if (!entry.request) state.fixRounds++;
      addJobs(state, entry.jobs);
      break;
    case 'dismissed':
      for (const member of entry.members) state.dismissals.set(member, entry.reason);
      break;
    case 'integration-started': {
      const { id, parent, commit, criteria } = entry;
      state.integrations.set(id, { ...emptyPanel(), landed: { parent, commit, files: [] }, criteria });
      break;
    }
    case 'cross-check-started':
      state.crossChecks.set(entry.reviewer, 'running');
      break;
    case 'cross-check-deferred':
      state.crossChecks.delete(entry.reviewer);
      break;
    case 'cross-check-finished':
      if (entry.error === undefined) state.crossChecks.delete(entry.reviewer);
      else state.crossChecks.set(entry.reviewer, { error: entry.error });
      for (const { members, ...vote } of entry.votes)
        for (const member of members) state.votes.set(member, [...(state.votes.get(member) ?? []), vote]);
      break;
    case 'pushed':
      state.pushed = { commit: entry.commit, remote: entry.remote, pull: entry.pull ?? state.pushed?.pull };
      reopenCi(state);
      break;
    case 'ci-wait-started': {
      const since = state.ci?.commit === entry.commit ? state.ci.since : entry.at;
      state.ci = { commit: entry.commit, since, running: true };
      break;
    }
    case 'ci-wait-ended':
      if (state.ci) state.ci = { ...state.ci, running: false, outcome: entry.outcome, report: entry.report };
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
      if (isPanelEvent(entry)) {
        foldPanel(panelOf(state, entry.job), entry);
        if (entry.type !== 'review-finished') break;
        for (const [member, reason] of entry.carried ?? []) state.dismissals.set(member, reason);
        for (const [member, votes] of entry.votes ?? []) state.votes.set(member, votes);
        break;
      }
      if (entry.type === 'decided' && entry.choice === 'retry') {
        forgiveFailures(state.ledger);
        state.cancelled = false;
      }
      if (entry.type === 'job-landed') Object.assign(state, { tip: entry.commit, acceptance: undefined });
      foldJob(jobState(state, entry.job), entry);
      foldFamily(state, entry);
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

export function addJobs(state: RunState, jobs: AddedJob[]): void {
  state.manifest = { ...state.manifest, jobs: [...state.manifest.jobs, ...jobs] };
  for (const job of jobs) state.jobs.set(job.id, { ...initialJobState(job), parent: job.parent });
}

/** An error stands only once every reviewer has had its turn. */
function judgementAfter(
  { spec, judgementErrors }: RunState,
  subject: Subject,
  { verdict, reasons, reviewer = '' }: Judgement,
): Judgement | undefined {
  if (verdict !== 'error') return { verdict, reasons, reviewer };
  judgementErrors.set(judgementAccount(subject, reviewer), reasons);
  const errors = judgesOf(spec).map(({ name }) => judgementErrors.get(judgementAccount(subject, name)));
  return errors.every((it) => it !== undefined) ? { verdict, reasons: errors.flat() } : undefined;
}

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
