import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { listFolder, readOwnJson, stampOf, toJson, unlessMissing, writeAtomically } from '../base/files';
import { scopeMatcher, type Scope } from '../base/glob';
import type { Lock } from '../base/lock';
import { copyIncluded, includedFiles, isReachable, removeIncluded } from './included';
import { Inventory } from './inventory';
import { commitTree } from './objects';
import { reservePorts } from './ports';
import { setRef } from './refs';
import type { Repository } from './repository';
import { Worktree, type Snapshot } from './worktree';

/** What one set-up step did. */
export interface SetupRecord {
  /** Of the command and the lockfiles that it ran with. Absent once a job may have installed something else. */
  fingerprint?: string;
  /** A job that changes one of these files may have. */
  watches: Scope;
  /** The untracked paths that it made, which resets keep. */
  made: string[];
  /** The same, named closely enough that a job's new file beside them still counts. Snapshots skip
   * each folder, and each file that still has this stamp. */
  skipped: [path: string, stamp: string][];
  /** It ran on one job's files only to undo that job's edits, so no other job may have what it made. */
  forOneJob?: boolean;
}

/** What a slot remembers between leases, and across a crash. */
export interface SlotRecord {
  version: 1;
  gitDir: string;
  steps?: SetupRecord[];
  /** The files copied for .worktreeinclude, which no snapshot may hold. */
  included?: string[];
  /** An agent is at work, or was: its files must reach this ref before any reset. */
  unsaved?: { ref: string; base: string };
}

export const workTreeIn = (slot: string): string => path.join(slot, 'work');
export const recordIn = (slot: string): string => path.join(slot, 'slot.json');

export const slotRecord = (slot: string) => readOwnJson(recordIn(slot)) as SlotRecord | undefined;

/** The sole use of one worktree, until released. */
export class Lease {
  readonly worktree: Worktree;
  readonly inventory: Inventory;
  private ports?: Lock;
  /** The worktree's folder, held open so that a new one in its place cannot have its inode. */
  private root?: number;

  constructor(
    private readonly repo: Repository,
    private readonly folder: string,
    private record: SlotRecord,
    private readonly lock: Lock,
  ) {
    const origin = { repo, path: '.', gitDirs: [repo.gitDir, repo.commonDir] };
    this.worktree = new Worktree(workTreeIn(folder), record.gitDir, folder, origin);
    this.inventory = new Inventory(this.worktree, path.join(folder, 'inventory.json'));
  }

  /** Someone has deleted the worktree during this lease. What is at its path now is not the job's work. */
  get isLost(): boolean {
    if (this.root === undefined) return false;
    const found = unlessMissing(() => statSync(this.worktree.workTree));
    return !this.lock.isHeld() || found?.ino !== fstatSync(this.root).ino;
  }

  requirePresent(): void {
    if (!this.isLost) return;
    // Once the lock is gone, the slot's record may be another lease's.
    if (this.lock.isHeld()) this.remember({ unsaved: undefined });
    throw new SetupError(
      `The worktree ${this.worktree.workTree} was deleted while it was in use. Dispatch again to go on in a new one.`,
    );
  }

  get steps(): SetupRecord[] {
    return this.record.steps ?? [];
  }

  get kept(): string[] {
    return this.steps.flatMap((step) => step.made);
  }

  remember(change: Partial<SlotRecord>): void {
    this.record = { ...this.record, ...change };
    writeAtomically(recordIn(this.folder), toJson(this.record));
  }

  /** Makes the worktree a clean checkout of `commit`, with ports of its own. */
  async begin(commit: string, home: string): Promise<void> {
    this.exclude();
    await this.worktree.reset(commit, this.kept);
    this.root = openSync(this.worktree.workTree, 'r');
    const { env, lock } = await reservePorts(home, this.folder);
    Object.assign(this.worktree.env, env);
    this.ports = lock;
  }

  /** Copies what .worktreeinclude names, as it is now in the user's checkout. */
  async include(): Promise<void> {
    const named = await includedFiles(this.repo);
    this.exclude();
    if (named.length === 0) return;
    const tracked = new Set((await this.worktree.tracked()).map((file) => file.path));
    const included = named.filter((file) => !tracked.has(file));
    this.remember({ included });
    copyIncluded(this.repo, this.worktree.workTree, included);
  }

  exclude(): void {
    if (!this.record.included) return;
    removeIncluded(this.worktree.workTree, this.record.included);
    this.remember({ included: undefined });
  }

  /** Runs `work`, then saves the files to `ref` however it ended. After a crash, the next lease saves them. */
  async saving<T>(ref: string, base: string, work: () => Promise<T>) {
    this.remember({ unsaved: { ref, base } });
    this.worktree.watchFiles();
    const value = await work().finally(() => this.requirePresent());
    return { value, ...(await this.save(ref, base)) };
  }

  async saveLeftovers(): Promise<void> {
    const { unsaved } = this.record;
    if (this.lock.abandoned) this.worktree.stopProcesses();
    if (unsaved && listFolder(this.worktree.workTree).length > 0) await this.save(unsaved.ref, unsaved.base);
    else if (unsaved) this.remember({ unsaved: undefined });
  }

  release(): void {
    if (this.root !== undefined) closeSync(this.root);
    this.root = undefined;
    this.ports?.release();
    this.lock.release();
  }

  private async save(ref: string, base: string): Promise<Snapshot & { commit: string }> {
    const { workTree } = this.worktree;
    const untouched = this.steps
      .flatMap((step) => step.skipped)
      // A link or a file in a folder's place is the job's, and git refuses to skip what lies beyond it.
      .filter(([file, stamp]) =>
        file.endsWith('/') ? isReachable(workTree, `${file}.`) : stampOf(path.join(workTree, file)) === stamp,
      )
      .map(([file]) => file);
    const snapshot = await this.worktree.snapshot(base, [...untouched, ...(this.record.included ?? [])], ref);
    const commit = await commitTree(this.worktree, snapshot.tree, [base], `Snapshot for ${ref}`);
    await setRef(this.worktree, ref, commit);
    const changed = snapshot.files.map((file) => file.path);
    // `clean` spares what set-up made, so only the snapshot's index can take a job's files out of it.
    if (this.kept.some((made) => changed.some((file) => file.startsWith(made)))) this.worktree.unwatchFiles();
    const steps = this.steps.map((step) =>
      changed.some(scopeMatcher(step.watches)) ? { ...step, fingerprint: undefined } : step,
    );
    this.remember({ unsaved: undefined, steps });
    return { ...snapshot, commit };
  }
}
