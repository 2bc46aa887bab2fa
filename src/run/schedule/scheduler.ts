import type { Job } from '../../plan/manifest';
import { needsAgent } from '../model/job-state';
import { jobAccount, type Hold } from '../model/ledger';
import { agentFor } from '../model/spec';
import { stages, type StageName } from '../model/stages';
import type { Turn } from '../model/stages/stage';
import { isRunning, jobState, openJobs, perEvent, type DispatchedState } from '../model/state';
import { Admissions, isWait, withFallbacks, type Wait } from './admission';
import { earlyJobs } from './early-starts';
import { heldLocks, holdsJobs, readyJobs } from './readiness';

type Work = { kind: 'job'; job: Job } | { kind: 'stage'; stage: StageName; turn?: Turn };

/** A step that calls an agent comes with the reservation to journal before it starts. */
export type Step = Work & { reservation?: Hold & { account: string } };

export interface Schedule {
  steps: Step[];
  /** What could start but for its backend or the budget, by account. */
  waits: Map<string, Wait>;
  /** When the clock alone next changes what can start. */
  alarm: number;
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
  alarm = Infinity;
  private readonly admissions: Admissions;

  constructor(
    private readonly state: DispatchedState,
    private readonly now: number,
  ) {
    this.admissions = new Admissions(state, now);
  }

  plan(): void {
    const { state } = this;
    const first = stages.filter(([, stage]) => stage.holdsRun?.(state));
    if (first.length === 0) this.planJobs();
    const [isBuilt, isHeld] = [openJobs(state).length === 0, holdsJobs(state)];
    for (const [name, stage] of first.length > 0 ? first : stages) {
      if (isRunning(state, name)) continue;
      const isQuiet = this.steps.length === 0 && this.alarm === Infinity && !isBusy(state);
      const isIdle = isBuilt && isQuiet && this.waits.size === 0;
      const due = stage.due(state, { isBuilt, isHeld, isIdle, isQuiet, now: this.now });
      if (due === true) this.steps.push({ kind: 'stage', stage: name });
      else if (due) this.planTurns(name, due, stage.room?.(state) ?? Infinity);
      else this.wakeAt(stage.dueAt?.(state));
    }
  }

  private wakeAt(time = Infinity): void {
    if (time > this.now) this.alarm = Math.min(this.alarm, time);
  }

  private planTurns(stage: StageName, turns: Iterable<Turn>, room: number): void {
    for (const turn of turns) {
      if (room <= 0) return;
      if (this.admit({ kind: 'stage', stage, turn }, turn.account, [turn.reviewer.name], turn.patience))
        room--;
    }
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
    else {
      this.waits.set(account, answer);
      if (answer.on === 'clock') this.wakeAt(answer.until);
    }
    return !this.waits.has(account);
  }

  private planJobs(): void {
    const { state } = this;
    let room =
      state.spec.maxParallel - [...state.jobs.values()].filter((it) => it.status === 'running').length;
    const locks = heldLocks(state);
    const starting = new Set<string>();
    for (const job of room > 0 ? this.jobsToTry() : []) {
      if ([...jobState(state, job.id).conflicts].some((other) => starting.has(other))) continue;
      if (job.locks?.some((lock) => locks.has(lock))) continue;
      if (!needsAgent(job, jobState(state, job.id))) this.steps.push({ kind: 'job', job });
      else if (!this.admit({ kind: 'job', job }, jobAccount(job.id), backendsOf(state, job))) continue;
      for (const lock of job.locks ?? []) locks.set(lock, job.id);
      starting.add(job.id);
      if (--room === 0) break;
    }
  }

  /** An early start takes only a place that is left over, and no budget or backend that another job waits for. */
  private *jobsToTry(): Generator<Job> {
    yield* readyJobs(this.state);
    for (const job of earlyJobs(this.state)) {
      if (this.waits.size > 0) return;
      yield job;
    }
  }
}

export const backendsOf = (state: DispatchedState, job: Job): string[] =>
  withFallbacks(state, agentFor(state.spec, job).backend);

const isBusy = ({ jobs, running, ledger }: DispatchedState): boolean =>
  ledger.holds.size > 0 || running.size > 0 || [...jobs.values()].some((job) => job.status === 'running');

/** A wait on the clock counts as work, so what this says holds until the next event. */
const outlook = perEvent((state: DispatchedState) => schedule(state, Date.now()));

/** True while a runner has something to do, to finish or to wait out, as opposed to waiting for a person. */
export function hasWork(state: DispatchedState): boolean {
  if (state.cancelled) return false;
  if (isBusy(state)) return true;
  const { steps, alarm } = outlook(state);
  return steps.length > 0 || alarm < Infinity;
}

/** What keeps a run from going on that only the user can fix: a spent budget or a backend that cannot be used. */
export function stalls(state: DispatchedState): Extract<Wait, { on: 'budget' | 'backend' }>[] {
  const waits = hasWork(state) ? [] : [...outlook(state).waits.values()];
  return waits.filter((wait) => wait.on === 'budget' || wait.on === 'backend');
}

/** Which cap must be raised for the run to go on, if one must. */
export const spentCap = (state: DispatchedState): 'run' | 'job' | undefined =>
  stalls(state).find((wait) => wait.on === 'budget')?.cap;
