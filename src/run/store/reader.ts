import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, SetupError } from '../../base/errors';
import { unlessMissing } from '../../base/files';
import type { Run } from './run';
import { isKnownEvent } from '../model/event-types';
import { JOURNAL_VERSION, type Entry } from '../model/events';
import { fold } from '../model/fold';
import { initialState, isDispatched, type DispatchedState, type RunState } from '../model/state';

export type Listener = (entry: Entry, state: DispatchedState) => void;

/** Read at a time, unless one line is longer. */
const CHUNK_BYTES = 256 * 1024;

/** Follows a journal. Anyone may read, at any time: a line that is not whole yet is left for the next look. */
export class JournalReader {
  /** The last `catchUp` ran out of time, so there may be more. */
  isBehind = false;
  protected offset = 0;
  /** That of the format, as the first line gives it. */
  protected version = JOURNAL_VERSION;
  private lines = 0;
  private folded?: RunState;

  constructor(readonly run: Run) {}

  /** Undefined until the run has been dispatched. */
  get state(): DispatchedState | undefined {
    return isDispatched(this.folded) ? this.folded : undefined;
  }

  /**
   * Folds what was appended since the last call, and says whether there was anything. Once `limitMs` have passed
   * it stops after the entry in hand, and `isBehind` says so.
   */
  catchUp(listener?: Listener, limitMs = Infinity): boolean {
    const [start, deadline] = [this.offset, performance.now() + limitMs];
    this.isBehind = false;
    for (let size = CHUNK_BYTES; ;) {
      const at = this.offset;
      const bytes = this.unreadBytes(size);
      for (let from = 0, end; (end = bytes.indexOf('\n', from)) >= 0; from = end + 1) {
        const entry = this.take(bytes.toString('utf8', from, end));
        this.offset = at + end + 1;
        if (this.state) listener?.(entry, this.state);
        this.isBehind = performance.now() > deadline;
        if (this.isBehind) return true;
      }
      if (bytes.length < size) return this.offset > start;
      if (this.offset === at) size *= 4;
    }
  }

  /** Catches up a few milliseconds at a time, since a long journal would hold up the editor. */
  async catchUpInSlices(listener?: Listener): Promise<void> {
    do {
      await nextTurn();
      this.catchUp(listener, 5);
    } while (this.isBehind);
  }

  protected take(line: string): Entry {
    const fault = (message: string) =>
      new SetupError([{ severity: 'error', file: this.run.journal, line: this.lines + 1, message }]);
    try {
      const entry = JSON.parse(line) as Entry;
      if (typeof entry.type !== 'string' || typeof entry.at !== 'string')
        throw new Error('it holds no event');
      if (!isKnownEvent(entry.type) || (entry.type === 'dispatched' && entry.version > JOURNAL_VERSION))
        throw fault('A newer Shardyard wrote this run. Upgrade to open it.');
      if (!this.folded) {
        if (entry.type !== 'dispatched') throw new Error('it does not start with a dispatch');
        this.version = entry.version;
        this.folded = initialState(this.run.id, entry.spec.manifest);
      }
      fold(this.folded, entry);
      this.lines++;
      return entry;
    } catch (error) {
      if (error instanceof SetupError) throw error;
      const damage = fault(
        `The journal is damaged (${messageOf(error)}). The work is safe on branch ${this.run.branch} ` +
          `and under ${this.run.ref('')}. To start again, dispatch its plan with --new.`,
      );
      throw Object.assign(damage, { cause: error });
    }
  }

  private unreadBytes(most: number): Buffer {
    const file = unlessMissing(() => openSync(this.run.journal, 'r'));
    if (file === undefined) return Buffer.alloc(0);
    try {
      const bytes = Buffer.allocUnsafe(Math.min(most, Math.max(0, fstatSync(file).size - this.offset)));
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

/** One run's damaged journal must not stop every other run. */
export function stateIfSound(run: Run): DispatchedState | undefined {
  try {
    return readState(run);
  } catch {
    return undefined;
  }
}
