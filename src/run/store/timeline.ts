import type { Job } from '../../plan/manifest';
import type { Entry, JobEvent } from '../model/events';
import { descendantsOf } from '../model/family';
import { isSettled, type JobState } from '../model/job-state';
import { JournalReader } from './reader';
import { jobState, type DispatchedState } from '../model/state';
import { unmetNeeds } from '../schedule/readiness';
import type { Run } from './run';

/** A job is `queued` while it could go on but for a free place, a lock, a backend, a halt, its children or a need that it started before. */
type Activity = 'queued' | 'setup' | 'agent' | 'gates' | 'decision';

/** What a job did between two times, in milliseconds from the dispatch. */
interface Span {
  kind: Activity;
  start: number;
  end: number;
  /** The job's latest attempt then; 0 before the first. */
  attempt: number;
  failed?: boolean;
}

/** These may be written long after a runner was killed, so they do not show that its jobs were still at work. */
const needsNoRunner = (entry: Entry) =>
  'request' in entry ||
  ['resumed', 'runner-started', 'override', 'applied', 'unapplied'].includes(entry.type);

const needsRunner = ({ kind }: Span) => kind !== 'queued' && kind !== 'decision';

const awaitsUser = (job?: JobState) => job?.status === 'blocked' || job?.takenOver !== undefined;

/** When each job of a run did what. */
export class Timeline {
  private readonly reader: JournalReader;
  private readonly closed = new Map<string, Span[]>();
  private readonly open = new Map<string, Span>();
  /** When each job was added, or last had an event of its own. */
  private readonly touched = new Map<string, number>();
  private index?: { manifest: object; jobs: Map<string, Job> };
  private origin = 0;
  private latest = 0;
  private lastSignOfLife = 0;

  constructor(run: Run) {
    this.reader = new JournalReader(run);
  }

  /** The state that the times belong to. It changes only during `catchUp`. */
  get state(): DispatchedState | undefined {
    return this.reader.state;
  }

  catchUp(): Promise<void> {
    return this.reader.catchUpInSlices((entry, state) => this.take(entry, state));
  }

  /**
   * `now` is given while the run goes on. Waits last until then, and so does work if a runner is `live`.
   * Otherwise what is unfinished ends where the journal does.
   */
  spansOf(job: string, now?: number, live = true): Span[] {
    const closed = this.closed.get(job) ?? [];
    const open = this.open.get(job) ?? (now === undefined ? undefined : this.firstWait(job));
    if (!open) return closed;
    const last = needsRunner(open) ? this.lastSignOfLife : this.latest;
    const end = now !== undefined && (live || !needsRunner(open)) ? now - this.origin : last;
    return [...closed, { ...open, end: Math.max(open.start, end) }];
  }

  /** The journal says nothing of a job that is ready until it starts. */
  private firstWait(id: string): Span | undefined {
    const { state } = this;
    const job = state && this.jobOf(id, state);
    if (!job || state.cancelled) return undefined;
    const { status, attempts } = jobState(state, id);
    if (status !== 'pending' || unmetNeeds(state, job).length > 0) return undefined;
    const start = this.readySince(id, state);
    return { kind: 'queued', start, end: start, attempt: attempts.length };
  }

  private take(entry: Entry, state: DispatchedState): void {
    if (entry.type === 'dispatched') this.origin = Date.parse(entry.at);
    // A clock can be set back.
    const at = (this.latest = Math.max(this.latest, Date.parse(entry.at) - this.origin || 0));
    if (!needsNoRunner(entry)) this.lastSignOfLife = at;
    switch (entry.type) {
      case 'jobs-added':
        for (const { id } of entry.jobs) this.touched.set(id, at);
        break;
      case 'runner-started':
      case 'runner-stopped':
      case 'resumed':
        for (const [job, span] of this.open) {
          if (needsRunner(span)) this.close(job, this.lastSignOfLife);
          else if (span.kind === 'decision' && !awaitsUser(state.jobs.get(job))) this.close(job, at);
        }
        break;
      case 'cancelled':
        // Agents and gates take a moment more to stop.
        for (const [job, span] of this.open) if (!needsRunner(span)) this.close(job, at);
        break;
      case 'gate-finished': {
        const span = this.open.get(entry.job);
        if (span && entry.problems.length > 0) span.failed = true;
        break;
      }
      case 'told':
        if (entry.isAnswer) this.advance(entry, state, at);
        break;
      case 'job-controlled':
      case 'taken-over': {
        // A job at work goes on until it has stopped, and one that never started has no wait to end.
        const span = this.open.get(entry.job);
        if (span ? !needsRunner(span) : entry.type === 'taken-over') this.advance(entry, state, at);
        break;
      }
      case 'handed-back':
      case 'child-merged':
      case 'job-started':
      case 'attempt-started':
      case 'attempt-finished':
      case 'fix-requested':
      case 'job-blocked':
      case 'decided':
      case 'undone':
      case 'job-failed':
      case 'job-deferred':
      case 'job-waits':
      case 'work-moved':
      case 'job-verified':
      case 'job-landed':
        this.advance(entry, state, at);
        break;
      default:
    }
  }

  private advance(event: JobEvent, state: DispatchedState, at: number): void {
    const { job } = event;
    const progress = jobState(state, job);
    const { status, next, attempts } = progress;
    const current = this.open.get(job);
    if (current && status === 'failed' && needsRunner(current)) current.failed = true;
    if (awaitsUser(progress) && current?.kind === 'decision') return;
    if (event.type === 'job-started' && !current) {
      const start = event.early ? at : Math.min(at, this.readySince(job, state));
      this.open.set(job, { kind: 'queued', start, end: at, attempt: attempts.length });
    }
    this.close(job, at);
    this.touched.set(job, at);
    if (event.type === 'attempt-finished')
      for (const { id } of event.children ?? []) this.touched.set(id, at);
    // A parent that goes on skips the children that were still waiting.
    for (const child of descendantsOf(state, job))
      if (isSettled(jobState(state, child))) this.close(child, at);
    const begin = (kind: Activity) =>
      this.open.set(job, { kind, start: at, end: at, attempt: attempts.length });
    if (event.type === 'attempt-started') begin('agent');
    else if (status === 'running') begin(next === 'gates' ? 'gates' : 'setup');
    else if (awaitsUser(progress)) begin('decision');
    else if (status === 'pending') begin('queued');
  }

  private jobOf(id: string, { manifest }: DispatchedState): Job | undefined {
    if (this.index?.manifest !== manifest)
      this.index = { manifest, jobs: new Map(manifest.jobs.map((it) => [it.id, it])) };
    return this.index.jobs.get(id);
  }

  private readySince(job: string, state: DispatchedState): number {
    const awaited = [job, ...(this.jobOf(job, state)?.depends_on ?? [])];
    return awaited.reduce((latest, id) => Math.max(latest, this.touched.get(id) ?? 0), 0);
  }

  private close(job: string, at: number): void {
    const span = this.open.get(job);
    if (!span) return;
    this.open.delete(job);
    this.touched.set(job, at);
    if (at > span.start) this.closed.set(job, [...(this.closed.get(job) ?? []), { ...span, end: at }]);
  }
}
