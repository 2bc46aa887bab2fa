import { setMaxListeners } from 'node:events';
import type { Job } from '../../plan/manifest';
import { closeOpenAttempts } from '../jobs/attempt';
import type { RunContext } from '../jobs/context';
import type { RunEvent } from '../model/events';
import { jobAccount } from '../model/ledger';
import { isCalledOff, jobsToRecall, sentJobs } from '../model/sent';
import { jobState } from '../model/state';
import { schedule, type Step } from '../schedule/scheduler';
import { JobWorker } from './job';
import { RunBranch } from './run-branch';
import { performStage } from './stages';

export interface Host {
  /** Runs before anything is scheduled. */
  start(context: RunContext): Promise<void>;
  /** Journals the user's waiting requests. */
  takeRequests(): void;
  /** It is here only to stop what the user has stopped, and leaves the rest to its workers. */
  onlyRecalls?: boolean;
}

/** Starts what the scheduler allows, until nothing runs or waits for the clock. It has no timer: its host wakes it. */
export class Loop {
  wasCancelled = false;
  /** When the earliest wait on the clock ends. */
  alarm = Infinity;
  wake: () => void = () => undefined;
  readonly context: RunContext;
  private readonly ending = new AbortController();
  private readonly branch: RunBranch;
  private readonly active = new Set<Promise<void>>();
  /** Each job's worker, and what ends it. */
  private readonly workers = new Map<string, { worker: JobWorker; stop: AbortController }>();
  private readonly faults: unknown[] = [];
  private ready = false;

  constructor(
    parts: RunContext,
    private readonly host: Host,
  ) {
    const signal = AbortSignal.any([parts.signal, this.ending.signal]);
    setMaxListeners(0, signal);
    parts.executor.waitUntil?.(signal);
    const append = (event: RunEvent) => {
      parts.append(event);
      // A call that ends can close a breaker for others, long before its own job is through the gates.
      if (event.type === 'call-finished') this.wake();
    };
    this.context = { ...parts, signal, append };
    this.branch = new RunBranch(this.context);
  }

  async run(): Promise<void> {
    // A task like any other, so that a cancel is heard during a long install.
    this.track(this.start());
    do {
      await new Promise<void>((resolve) => (this.wake = resolve));
      try {
        this.advance();
      } catch (error) {
        this.abandon(error);
      }
    } while (this.active.size > 0 || this.alarm < Infinity);
    // A run that failed its preflight leaves no branch.
    if (this.ready) await this.branch.settle().catch((error: unknown) => this.faults.push(error));
    if (this.faults.length > 0) throw this.faults[0];
  }

  private async start(): Promise<void> {
    await closeOpenAttempts(this.context);
    await this.host.start(this.context);
    await this.branch.settle();
    this.attach();
    this.ready = true;
  }

  /** What workers have is being paid for, so it is followed even where nothing may start. */
  private attach(): void {
    const { state } = this.context;
    const ids = this.host.onlyRecalls ? jobsToRecall(state) : sentJobs(state);
    for (const job of state.manifest.jobs.filter((it) => ids.includes(it.id))) {
      const hold = jobState(state, job.id).sent?.hold;
      if (hold)
        this.track(this.perform({ kind: 'job', job, reservation: { ...hold, account: jobAccount(job.id) } }));
    }
  }

  private advance(): void {
    const { state, signal } = this.context;
    this.alarm = Infinity;
    if (this.faults.length > 0) return;
    this.host.takeRequests();
    this.wasCancelled ||= state.cancelled;
    if (this.wasCancelled) this.ending.abort();
    for (const [job, { worker, stop }] of this.workers) {
      if (jobState(state, job).halt) stop.abort();
      else worker.passOnNews();
    }
    if (signal.aborted || !this.ready) return;
    const { steps, alarm } = schedule(state, Date.now());
    this.alarm = alarm;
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
    await (step.kind === 'job' ? this.workOn(step.job) : performStage(this.context, step, this.branch));
    if (reservation) this.context.append({ type: 'released', account: reservation.account });
  }

  private async workOn(job: Job): Promise<void> {
    const { state, append, signal } = this.context;
    const stop = new AbortController();
    if (isCalledOff(state, job.id)) stop.abort();
    const context = { ...this.context, signal: AbortSignal.any([signal, stop.signal]) };
    const worker = new JobWorker(context, job, this.branch);
    this.workers.set(job.id, { worker, stop });
    await worker.work();
    // A decision may have given the job to a new worker already.
    if (this.workers.get(job.id)?.worker !== worker) return;
    this.workers.delete(job.id);
    if (stop.signal.aborted && jobState(state, job.id).status === 'running')
      append({ type: 'job-deferred', job: job.id });
  }
}
