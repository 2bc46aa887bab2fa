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
import { hasCode, messageOf, type SetupError } from '../../base/errors';
import { cannotWrite } from '../../base/files';
import type { Run } from './run';
import { JOURNAL_VERSION, type RunEvent } from '../model/events';
import { requireRoomFor } from './full-disk';
import { JournalReader, type Listener } from './reader';
import { redactEvent } from './redaction';

// No effect hangs on these, so they reach the disk with the next event that has one.
const UNSYNCED: ReadonlySet<RunEvent['type']> = new Set([
  'job-started',
  'attempt-started',
  'activity',
  'call-finished',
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

/** The version stands near the start of the first line, before the spec. */
const HEAD_BYTES = 200;

/** A second copy of the state, on which each line is tried first. A fold that fails leaves its state half changed. */
class Rehearsal extends JournalReader {
  constructor(run: Run) {
    super(run);
    this.catchUp();
  }

  rehearse(line: string, type: string): void {
    try {
      this.take(line);
    } catch (error) {
      const { cause = error } = error as Error;
      throw new Error(
        `A ${type} event does not fit run ${this.run.id}, and was not stored: ${messageOf(cause)}`,
        { cause: error },
      );
    }
  }
}

/** Only the holder of the run's lock may open one. */
export class JournalWriter extends JournalReader {
  private readonly file: number;
  private broken?: SetupError;
  private rehearsal?: Rehearsal;

  constructor(
    run: Run,
    private readonly listener: Listener,
  ) {
    super(run);
    this.catchUp();
    mkdirSync(run.folder, { recursive: true });
    this.file = openSync(run.journal, constants.O_RDWR | constants.O_CREAT);
    if (fstatSync(this.file).size > this.offset) ftruncateSync(this.file, this.offset);
  }

  /** When this returns, the event is on disk and in the state. */
  append(event: RunEvent): void {
    if (this.broken) throw this.broken;
    requireRoomFor(this.run, event);
    const line = `${JSON.stringify({ at: new Date().toISOString(), ...redactEvent(event) })}\n`;
    // It is kept only if the line is both folded and written.
    const rehearsal = this.rehearsal ?? new Rehearsal(this.run);
    this.rehearsal = undefined;
    rehearsal.rehearse(line, event.type);
    if (this.version < JOURNAL_VERSION) this.raiseVersion();
    this.write(Buffer.from(line), this.offset, !UNSYNCED.has(event.type));
    this.rehearsal = rehearsal;
    this.offset += Buffer.byteLength(line);
    // Folding the line, not the object, keeps this state the same as every reader's.
    const entry = this.take(line);
    if (this.state) this.listener(entry, this.state);
  }

  close(): void {
    closeSync(this.file);
  }

  /**
   * An earlier release would pass over events that it does not know, and it looks for a version only in the first
   * line. So that digit is changed in place, which a crash cannot tear and which moves no reader's offset.
   */
  private raiseVersion(): void {
    const head = Buffer.alloc(HEAD_BYTES);
    readSync(this.file, head, 0, HEAD_BYTES, 0);
    const at = head.toString('latin1').search(/(?<="version": ?)\d\b/);
    if (at >= 0) this.write(Buffer.from(String(JOURNAL_VERSION)), at, true);
    this.version = JOURNAL_VERSION;
  }

  /**
   * Every try writes the whole line at the same place, so none can double it. What a failed write leaves has no
   * line end, so readers pass over it and the next line overwrites it.
   */
  private write(line: Buffer, offset: number, sync: boolean): void {
    let isWhole = false;
    for (let tries = 0; ; tries++) {
      try {
        for (let at = 0; at < line.length;)
          at += writeSync(this.file, line, at, line.length - at, offset + at);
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
