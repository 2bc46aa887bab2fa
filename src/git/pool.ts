import envPaths from 'env-paths';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { listFolder, pathWithin, stampOf, toJson, unlessMissing, writeAtomically } from '../base/files';
import { tryLock, withLock, type Lock } from '../base/lock';
import { commitTree } from './objects';
import { runGit } from './plumbing';
import { setRef } from './refs';
import type { Repository } from './repository';
import { Worktree, type Snapshot } from './worktree';

export interface SetupRecord {
  /** Of the command and the lockfiles that it ran with. */
  fingerprint: string;
  /** The untracked paths that it made, which resets keep. */
  made: string[];
  /** The same, named closely enough that a job's new file beside them still counts. Snapshots skip
   * each folder, and each file that still has this stamp. */
  skipped: [path: string, stamp: string][];
  finishedAt: number;
}

/** What a slot remembers between leases, and across a crash. */
interface SlotRecord {
  version: 1;
  gitDir: string;
  setup?: SetupRecord;
  /** An agent is at work, or was: its files must reach this ref before any reset. */
  unsaved?: { ref: string; base: string };
}

/** The sole use of one worktree, until released. */
export class Lease {
  readonly worktree: Worktree;

  constructor(
    private readonly folder: string,
    private record: SlotRecord,
    private readonly lock: Lock,
  ) {
    this.worktree = new Worktree(workTreeIn(folder), record.gitDir, folder);
  }

  get setup(): SetupRecord | undefined {
    return this.record.setup;
  }

  get kept(): string[] {
    return this.record.setup?.made ?? [];
  }

  remember(change: Partial<SlotRecord>): void {
    this.record = { ...this.record, ...change };
    writeAtomically(recordIn(this.folder), toJson(this.record));
  }

  /** Runs `work`, then saves the files to `ref` however it ended. After a crash, the next lease saves them. */
  async saving<T>(ref: string, base: string, work: () => Promise<T>) {
    this.remember({ unsaved: { ref, base } });
    const value = await work();
    return { value, ...(await this.save(ref, base)) };
  }

  async saveLeftovers(): Promise<void> {
    const { unsaved } = this.record;
    if (this.lock.abandoned) this.worktree.stopProcesses();
    if (unsaved && listFolder(this.worktree.workTree).length > 0) await this.save(unsaved.ref, unsaved.base);
    else if (unsaved) this.remember({ unsaved: undefined });
  }

  release(): void {
    this.lock.release();
  }

  private async save(ref: string, base: string): Promise<Snapshot & { commit: string }> {
    const untouched = (this.setup?.skipped ?? []).filter(
      ([file, stamp]) => file.endsWith('/') || stampOf(path.join(this.worktree.workTree, file)) === stamp,
    );
    const snapshot = await this.worktree.snapshot(
      base,
      untouched.map(([file]) => file),
    );
    const commit = await commitTree(this.worktree, snapshot.tree, [base], `Snapshot for ${ref}`);
    await setRef(this.worktree, ref, commit);
    this.remember({ unsaved: undefined });
    return { ...snapshot, commit };
  }
}

const workTreeIn = (slot: string) => path.join(slot, 'work');
const recordIn = (slot: string) => path.join(slot, 'slot.json');

export function poolHome(): string {
  return path.resolve(process.env.SHARDYARD_HOME || envPaths('shardyard', { suffix: '' }).data);
}

/** Worktrees are reused, because a reset costs a tenth of a new checkout. All runs of a repository share them. */
export class WorktreePool {
  readonly folder: string;
  /** Slots whose leftovers could not be saved stay untouched. */
  private readonly unusable = new Set<string>();

  constructor(private readonly repo: Repository) {
    this.folder = WorktreePool.folderFor(repo);
  }

  /** Throws a SetupError when that is inside the repository, where agents' tools would find the user's files. */
  static folderFor(repo: Repository): string {
    const home = poolHome();
    if (pathWithin(repo.workTree, home) !== undefined) {
      throw new SetupError(
        `Worktrees would be inside the repository, at ${home}. Set SHARDYARD_HOME to a folder outside it.`,
      );
    }
    const name = createHash('sha256').update(repo.commonDir).digest('hex').slice(0, 12);
    return path.join(unlessMissing(() => realpathSync(home)) ?? home, 'worktrees', name);
  }

  /** A clean checkout of `commit`, with what set-up made there still in place. */
  async lease(commit: string): Promise<Lease> {
    for (let number = 1; ; number++) {
      const slot = path.join(this.folder, String(number));
      const lock = this.unusable.has(slot) ? undefined : tryLock(path.join(slot, 'lease'));
      if (!lock) continue;
      try {
        const lease = new Lease(slot, this.readRecord(slot) ?? (await this.create(slot, commit)), lock);
        if (await this.secure(slot, lease)) {
          await lease.worktree.reset(commit, lease.kept);
          return lease;
        }
      } catch (error) {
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
      if (record) await this.secure(slot, new Lease(slot, record, lock));
      lock.release();
    }
  }

  private async secure(slot: string, lease: Lease): Promise<boolean> {
    await lease.saveLeftovers().catch(() => this.unusable.add(slot));
    return !this.unusable.has(slot);
  }

  /** Undefined unless git still knows the worktree: it may have been pruned, or the repository cloned anew. */
  private readRecord(slot: string): SlotRecord | undefined {
    const text = unlessMissing(() => readFileSync(recordIn(slot), 'utf8'));
    if (!text) return undefined;
    const record = JSON.parse(text) as SlotRecord;
    const known = unlessMissing(() => {
      const backLink = readFileSync(path.join(record.gitDir, 'gitdir'), 'utf8').trim();
      return realpathSync(path.resolve(record.gitDir, backLink, '../..')) === realpathSync(slot);
    });
    return known ? record : undefined;
  }

  private async create(slot: string, commit: string): Promise<SlotRecord> {
    const workTree = workTreeIn(slot);
    for (const stale of [workTree, path.join(slot, 'index')]) rmSync(stale, { recursive: true, force: true });
    mkdirSync(workTree, { recursive: true });
    // Concurrent `worktree add` calls read each other's half-written folders. The slow checkout comes later.
    await withLock(path.join(this.folder, 'adding'), () =>
      runGit(this.repo, ['worktree', 'add', '--force', '--detach', '--no-checkout', workTree, commit]),
    );
    const link = readFileSync(path.join(workTree, '.git'), 'utf8');
    const record: SlotRecord = {
      version: 1,
      gitDir: path.resolve(workTree, link.replace('gitdir:', '').trim()),
    };
    writeAtomically(recordIn(slot), toJson(record));
    return record;
  }
}
