import envPaths from 'env-paths';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { destination, listFolder, pathWithin, toJson, unlessMissing, writeAtomically } from '../base/files';
import { tryLock, withLock } from '../base/lock';
import { Lease, recordIn, slotRecord, workTreeIn, type SlotRecord } from './lease';
import { runGit } from './plumbing';
import type { Repository } from './repository';
import { gitDirOf } from './submodules';

export function poolHome(): string {
  return path.resolve(process.env.SHARDYARD_HOME || envPaths('shardyard', { suffix: '' }).data);
}

/** Worktrees are reused, because a reset costs a tenth of a new checkout. All runs of a repository share them. */
export class WorktreePool {
  readonly folder: string;
  /** Slots whose leftovers could not be saved stay untouched. */
  private readonly unusable = new Set<string>();
  /** Deleting the pool's folder frees the locks, while the jobs that held them may still write to those paths. */
  private readonly lent = new Map<string, Lease>();
  private readonly spares: { commit: string; lease: Promise<Lease | undefined> }[] = [];

  constructor(private readonly repo: Repository) {
    this.folder = WorktreePool.folderFor(repo);
  }

  /** Throws a SetupError when that is inside the repository, where agents' tools would find the user's files. */
  static folderFor(repo: Repository): string {
    const home = destination(poolHome());
    if (pathWithin(repo.workTree, home) !== undefined) {
      throw new SetupError(
        `Worktrees would be inside the repository, at ${home}. Set SHARDYARD_HOME to a folder outside it.`,
      );
    }
    const name = createHash('sha256').update(repo.commonDir).digest('hex').slice(0, 12);
    return path.join(home, 'worktrees', name);
  }

  /** Starts checkouts of `commit` for leases that are about to be asked for. Those leases meet any failure again. */
  prepare(commit: string, count: number): void {
    for (let n = 0; n < count; n++)
      this.spares.push({ commit, lease: this.checkOut(commit).catch(() => undefined) });
  }

  async releaseSpares(): Promise<void> {
    for (const { lease } of this.spares.splice(0)) (await lease)?.release();
  }

  /** A clean checkout of `commit`, with what set-up made there still in place. */
  async lease(commit: string): Promise<Lease> {
    const spare = this.spares.shift();
    const ready = spare && (await spare.lease);
    if (ready && spare.commit === commit && !ready.isLost) return ready;
    ready?.release();
    return this.checkOut(commit);
  }

  private async checkOut(commit: string): Promise<Lease> {
    for (let number = 1; ; number++) {
      const slot = path.join(this.folder, String(number));
      if (this.unusable.has(slot) || this.lent.get(slot)?.isLost) continue;
      const lock = tryLock(path.join(slot, 'lease'));
      if (!lock) continue;
      let made: SlotRecord | undefined;
      try {
        const record = this.readRecord(slot) ?? (made = await this.create(slot, commit));
        const lease = new Lease(this.repo, slot, record, lock);
        if (await this.secure(slot, lease)) {
          // Whatever still runs at a new worktree's path was started in a deleted one.
          if (made) lease.worktree.stopProcesses();
          await lease.begin(commit, poolHome());
          this.lent.set(slot, lease);
          return lease;
        }
      } catch (error) {
        // A first checkout that failed would stay in the user's `git worktree list`.
        if (made) await this.discard(slot, made);
        lock.release();
        throw error;
      }
      lock.release();
    }
  }

  /** Stops the agents, reviewers and commands that killed runners left behind, and saves the agents' work. */
  async rescue(): Promise<void> {
    for (const slot of listFolder(this.folder).map((name) => path.join(this.folder, name))) {
      const lock = this.readRecord(slot) && tryLock(path.join(slot, 'lease'));
      if (!lock) continue;
      const record = this.readRecord(slot);
      if (record) await this.secure(slot, new Lease(this.repo, slot, record, lock));
      lock.release();
    }
  }

  private async secure(slot: string, lease: Lease): Promise<boolean> {
    await lease.saveLeftovers().catch(() => this.unusable.add(slot));
    return !this.unusable.has(slot);
  }

  /** Undefined unless git still knows the worktree: it may have been pruned, or the repository cloned anew. */
  private readRecord(slot: string): SlotRecord | undefined {
    const record = slotRecord(slot);
    if (!record) return undefined;
    const known = unlessMissing(() => {
      const backLink = readFileSync(path.join(record.gitDir, 'gitdir'), 'utf8').trim();
      return (
        realpathSync.native(path.resolve(record.gitDir, backLink, '../..')) === realpathSync.native(slot)
      );
    });
    return known ? record : undefined;
  }

  private discard(slot: string, { gitDir }: SlotRecord): Promise<void> {
    return withLock(path.join(this.folder, 'adding'), async () => {
      for (const part of [recordIn(slot), gitDir, workTreeIn(slot)])
        await rm(part, { recursive: true, force: true });
    });
  }

  private async create(slot: string, commit: string): Promise<SlotRecord> {
    const workTree = workTreeIn(slot);
    for (const stale of [workTree, 'index', 'index-untouched', 'inventory.json', 'modules'])
      rmSync(path.resolve(slot, stale), { recursive: true, force: true });
    mkdirSync(workTree, { recursive: true });
    // Concurrent `worktree add` calls read each other's half-written folders. The slow checkout comes later.
    // The second --force is for the lock that a killed `worktree add` leaves.
    await withLock(path.join(this.folder, 'adding'), () =>
      runGit(this.repo, [
        'worktree',
        'add',
        '--force',
        '--force',
        '--detach',
        '--no-checkout',
        workTree,
        commit,
      ]),
    );
    const record: SlotRecord = { version: 1, gitDir: gitDirOf(workTree) };
    writeAtomically(recordIn(slot), toJson(record));
    return record;
  }
}
