import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors';
import { WorktreePool } from '../../git/pool/pool';
import type { Job } from '../../plan/manifest';
import type { RunEvent } from '../model/events';
import type { JournalWriter } from '../store/journal';
import { jobState, type DispatchedState } from '../model/state';
import { asWriter } from '../store/writer';
import { pendingRequests, takeRequests } from '../store/requests';
import type { Run } from '../store/run';
import { hasWork, schedule, type Step } from '../schedule/scheduler';
import { noteReviewedChange } from '../jobs/gates/content';
import type { RunContext } from '../jobs/context';
import { JobWorker } from './job';
import { preflight } from './preflight';
import { closeOpenAttempts } from './recovery';
import { RunBranch } from './run-branch';
import { recallSecrets } from '../attempt/secrecy';
import { reportSideEffects } from './side-effects';
import { requireTrueResults } from '../store/record';
import { performStage } from './stages';

const POLL_MS = 50;

/**
 * Drives a run until it ends or only a person can move it on, and says whether it did:
 * false means that another process holds the run.
 */
export async function driveRun(run: Run, stop: AbortSignal): Promise<boolean> {
  do {
    const turn = await asWriter(run, (journal) => journal.state && drive(journal, journal.state, stop));
    if (!turn) return false;
    // A request written while the lock was being released has seen a live runner, and counts on it.
  } while (!stop.aborted && pendingRequests(run).length > 0);
  return true;
}

async function drive(journal: JournalWriter, state: DispatchedState, stop: AbortSignal): Promise<void> {
  journal.append({ type: 'runner-started' });
  const runner = new Runner(journal, state, stop);
  try {
    await runner.run();
  } catch (error) {
    if (!stop.aborted && !state.cancelled && !runner.wasCancelled) {
      journal.append({ type: 'runner-stopped', error: messageOf(error) });
      throw error;
    }
  }
  journal.append({ type: 'runner-stopped' });
  // A retry can come while the cancelled agents are still ending.
  if (runner.wasCancelled && !state.cancelled && !stop.aborted) await drive(journal, state, stop);
}

class Runner {
  wasCancelled = false;
  private readonly ending = new AbortController();
  private readonly context: RunContext;
  private readonly branch: RunBranch;
  private readonly active = new Set<Promise<void>>();
  /** Ends one job's worker. */
  private readonly workers = new Map<string, AbortController>();
  private readonly faults: unknown[] = [];
  private ready = false;
  /** When the earliest wait on the clock ends. */
  private alarm = Infinity;
  private wake: () => void = () => undefined;

  constructor(
    private readonly journal: JournalWriter,
    state: DispatchedState,
    stop: AbortSignal,
  ) {
    const { run } = journal;
    const signal = AbortSignal.any([stop, this.ending.signal]);
    setMaxListeners(0, signal);
    const append = (event: RunEvent) => {
      journal.append(event);
      // A call that ends can close a breaker for others, long before its own job is through the gates.
      if (event.type === 'call-finished') this.wake();
    };
    this.context = { run, state, signal, append, pool: new WorktreePool(run.repo) };
    this.branch = new RunBranch(this.context);
  }

  async run(): Promise<void> {
    const { run, signal } = this.context;
    // A task like any other, so that a cancel is heard during a long install.
    this.track(this.prepare());
    const poll = setInterval(() => {
      if (
        Date.now() >= this.alarm ||
        (signal.aborted && this.alarm < Infinity) ||
        pendingRequests(run).length > 0
      )
        this.wake();
    }, POLL_MS);
    do {
      await new Promise<void>((resolve) => (this.wake = resolve));
      try {
        this.advance();
      } catch (error) {
        this.abandon(error);
      }
    } while (this.active.size > 0 || this.alarm < Infinity);
    clearInterval(poll);
    await this.context.pool.releaseSpares();
    // A run that failed its preflight leaves no branch.
    if (this.ready) await this.branch.settle().catch((error: unknown) => this.faults.push(error));
    await reportSideEffects(this.context, 'end');
    if (this.faults.length > 0) throw this.faults[0];
    await requireTrueResults(run, this.context.state);
  }

  private async prepare(): Promise<void> {
    const { state, signal } = this.context;
    await closeOpenAttempts(this.context);
    await noteReviewedChange(this.context, await recallSecrets(this.context.run.repo, state));
    await reportSideEffects(this.context, 'start');
    takeRequests(this.journal, state);
    if (!signal.aborted && hasWork(state)) await preflight(this.context);
    await this.branch.settle();
    this.ready = true;
  }

  private advance(): void {
    const { state, signal } = this.context;
    this.alarm = Infinity;
    if (this.faults.length > 0) return;
    takeRequests(this.journal, state);
    this.wasCancelled ||= state.cancelled;
    if (this.wasCancelled) this.ending.abort();
    for (const [job, worker] of this.workers) if (jobState(state, job).halt) worker.abort();
    if (signal.aborted || !this.ready) return;
    const { steps, waits } = schedule(state, Date.now());
    for (const wait of waits.values()) if (wait.on === 'clock') this.alarm = Math.min(this.alarm, wait.until);
    for (const step of steps) this.track(this.perform(step));
  }

  private track(work: Promise<void>): void {
    const task = work
      .catch((error: unknown) => this.abandon(error))
      .finally(() => {
        this.active.delete(task);
        this.wake();
      });
    this.active.add(task);
  }

  /** Steps report their own failures, so what comes here is set-up's or the journal's: nothing more may be done. */
  private abandon(error: unknown): void {
    this.faults.push(error);
    this.ending.abort();
  }

  private async perform(step: Step): Promise<void> {
    const { reservation } = step;
    if (reservation) this.context.append({ type: 'reserved', ...reservation });
    await (step.kind === 'job' ? this.workOn(step.job) : performStage(this.context, step));
    if (reservation) this.context.append({ type: 'released', account: reservation.account });
  }

  private async workOn(job: Job): Promise<void> {
    const { state, append, signal } = this.context;
    const worker = new AbortController();
    this.workers.set(job.id, worker);
    await new JobWorker(
      { ...this.context, signal: AbortSignal.any([signal, worker.signal]) },
      job,
      this.branch,
    ).work();
    // A decision may have given the job to a new worker already.
    if (this.workers.get(job.id) !== worker) return;
    this.workers.delete(job.id);
    if (worker.signal.aborted && jobState(state, job.id).status === 'running')
      append({ type: 'job-deferred', job: job.id });
  }
}
