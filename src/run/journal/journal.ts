import {
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  writeSync,
} from 'node:fs';
import { hasCode, messageOf, SetupError } from '../../base/errors';
import { cannotWrite, unlessMissing } from '../../base/files';
import { redact } from '../../base/secrets';
import type { Run } from '../run';
import { JOURNAL_VERSION, type Entry, type RunEvent } from './events';
import { requireRoomFor } from './full-disk';
import { fold, initialState, isDispatched, type DispatchedState, type RunState } from './state';

export type Listener = (entry: Entry, state: DispatchedState) => void;

/** Follows a journal. Anyone may read, at any time: a line that is not whole yet is left for the next look. */
export class JournalReader {
  protected offset = 0;
  private lines = 0;
  private folded?: RunState;

  constructor(readonly run: Run) {}

  /** Undefined until the run has been dispatched. */
  get state(): DispatchedState | undefined {
    return isDispatched(this.folded) ? this.folded : undefined;
  }

  /** Folds what was appended since the last call, and says whether there was anything. */
  catchUp(listener?: Listener): boolean {
    const bytes = this.unreadBytes();
    const start = this.offset;
    for (let from = 0, end; (end = bytes.indexOf('\n', from)) >= 0; from = end + 1) {
      const entry = this.take(bytes.toString('utf8', from, end));
      this.offset = start + end + 1;
      if (this.state) listener?.(entry, this.state);
    }
    return this.offset > start;
  }

  protected take(line: string): Entry {
    const fault = (message: string) =>
      new SetupError([{ severity: 'error', file: this.run.journal, line: this.lines + 1, message }]);
    try {
      const entry = JSON.parse(line) as Entry;
      if (!this.folded) {
        if (entry.type !== 'dispatched') throw new Error('it does not start with a dispatch');
        if (entry.version > JOURNAL_VERSION)
          throw fault('A newer Shardyard wrote this run. Upgrade to open it.');
        this.folded = initialState(this.run.id, entry.spec.manifest);
      }
      fold(this.folded, entry);
      this.lines++;
      return entry;
    } catch (error) {
      if (error instanceof SetupError) throw error;
      throw fault(
        `The journal is damaged (${messageOf(error)}). The work is safe on branch ${this.run.branch} ` +
          `and under ${this.run.ref('')}. To start again, dispatch its plan with --new.`,
      );
    }
  }

  private unreadBytes(): Buffer {
    const file = unlessMissing(() => openSync(this.run.journal, 'r'));
    if (file === undefined) return Buffer.alloc(0);
    try {
      const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(file).size - this.offset));
      return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, this.offset));
    } finally {
      closeSync(file);
    }
  }
}

export function readState(run: Run): DispatchedState | undefined {
  const reader = new JournalReader(run);
  reader.catchUp();
  return reader.state;
}

// No effect hangs on these, so they reach the disk with the next event that has one.
const UNSYNCED: ReadonlySet<RunEvent['type']> = new Set([
  'job-started',
  'activity',
  'reserved',
  'released',
  'gate-finished',
  'review-started',
  'review-briefed',
  'review-packed',
  'runner-started',
]);

const PASSING_ERRORS = ['EINTR', 'EAGAIN', 'EBUSY', 'EIO', 'ETIMEDOUT', 'ENOMEM', 'ENOBUFS'];
const RETRY_DELAYS_MS = [5, 20, 80, 300];

/** Only the holder of the run's lock may open one. */
export class JournalWriter extends JournalReader {
  private readonly file: number;
  private broken?: SetupError;

  constructor(
    run: Run,
    private readonly listener: Listener,
  ) {
    super(run);
    this.catchUp();
    mkdirSync(run.folder, { recursive: true });
    this.file = openSync(run.journal, constants.O_WRONLY | constants.O_CREAT);
    if (fstatSync(this.file).size > this.offset) ftruncateSync(this.file, this.offset);
  }

  /** When this returns, the event is on disk and in the state. */
  append(event: RunEvent): void {
    if (this.broken) throw this.broken;
    requireRoomFor(this.run, event);
    const json = JSON.stringify({ at: new Date().toISOString(), ...event });
    // A spec is the user's own, and must stay as it was confirmed. All else may quote a program's output.
    const line = `${'spec' in event ? json : redact(json)}\n`;
    this.write(Buffer.from(line), !UNSYNCED.has(event.type));
    this.offset += Buffer.byteLength(line);
    // Folding the line, not the object, keeps this state the same as every reader's.
    const entry = this.take(line);
    if (this.state) this.listener(entry, this.state);
  }

  close(): void {
    closeSync(this.file);
  }

  /**
   * Every try writes the whole line at the same place, so none can double it. What a failed write leaves has no
   * line end, so readers pass over it and the next line overwrites it.
   */
  private write(line: Buffer, sync: boolean): void {
    let isWhole = false;
    for (let tries = 0; ; tries++) {
      try {
        for (let at = 0; at < line.length;)
          at += writeSync(this.file, line, at, line.length - at, this.offset + at);
        isWhole = true;
        if (sync) fdatasyncSync(this.file);
        return;
      } catch (error) {
        const delay = hasCode(error, ...PASSING_ERRORS) ? RETRY_DELAYS_MS[tries] : undefined;
        if (delay === undefined) {
          const fault = cannotWrite(this.run.journal, error);
          // Readers may have seen the line, so it stays. This state lacks it, so from here on it is as after a crash.
          if (isWhole) this.broken = fault;
          throw fault;
        }
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
      }
    }
  }
}
