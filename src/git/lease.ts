import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { listFolder, stampOf, toJson, unlessMissing, writeAtomically } from '../base/files';
import { scopeMatcher } from '../base/glob';
import type { Lock } from '../base/lock';
import { copyIncluded, includedFiles, isReachable, removeIncluded } from './included';
import { Inventory } from './inventory';
import { despiteObstacles } from './leftovers';
import { commitTree } from './objects';
import { coveredBy } from './path-sets';
import { reservePorts } from './ports';
import { setRef } from './refs';
import type { Repository } from './repository';
import { saveShelved, type Shelved } from './shelved';
import { recordIn, workTreeIn, type SetupRecord, type SlotRecord } from './slots';
import { Worktree, type Snapshot } from './worktree';

export type { SetupRecord };

/** The sole use of one worktree, until released. */
export class Lease {
  readonly worktree: Worktree;
  readonly inventory: Inventory;
  /** The stamp of each file that was copied for .worktreeinclude. */
  private copies = new Map<string, string>();
  private ports?: Lock;
  /** The worktree's folder, held open so that a new one in its place cannot have its inode. */
  private root?: number;

  constructor(
    private readonly repo: Repository,
    private readonly folder: string,
    private record: SlotRecord,
    private readonly lock: Lock,
  ) {
    const gitDirs = [repo.gitDir, repo.commonDir];
    const lenders = { settings: repo, stores: [repo.commonDir], folders: gitDirs };
    this.worktree = new Worktree(workTreeIn(folder), folder, { repo, path: '.', gitDirs, lenders });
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
    await despiteObstacles(this.worktree.workTree, () => this.exclude());
    await this.worktree.reset(commit, this.kept);
    this.root = openSync(this.worktree.workTree, 'r');
    const { env, lock } = await reservePorts(home, this.folder);
    Object.assign(this.worktree.env, env);
    this.ports = lock;
  }

  /** Copies what .worktreeinclude names, as it is now in the user's checkout. */
  async include(): Promise<void> {
    const named = await includedFiles(this.repo);
    await despiteObstacles(this.worktree.workTree, () => this.exclude());
    if (named.length === 0) return;
    const tracked = new Set((await this.worktree.tracked()).map((file) => file.path));
    const included = named.filter((file) => !tracked.has(file));
    this.remember({ included });
    const { workTree } = this.worktree;
    await despiteObstacles(workTree, () => copyIncluded(this.repo, workTree, included));
    this.copies = new Map(included.map((file) => [file, stampOf(path.join(workTree, file))]));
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
    const saved = await this.save(ref, base);
    return { value, ...saved, ignored: [...saved.ignored, ...(await this.unrecordedEdits(saved))] };
  }

  /** What the job did to included files and inside set-up's folders, where a snapshot does not look. */
  private async unrecordedEdits({ files, ignored }: Snapshot): Promise<string[]> {
    const copies = [...this.copies]
      .filter(
        ([file, stamp]) => ![stamp, 'missing'].includes(stampOf(path.join(this.worktree.workTree, file))),
      )
      .map(([file]) => file);
    const isNamed = coveredBy([...ignored, ...files.map((file) => file.path)]);
    const folders = this.steps.flatMap((step) =>
      step.skipped.map(([it]) => it).filter((it) => it.endsWith('/')),
    );
    return [...copies, ...(await this.inventory.written(folders))].filter((it) => !isNamed(it));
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

  private async save(ref: string, base: string): Promise<Snapshot & { commit: string; shelved: Shelved[] }> {
    const { workTree } = this.worktree;
    const untouched = await despiteObstacles(workTree, () =>
      this.steps
        .flatMap((step) => step.skipped)
        // A link or a file in a folder's place is the job's, and git refuses to skip what lies beyond it.
        .filter(([file, stamp]) =>
          file.endsWith('/')
            ? isReachable(workTree, `${file}.`)
            : stampOf(path.join(workTree, file)) === stamp,
        )
        .map(([file]) => file),
    );
    const snapshot = await this.worktree.snapshot(base, [...untouched, ...(this.record.included ?? [])], ref);
    const commit = await commitTree(this.worktree, snapshot.tree, [base], `Snapshot for ${ref}`);
    await setRef(this.worktree, ref, commit);
    const shelved = await this.saveShelved(ref, base);
    const changed = snapshot.files.map((file) => file.path);
    // `clean` spares what set-up made, so only the snapshot's index can take a job's files out of it.
    if (this.kept.some((made) => changed.some((file) => file.startsWith(made)))) this.worktree.unwatchFiles();
    const steps = this.steps.map((step) =>
      changed.some(scopeMatcher(step.watches)) ? { ...step, fingerprint: undefined } : step,
    );
    this.remember({ unsaved: undefined, steps });
    return { ...snapshot, commit, shelved };
  }

  private async saveShelved(ref: string, base: string): Promise<Shelved[]> {
    const { privateGit } = this.worktree;
    // After a crash, the objects that it borrows may have moved with the repository.
    if (this.root === undefined) await privateGit.furnish(base);
    if (!(await privateGit.mayHoldWork())) return [];
    return saveShelved(privateGit, this.repo, ref);
  }
}
