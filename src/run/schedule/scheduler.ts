import type { Backend } from '../../agents/backends';
import type { Job } from '../../plan/manifest';
import type { Subject } from '../journal/events';
import { isSettled, needsAgent, vendorsHeard } from '../journal/job-state';
import { jobAccount, judgementAccount, reviewAccount, type Hold } from '../journal/ledger';
import { agentFor, testCommands } from '../journal/spec';
import { jobState, selectedJobs, type DispatchedState } from '../journal/state';
import { Admissions, isWait, withFallbacks, type Wait } from './admission';
import { awaitsAcceptance, awaitsPartitionReview, awaitsTracing, heldLocks, readyJobs } from './readiness';

/** How long a run waits for a reviewer that its quorum does not need. */
const SPARE_PATIENCE_MS = 5 * 60_000;

type Work =
  | { kind: 'judgement'; subject: Subject; reviewer: Backend }
  | { kind: 'job'; job: Job }
  | { kind: 'review'; job: Job; reviewer: Backend }
  | { kind: 'tests' | 'bisect' | 'tracing' | 'receipt' };

/** A step that calls an agent comes with the reservation to journal before it starts. */
export type Step = Work & { reservation?: Hold & { account: string } };

export interface Schedule {
  steps: Step[];
  /** What could start but for its backend or the budget, by account. */
  waits: Map<string, Wait>;
}

/** What can start now. It depends on the state and the time alone, and each step's first event takes it off the list. */
export function schedule(state: DispatchedState, now: number): Schedule {
  const planner = new Planner(state, now);
  if (!state.cancelled) planner.plan();
  return planner;
}

class Planner implements Schedule {
  readonly steps: Step[] = [];
  readonly waits = new Map<string, Wait>();
  private readonly admissions: Admissions;

  constructor(
    private readonly state: DispatchedState,
    private readonly now: number,
  ) {
    this.admissions = new Admissions(state, now);
  }

  plan(): void {
    const { state } = this;
    if (awaitsPartitionReview(state)) {
      this.planJudgement('partition');
      return;
    }
    this.planJobs();
    this.planReviews();
    this.planEnding();
  }

  /** `patience` is how long a reviewer may be waited for, in milliseconds. */
  private admit(work: Work, account: string, backends: string[], patience = Infinity): boolean {
    // Its last step is still winding up.
    if (this.state.ledger.holds.has(account)) return false;
    const answer = this.admissions.admit(account, backends);
    const isHopeless = (wait: Wait) =>
      wait.on === 'backend' || (wait.on === 'clock' && wait.until - this.now > patience);
    if (!isWait(answer)) this.steps.push({ ...work, reservation: { ...answer, account } });
    // With no reservation a reviewer fails at once, and the others may still make the quorum.
    else if (work.kind !== 'job' && isHopeless(answer)) this.steps.push(work);
    else this.waits.set(account, answer);
    return !this.waits.has(account);
  }

  private planJudgement(subject: Subject): void {
    const { spec, judgementErrors } = this.state;
    for (const reviewer of this.state[subject] ? [] : spec.reviewers) {
      const account = judgementAccount(subject, reviewer.name);
      if (
        !judgementErrors.has(account) &&
        this.admit({ kind: 'judgement', subject, reviewer }, account, [reviewer.name])
      )
        return;
    }
  }

  private planJobs(): void {
    const { state } = this;
    let room =
      state.spec.maxParallel - [...state.jobs.values()].filter((it) => it.status === 'running').length;
    const locks = heldLocks(state);
    const starting = new Set<string>();
    for (const job of room > 0 ? readyJobs(state) : []) {
      if ([...jobState(state, job.id).rivals].some((rival) => starting.has(rival))) continue;
      if (job.locks?.some((lock) => locks.has(lock))) continue;
      if (!needsAgent(job, jobState(state, job.id))) this.steps.push({ kind: 'job', job });
      else if (!this.admit({ kind: 'job', job }, jobAccount(job.id), backendsOf(state, job))) continue;
      for (const lock of job.locks ?? []) locks.set(lock, job.id);
      starting.add(job.id);
      if (--room === 0) break;
    }
  }

