import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../base/errors';
import { stampOf } from '../../base/files';
import { lockHolder } from '../../base/lock';
import {
  driftOf,
  JobClocks,
  JournalReader,
  loadState,
  manifestFileOf,
  panelsOf,
  prepareFindings,
  type Drift,
  unsentFolder,
  type Listener,
  type Run,
  type RunState,
} from '../../run';
import { startDetachedRunner } from '../../run/engine';
import { existingSignIn } from '../sign-in';
import { eachInSlices, nextSlice, SLICE_MS } from '../slices';
import { requireTrust } from '../trust';

/** One run as the editor sees it: a reader of its journal. The work is done in another process. */
export class FollowedRun {
  /** Absent until the run has been read, and when it cannot be; then `fault` says why. */
  state?: RunState;
  fault?: string;
  live = false;
  manifestFile = '';
  drift?: Drift;
  /** Grows with every change of the fields above. */
  version = 0;
  readonly clocks = new JobClocks();
  private readonly reader: JournalReader;
  private manifestStamp?: string;
  private driftStamp?: string;
  private commentsStamp?: string;
  private ownRunners = 0;
  /** Events have been folded since the last `refresh`. */
  private hasChanged = false;

  constructor(
    readonly run: Run,
    private readonly onEvent?: Listener,
  ) {
    this.reader = new JournalReader(run);
  }

  /** Does the slow part of the next `refresh`, in slices. */
  async readAhead(): Promise<void> {
    try {
      do {
        await nextSlice();
        this.reader.catchUp(this.note, SLICE_MS);
      } while (this.reader.isBehind);
    } catch {
      // `refresh` meets the same line, and reports it.
      return;
    }
    const { state } = this.reader;
    if (state && this.hasChanged) await eachInSlices(panelsOf(state), ([id]) => prepareFindings(state, id));
  }

  /** Says whether anything changed. */
  refresh(recordFolder: string): boolean {
    const { live, fault, commentsStamp } = this;
    this.commentsStamp = stampOf(unsentFolder(this.run));
    // The lock comes first: a runner seen to be gone has then written all that the journal gives.
    this.live = this.ownRunners > 0 || lockHolder(this.run.lock) !== undefined;
    let changed = false;
    try {
      this.reader.catchUp(this.note);
      [changed, this.hasChanged] = [this.hasChanged, false];
      this.manifestFile = manifestFileOf(this.run, this.reader.state?.spec.recordFolder ?? recordFolder);
      changed ||= !this.reader.state && this.manifestHasChanged();
      if (changed) {
        this.state = this.reader.state ?? loadState(this.run);
        this.fault = undefined;
      }
    } catch (error) {
      this.state = undefined;
      this.fault = messageOf(error);
    }
    changed ||= live !== this.live || fault !== this.fault || commentsStamp !== this.commentsStamp;
    if (changed) this.version++;
    return changed;
  }

  /** Asks git whether the user's branch has left the run behind, once either has moved. Says whether that changed. */
  async followBranch(): Promise<boolean> {
    const { run, state, live } = this;
    if (!state?.spec) return false;
    const branches = [state.branch, state.spec.change?.name].flatMap((it) => (it ? `refs/heads/${it}` : []));
    const files = [...branches, 'packed-refs', 'reftable/tables.list'];
    const progress = live ? [state.tip, state.jobs.size, state.syncWish?.commit] : [state.events];
    const stamp = [...files.map((it) => stampOf(path.join(run.repo.commonDir, it))), ...progress].join();
    if (stamp === this.driftStamp) return false;
    this.driftStamp = stamp;
    const drift = await driftOf(run, state);
    if (isDeepStrictEqual(drift, this.drift)) return false;
    this.drift = drift;
    this.version++;
    return true;
  }

  private readonly note: Listener = (entry, state) => {
    this.hasChanged = true;
    this.clocks.note(entry, state);
    this.onEvent?.(entry, state);
  };

  private manifestHasChanged(): boolean {
    const earlier = this.manifestStamp;
    this.manifestStamp = stampOf(this.manifestFile);
    return this.manifestStamp !== earlier;
  }

  /** Starts the bundled CLI as a runner that outlives this window. Rejects if it crashes while the window is open. */
  async startRunner(cli: string): Promise<void> {
    requireTrust();
    this.ownRunners++;
    await startDetachedRunner(this.run, cli, existingSignIn).finally(() => this.ownRunners--);
  }
}

/** Caches `derive` until the run changes, since every view asks about every run at every event. */
export function untilChanged<T>(derive: (run: FollowedRun) => T): (run: FollowedRun) => T {
  const known = new WeakMap<FollowedRun, { version: number; value: T }>();
  return (run) => {
    const earlier = known.get(run);
    if (earlier?.version === run.version) return earlier.value;
    const value = derive(run);
    known.set(run, { version: run.version, value });
    return value;
  };
}
