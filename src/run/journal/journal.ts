import {
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  writeSync,
} from 'node:fs';
import { hasCode, type SetupError } from '../../base/errors';
import { cannotWrite } from '../../base/files';
import { redact } from '../../base/secrets';
import type { Run } from '../run';
import type { RunEvent } from './events';
import { requireRoomFor } from './full-disk';
import { JournalReader, type Listener } from './reader';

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
