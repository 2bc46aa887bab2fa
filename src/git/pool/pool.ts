import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import pLimit from 'p-limit';
import { SetupError } from '../../base/errors';
import { destination, pathWithin, toJson, writeAtomically } from '../../base/files';
import { tryLock, type Lock } from '../../base/lock';
import { poolHome } from './home';
import { Lease } from './lease';
import type { Repository } from '../repository';
import {
  emptySlot,
  enrol,
  isOwnSlot,
  LEASE,
  recordIn,
  slotRecord,
  slotsOf,
  upgradeSlot,
  type SlotRecord,
} from './slots';

export { poolHome };

/** All at once they would end no sooner, and the first agent would wait as long as the last. */
const firstCheckouts = pLimit(availableParallelism());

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

  /** Takes back a lease whose files are as they were checked out, and saves the next one a reset. */
  keepAsSpare(lease: Lease): void {
    this.spares.unshift({ commit: lease.worktree.head, lease: Promise.resolve(lease) });
  }

  async releaseSpares(): Promise<void> {
    for (const { lease } of this.spares.splice(0)) (await lease)?.release();
  }

  /** A clean checkout of `commit`, with what set-up made there still in place. It is at `prefer` if that is free. */
  async lease(commit: string, prefer?: string): Promise<Lease> {
    if (prefer && path.dirname(path.dirname(prefer)) === this.folder) {
      await this.releaseSpares();
      return this.checkOut(commit, path.dirname(prefer));
    }
    const spare = this.spares.shift();
    const ready = spare && (await spare.lease);
    if (ready && spare.commit === commit && !ready.isLost) return ready;
    ready?.release();
    return this.checkOut(commit);
  }

  private async checkOut(commit: string, first?: string): Promise<Lease> {
    for (let number = first ? 0 : 1; ; number++) {
      const slot = number === 0 && first ? first : path.join(this.folder, String(number));
      if (this.unusable.has(slot) || this.lent.get(slot)?.isLost) continue;
      const lock = tryLock(path.join(slot, LEASE));
      if (!lock) continue;
      try {
        const old = await this.reopen(slot, lock);
        const lease = await (old
          ? this.lend(slot, old, commit)
          : firstCheckouts(async () => this.lend(slot, await this.create(slot, lock), commit)));
        if (lease) return lease;
      } catch (error) {
        lock.release();
        throw error;
      }
      lock.release();
    }
  }

  private async lend(slot: string, lease: Lease | undefined, commit: string): Promise<Lease | undefined> {
    if (!lease || !(await this.secure(slot, lease))) return undefined;
    await lease.begin(commit, poolHome());
    this.lent.set(slot, lease);
    return lease;
  }

  /** Stops the agents, reviewers and commands that killed runners left behind, and saves the agents' work. */
  async rescue(): Promise<void> {
    for (const slot of slotsOf(this.repo, this.folder)) {
      const lock = slotRecord(slot) && tryLock(path.join(slot, LEASE));
      if (!lock) continue;
      try {
        const lease = await this.reopen(slot, lock);
        if (lease) await this.secure(slot, lease);
      } finally {
        lock.release();
      }
    }
  }

  private async secure(slot: string, lease: Lease): Promise<boolean> {
    await lease.saveLeftovers().catch(() => this.unusable.add(slot));
    return !this.unusable.has(slot);
  }

  /** Undefined when the slot holds no worktree of this repository. */
  private async reopen(slot: string, lock: Lock): Promise<Lease | undefined> {
    let record = slotRecord(slot);
    if (!record || !isOwnSlot(this.repo, slot, record)) return undefined;
    if (record.version === 1)
      record = await upgradeSlot(this.repo, slot, record, await enrol(this.repo, path.dirname(slot)));
    return new Lease(this.repo, slot, record, lock);
  }

  /** Undefined when the slot has the only copy of a job's work, from a repository that once had this path. */
  private async create(slot: string, lock: Lock): Promise<Lease | undefined> {
    if (slotRecord(slot)?.unsaved) return undefined;
    const record: SlotRecord = { version: 2, owner: await enrol(this.repo, this.folder) };
    const lease = new Lease(this.repo, slot, record, lock);
    // Whatever still runs at a new worktree's path was started in a deleted one.
    lease.worktree.stopProcesses();
    await emptySlot(this.repo, slot);
    writeAtomically(recordIn(slot), toJson(record));
    return lease;
  }
}
