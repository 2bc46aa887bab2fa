import type { Backend } from '../../agents/backends';
import type { Job } from '../../plan/manifest';
import { fixableBlames, fixableFindings } from '../model/fix-jobs';
import { needsAgent } from '../model/job-state';
import { jobAccount, judgementAccount, reviewAccount, type Hold } from '../model/ledger';
import { vendorsHeard } from '../model/panel';
import { agentFor, judgesOf, testCommands } from '../model/spec';
import { jobState, openJobs, panelsOf, perEvent, type DispatchedState } from '../model/state';
import { Admissions, isWait, withFallbacks, type Wait } from './admission';
import { awaitsCi, isReviewHeld } from '../model/ci';
import { awaitsPartitionReview, awaitsTracing, heldLocks, holdsJobs, readyJobs } from './readiness';
import { awaitsIntegration, CROSS_CHECK, findingsToCheck, quorumOf, reviewersOf } from '../model/reviews';

/** How long a run waits for a reviewer that its quorum does not need. */
const SPARE_PATIENCE_MS = 5 * 60_000;

type Work =
  | { kind: 'partition' | 'cross-check'; reviewer: Backend }
  | { kind: 'job'; job: Job }
  | { kind: 'review'; panel: string; reviewer: Backend }
  | { kind: 'tests' | 'bisect' | 'tracing' | 'ci' | 'integration' | 'fix' | 'receipt' };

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
  if (!state.cancelled && !state.paused) planner.plan();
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
      this.planPartition();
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

  private planPartition(): void {
    const { spec, judgementErrors, partition } = this.state;
    for (const reviewer of partition ? [] : judgesOf(spec)) {
      const account = judgementAccount('partition', reviewer.name);
      if (
        !judgementErrors.has(account) &&
        this.admit({ kind: 'partition', reviewer }, account, [reviewer.name])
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
    const { state } = this;
    const { spec } = state;
    if (spec.reviewers.length === 0 && state.integrations.size === 0) return;
    const panels = spec.change && state.tip === state.base && isReviewHeld(state) ? [] : panelsOf(state);
    const running = panels
      .flatMap(([, { reviews }]) => [...reviews.values()])
      .filter((it) => it === 'running');
    let room = Math.max(spec.maxParallel, spec.reviewers.length) - running.length;
    for (const [id, panel] of panels) {
      for (const reviewer of reviewersOf(state, id)) {
        if (room <= 0 || panel.reviews.has(reviewer.name)) continue;
        const isSpare = panel.quorum > 0 && vendorsHeard(panel) >= panel.quorum;
        const patience = isSpare ? SPARE_PATIENCE_MS : Infinity;
        if (
          this.admit(
            { kind: 'review', panel: id, reviewer },
            reviewAccount(id, reviewer.name),
            [reviewer.name],
            patience,
          )
        )
          room--;
      }
    }
  }

  private planEnding(): void {
    const { state } = this;
    const isBuilt = openJobs(state).length === 0;
    if (isBuilt && state.tip !== state.base) this.planChecks();
    if (isBuilt && awaitsCi(state) && !state.ci?.running) this.steps.push({ kind: 'ci' });
    if (isBuilt || holdsJobs(state)) this.planVerdict();
    if (!isBuilt || !this.isQuiet()) return;
    const mayFix = !holdsJobs(state) && state.fixRounds < (state.spec.review?.fixRounds ?? 0);
    if (mayFix && [...fixableBlames(state), ...fixableFindings(state)].length > 0)
      this.steps.push({ kind: 'fix' });
    else if (state.manifest.fast_path && !state.fastPath && state.tip !== state.base)
      this.steps.push({ kind: 'receipt' });
  }

  private planChecks(): void {
    const { state } = this;
    const { spec, tests, tip, blames } = state;
    const isTested = testCommands(spec).length === 0 || (tests?.commit === tip && !tests.running);
    if (!isTested && !tests?.running && blames !== 'running') this.steps.push({ kind: 'tests' });
    if (isTested && tests?.failed?.length && !blames) this.steps.push({ kind: 'bisect' });
    if (awaitsTracing(state) && state.tracing !== 'running') this.steps.push({ kind: 'tracing' });
    // The reviewers are told how the tests went, so those come first.
    if (isTested && awaitsIntegration(state) && !isReviewHeld(state))
      this.steps.push({ kind: 'integration' });
  }

  /** Lone findings wait until no review can add one, so that each vendor gets them in one batch. */
  private planVerdict(): void {
    const { state } = this;
    const isRead = ([id]: [string, unknown]) => {
      const { open, met } = quorumOf(state, id);
      return met && !open;
    };
    if (awaitsIntegration(state) || !panelsOf(state).every(isRead)) return;
    for (const reviewer of judgesOf(state.spec)) {
      if (state.crossChecks.has(reviewer.name) || findingsToCheck(state, reviewer).length === 0) continue;
      const account = judgementAccount(CROSS_CHECK, reviewer.name);
      this.admit({ kind: 'cross-check', reviewer }, account, [reviewer.name]);
    }
  }

  private isQuiet(): boolean {
    return this.steps.length === 0 && this.waits.size === 0 && !isBusy(this.state);
  }
}

export const backendsOf = (state: DispatchedState, job: Job): string[] =>
  withFallbacks(state, agentFor(state.spec, job).backend);

function isBusy(state: DispatchedState): boolean {
  const { jobs, tests, partition, crossChecks, fastPath, blames, tracing, ledger } = state;
  return (
    ledger.holds.size > 0 ||
    tests?.running === true ||
    state.ci?.running === true ||
    [partition, fastPath, blames, tracing, ...crossChecks.values()].includes('running') ||
    [...jobs.values()].some((job) => job.status === 'running') ||
    panelsOf(state).some(([, { reviews }]) => [...reviews.values()].includes('running'))
  );
}

/** A wait on the clock counts as work, so what this says holds until the next event. */
const outlook = perEvent((state: DispatchedState) => schedule(state, Date.now()));

/** True while a runner has something to do, to finish or to wait out, as opposed to waiting for a person. */
export function hasWork(state: DispatchedState): boolean {
  if (state.cancelled) return false;
  if (isBusy(state)) return true;
  const { steps, waits } = outlook(state);
  return steps.length > 0 || [...waits.values()].some((wait) => wait.on === 'clock');
}

/** What keeps a run from going on that only the user can mend: a spent budget or a backend that cannot be used. */
export function stalls(state: DispatchedState): Extract<Wait, { on: 'budget' | 'backend' }>[] {
  const waits = hasWork(state) ? [] : [...outlook(state).waits.values()];
  return waits.filter((wait) => wait.on === 'budget' || wait.on === 'backend');
}

/** Which cap must be raised for the run to go on, if one must. */
export const spentCap = (state: DispatchedState): 'run' | 'job' | undefined =>
  stalls(state).find((wait) => wait.on === 'budget')?.cap;
