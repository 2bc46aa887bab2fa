import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import {
  listFolder,
  renameInBackground,
  stampOf,
  toJson,
  unlessMissing,
  writeAtomically,
} from '../../base/files';
import { scopeMatcher } from '../../base/glob';
import type { Lock } from '../../base/lock';
import { copyIncluded, includedFiles, isReachable, removeIncluded } from './included';
import { Inventory } from './inventory';
import { despiteObstacles, openFolders } from '../worktree/leftovers';
import { commitTree } from '../objects';
import { coveredBy } from '../worktree/path-sets';
import { reservePorts } from './ports';
import { sourcesOf } from '../worktree/private-git';
import { setRef } from '../refs';
import type { Repository } from '../repository';
import { saveShelved } from '../worktree/shelved';
import { recordIn, workTreeIn, type SetupRecord, type SlotRecord } from './slots';
import { readObjects } from '../store';
import type { Snapshot } from '../worktree/snapshot';
import { Worktree } from '../worktree/worktree';

export type { SetupRecord };

const LEFT_OUT = 'Left out: ';

/** The files that a job wrote and its snapshot lacks. The commit names them, since any process may save a killed job. */
export async function leftOutOf(repo: Repository, snapshot: string): Promise<string[]> {
  const [commit] = await readObjects(repo, [snapshot]);
  const line = commit?.content
    .toString()
    .split('\n')
    .find((it) => it.startsWith(LEFT_OUT));
  return line ? (JSON.parse(line.slice(LEFT_OUT.length)) as string[]) : [];
}

/** The paths in a worktree that were copied there, or that are still as set-up made them. */
export function notTheJobs({ steps = [], included = [] }: SlotRecord, workTree: string): string[] {
  const untouched = steps
    .flatMap((step) => step.skipped)
    // A link or a file in a folder's place is the job's, and git refuses to skip what lies beyond it.
    .filter(([file, stamp]) =>
      file.endsWith('/') ? isReachable(workTree, `${file}.`) : stampOf(path.join(workTree, file)) === stamp,
    )
    .map(([file]) => file);
  return [...untouched, ...included];
}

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
    const gitDirs = [repo.gitDir, repo.commonDir];
    const origin = { repo, path: '.', gitDirs, sources: sourcesOf(repo) };
    this.worktree = new Worktree(workTreeIn(folder), folder, origin);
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

  remember(change: Partial<SlotRecord>, file = recordIn(this.folder)): void {
    this.record = { ...this.record, ...change };
    writeAtomically(file, toJson(this.record));
  }

  private rememberInBackground(change: Partial<SlotRecord>): Promise<void> {
    const next = `${recordIn(this.folder)}.next`;
    this.remember(change, next);
    return renameInBackground(next, recordIn(this.folder));
  }

  /** Makes the worktree a clean checkout of `commit`, with ports of its own. */
  async begin(commit: string, home: string): Promise<void> {
    await despiteObstacles(this.worktree.workTree, () => this.exclude());
    await this.worktree.reset(commit, this.kept);
    this.root = openSync(this.worktree.workTree, 'r');
    const { env, lock } = await reservePorts(home, this.folder);
    this.worktree.setVariables(env);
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
    this.remember({ includedStamps: included.map((file) => stampOf(path.join(workTree, file))) });
  }

  exclude(): void {
    if (!this.record.included) return;
    removeIncluded(this.worktree.workTree, this.record.included);
    this.remember({ included: undefined, includedStamps: undefined });
  }

  /** Runs `work`, then saves the files to `ref` however it ended. After a crash, the next lease saves them. */
  async saving<T>(ref: string, base: string, work: () => Promise<T>) {
    await this.rememberInBackground({ unsaved: { ref, base } });
    this.worktree.index.watchFiles();
    const value = await work().finally(() => this.requirePresent());
    return { value, ...(await this.save(ref, base)) };
  }

  /** What the job did to included files and inside set-up's folders, where a snapshot does not look. */
  private async unrecordedEdits({ files, ignored }: Snapshot): Promise<string[]> {
    const { included = [], includedStamps } = this.record;
    const copies = included.filter((file, n) => {
      const stamp = stampOf(path.join(this.worktree.workTree, file));
      return includedStamps && stamp !== includedStamps[n] && stamp !== 'missing';
    });
    const isNamed = coveredBy([...ignored, ...files.map((file) => file.path)]);
    const folders = this.steps.flatMap((step) =>
      step.skipped.map(([it]) => it).filter((it) => it.endsWith('/')),
    );
    const written = (await this.inventory.written(folders)).filter((it) => !included.includes(it));
    return [...copies, ...written].filter((it) => !isNamed(it));
  }

  /** Saves a tree to `ref`, as a child of `base`. */
  async keep(ref: string, base: string, tree: string, ignored: string[]): Promise<string> {
    const leftOut = ignored.length > 0 ? `\n\n${LEFT_OUT}${JSON.stringify(ignored)}` : '';
    const commit = await commitTree(this.worktree, tree, [base], `Snapshot for ${ref}${leftOut}`);
    await setRef(this.worktree, ref, commit);
    return commit;
  }

  async saveLeftovers(): Promise<void> {
    const { unsaved } = this.record;
    if (this.lock.abandoned) this.worktree.stopProcesses();
    openFolders(this.worktree.workTree);
    if (unsaved && listFolder(this.worktree.workTree).length > 0) await this.save(unsaved.ref, unsaved.base);
    else if (unsaved) this.remember({ unsaved: undefined });
  }

  release(): void {
    if (this.root !== undefined) closeSync(this.root);
    this.root = undefined;
    this.ports?.release();
    this.lock.release();
  }

  private async save(ref: string, base: string): Promise<Snapshot & { commit: string; shelved: string[] }> {
    const { workTree } = this.worktree;
    const skipped = await despiteObstacles(workTree, () => notTheJobs(this.record, workTree));
    const snapshot = await this.worktree.snapshot(base, skipped, ref);
    const ignored = [...snapshot.ignored, ...(await this.unrecordedEdits(snapshot))];
    const commit = await this.keep(ref, base, snapshot.tree, ignored);
    const shelved = await this.saveShelved(ref, base);
    const changed = snapshot.files.map((file) => file.path);
    // `clean` spares what set-up made, so only the snapshot's index can take a job's files out of it.
    if (this.kept.some((made) => changed.some((file) => file.startsWith(made))))
      this.worktree.index.unwatchFiles();
    const steps = this.steps.map((step) =>
      changed.some(scopeMatcher(step.watches)) ? { ...step, fingerprint: undefined } : step,
    );
    await this.rememberInBackground({ unsaved: undefined, steps });
    return { ...snapshot, ignored, commit, shelved };
  }

  private async saveShelved(ref: string, base: string): Promise<string[]> {
    const { privateGit } = this.worktree;
    // After a crash, the objects that it borrows may have moved with the repository.
    if (this.root === undefined) await privateGit.configure(base);
    if (!(await privateGit.mayHoldWork())) return [];
    return saveShelved(privateGit, this.repo, ref);
  }
}