  /** Reviews have a limit of their own, so they never take a job's place. */
  private planReviews(): void {
    const { spec, manifest, jobs } = this.state;
    const running = [...jobs.values()]
      .flatMap((job) => [...job.reviews.values()])
      .filter((it) => it === 'running');
    let room = Math.max(spec.maxParallel, spec.reviewers.length) - running.length;
    for (const job of manifest.jobs) {
      const progress = jobState(this.state, job.id);
      const { landed, reviews } = progress;
      for (const reviewer of landed ? spec.reviewers : []) {
        if (room <= 0 || reviews.has(reviewer.name)) continue;
        const isSpare = progress.quorum > 0 && vendorsHeard(progress) >= progress.quorum;
        const account = reviewAccount(job.id, reviewer.name);
        if (
          this.admit(
            { kind: 'review', job, reviewer },
            account,
            [reviewer.name],
            isSpare ? SPARE_PATIENCE_MS : Infinity,
          )
        )
          room--;
      }
    }
  }

  private planEnding(): void {
    const { state } = this;
    const { spec, tests, tip } = state;
    if (tip === state.base || !selectedJobs(state).every((job) => isSettled(jobState(state, job.id)))) return;
    const hasTests = testCommands(spec).length > 0;
    if (hasTests && !tests?.running && tests?.commit !== tip && state.blames !== 'running')
      this.steps.push({ kind: 'tests' });
    if (tests?.commit === tip && tests.failed?.length && !state.blames) this.steps.push({ kind: 'bisect' });
    if (awaitsTracing(state) && state.tracing !== 'running') this.steps.push({ kind: 'tracing' });
    // The reviewer is told how the tests went, so they come first.
    const isTested = !hasTests || (tests?.commit === tip && !tests.running);
    if (isTested && awaitsAcceptance(state)) this.planJudgement('acceptance');
    const isQuiet = this.steps.length === 0 && this.waits.size === 0 && !isBusy(state);
    if (state.manifest.fast_path && !state.fastPath && isQuiet) this.steps.push({ kind: 'receipt' });
  }
}

export const backendsOf = (state: DispatchedState, job: Job): string[] =>
  withFallbacks(state, agentFor(state.spec, job).backend);

function isBusy(state: DispatchedState): boolean {
  const { jobs, tests, partition, acceptance, fastPath, blames, tracing, ledger } = state;
  const isActive = [...jobs.values()].some(
    (job) => job.status === 'running' || [...job.reviews.values()].includes('running'),
  );
  return (
    isActive ||
    ledger.holds.size > 0 ||
    tests?.running === true ||
    [partition, acceptance, fastPath, blames, tracing].includes('running')
  );
}

/** True while a runner has something to do, to finish or to wait out, as opposed to waiting for a person. */
export function hasWork(state: DispatchedState): boolean {
  if (state.cancelled) return false;
  if (isBusy(state)) return true;
  const { steps, waits } = schedule(state, Date.now());
  return steps.length > 0 || [...waits.values()].some((wait) => wait.on === 'clock');
}

/** What keeps a run from going on that only the user can mend: a spent budget or a backend that cannot be used. */
export function stalls(state: DispatchedState): Extract<Wait, { on: 'budget' | 'backend' }>[] {
  const waits = hasWork(state) ? [] : [...schedule(state, Date.now()).waits.values()];
  return waits.filter((wait) => wait.on === 'budget' || wait.on === 'backend');
}

/** Which cap must be raised for the run to go on, if one must. */
export const spentCap = (state: DispatchedState): 'run' | 'job' | undefined =>
  stalls(state).find((wait) => wait.on === 'budget')?.cap;
