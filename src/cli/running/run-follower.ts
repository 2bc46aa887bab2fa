import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '../../base/errors';
import { lockHolder } from '../../base/lock';
import {
  choicesFor,
  hasWork,
  jobsToDecide,
  JobClocks,
  JournalReader,
  pendingRequests,
  provisionalJobs,
  submit,
  type DispatchedState,
  type Entry,
  type Run,
} from '../../run';
import { driveRun } from '../../run/engine';
import { liveTable } from '../output/live-table';
import { ProgressLog } from '../output/progress';
import { askDecision } from './questions';
import { toned, untilInterrupted, type Terminal } from '../terminal';

const POLL_MS = 50;
const REDRAW_MS = 500;

/** Follows a run to its end: runs it unless another process does, prints its progress and asks for decisions. */
export class RunFollower {
  private readonly reader: JournalReader;
  private readonly log = new ProgressLog();
  private readonly clocks = new JobClocks();
  private drawnAt = 0;
  private readonly postponed = new Set<string>();
  /** The user is going through the provisional changes. Drops wait for the last answer, so the tests run once. */
  private isSitting = false;
  private driving?: Promise<void>;
  private asking?: { job: string; withdraw: AbortController; done: Promise<void> };
  private fault?: { error: unknown };

  constructor(
    private readonly terminal: Terminal,
    private readonly run: Run,
    private readonly stop: AbortSignal,
  ) {
    this.reader = new JournalReader(run);
    this.reader.catchUp((entry, state) => this.clocks.note(entry, state));
  }

  follow(): Promise<void> {
    const { reader, clocks } = this;
    return this.terminal.withFooter(
      (height) => (reader.state ? liveTable(reader.state, clocks, height) : []),
      () => this.stayToTheEnd(),
    );
  }

  private async stayToTheEnd(): Promise<void> {
    // Even with nothing to start, one turn of the runner brings the branch and the record up to date.
    this.drive();
    for (;;) {
      const tasks = [this.driving, this.asking?.done].filter((task) => task !== undefined);
      await Promise.race([...tasks, sleep(POLL_MS)]);
      // Looked at before the journal is, so that a runner's last events are never missed.
      const live = this.driving !== undefined || lockHolder(this.run.lock) !== undefined;
      this.showNews();
      const { state } = this.reader;
      const leaving = this.stop.aborted || this.fault !== undefined;
      const asked = this.asking && state?.jobs.get(this.asking.job);
      if (leaving || !asked || (asked.status !== 'blocked' && !choicesFor(asked).includes('approve')))
        this.asking?.withdraw.abort();
      if (state && !leaving) {
        if (this.terminal.interactive && !this.asking) this.askNext(state);
        if (!live && !this.isSitting && (hasWork(state) || pendingRequests(this.run).length > 0))
          this.drive();
      }
      if (!this.driving && !this.asking && (leaving || !live)) break;
    }
    // What stopped the runner is in the journal, and so in the status that follows.
    if (this.fault && this.reader.state?.error === undefined) throw this.fault.error;
  }

  private showNews(): void {
    const { terminal } = this;
    const show = (entry: Entry, state: DispatchedState) => {
      this.clocks.note(entry, state);
      // The table says what each agent is doing.
      if (entry.type !== 'activity' || !terminal.canRedraw)
        terminal.progress(this.log.linesFor(entry, state));
    };
    if (!this.reader.catchUp(show) && Date.now() - this.drawnAt < REDRAW_MS) return;
    terminal.redraw();
    this.drawnAt = Date.now();
  }

  private drive(): void {
    this.driving = driveRun(this.run, this.stop)
      .catch((error: unknown) => (this.fault = { error }))
      .then(() => (this.driving = undefined));
  }

  private askNext(state: DispatchedState): void {
    const provisional = provisionalJobs(state);
    const due = [...(this.isSitting ? provisional : []), ...jobsToDecide(state)];
    const next = due.find((job) => !this.postponed.has(job.id));
    this.isSitting = !!next && provisional.includes(next);
    if (next) this.ask(state, next.id);
  }

  private ask(state: DispatchedState, job: string): void {
    const { terminal, run } = this;
    const withdraw = new AbortController();
    const decide = async () => {
      const decision = await askDecision(terminal, run, state, job, withdraw.signal);
      if (decision) await submit(run, decision);
      else if (!withdraw.signal.aborted) this.postponed.add(job);
    };
    const done = terminal
      .holdingProgress(decide)
      .catch((error: unknown) => {
        if (!(error instanceof SetupError)) this.fault = { error };
        this.postponed.add(job);
        terminal.say([toned('red', messageOf(error))]);
      })
      .then(() => (this.asking = undefined));
    this.asking = { job, withdraw, done };
  }
}

// Recording a decision holds the run's lock for a moment. A process that holds it longer is another runner.
const TRIES = 20;
const RETRY_MS = 100;

/** The runner that the editor starts: it asks nothing and prints nothing, and the journal says what happened. */
export function runDetached(run: Run): Promise<void> {
  return untilInterrupted(async (stop) => {
    for (let tries = 0; tries < TRIES && !(await driveRun(run, stop)); tries++) await sleep(RETRY_MS);
  });
}
