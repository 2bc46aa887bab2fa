import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { hasCode } from '../../base/errors';
import { listFolder, readOwnJson, toJson, writeAtomically } from '../../base/files';
import type { Scope } from '../../base/glob';
import { withLock } from '../../base/lock';
import { removeFolder } from '../worktree/leftovers';
import { linkedWorktrees } from './linked-worktrees';
import type { Repository } from '../repository';

/* A slot is a numbered folder of a pool: one worktree, its private git, and what is known of them. */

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
  /** Set-up ran on one job's files only to undo that job's edits, so no other job may have what it made. */
  forOneJob?: boolean;
}

/** What a slot remembers between leases, and across a crash. */
export interface SlotRecord {
  version: 1 | 2;
  /** The repository's id. Another may since have taken its path, and so its pool. */
  owner?: string;
  /** In version 1, where the worktree was linked to the user's repository. */
  gitDir?: string;
  steps?: SetupRecord[];
  /** The files copied for .worktreeinclude, which no snapshot may hold. */
  included?: string[];
  /** The stamp that each had once it was copied. */
  includedStamps?: string[];
  /** An agent is at work, or was: its files must reach this ref before any reset. */
  unsaved?: { ref: string; base: string };
}

/** Kept in git's folder, so that a repository finds its worktrees after it was renamed. */
interface PoolList {
  version: 1;
  id: string;
  /** Each with the path that the repository had when it used the pool. */
  pools: { folder: string; commonDir: string }[];
}

export const LEASE = 'lease';
export const workTreeIn = (slot: string): string => path.join(slot, 'work');
export const recordIn = (slot: string): string => path.join(slot, 'slot.json');
export const slotRecord = (slot: string) => readOwnJson(recordIn(slot)) as SlotRecord | undefined;

const listIn = (commonDir: string) => path.join(commonDir, 'shardyard-pools.json');
const poolList = (commonDir: string) => readOwnJson(listIn(commonDir)) as PoolList | undefined;

/** Notes that the repository uses this pool, and gives the repository's id. */
export async function enrol({ commonDir }: Repository, folder: string): Promise<string> {
  const has = (list: PoolList) => list.pools.some((it) => it.folder === folder && it.commonDir === commonDir);
  const known = poolList(commonDir);
  if (known && has(known)) return known.id;
  return withLock(path.join(commonDir, 'shardyard-pools-lock'), () => {
    const list = poolList(commonDir) ?? { version: 1, id: randomUUID(), pools: [] };
    if (!has(list)) list.pools.push({ folder, commonDir });
    writeAtomically(listIn(commonDir), toJson(list), { fsync: true });
    return Promise.resolve(list.id);
  });
}

/** The slots of version 1, which git knows as worktrees of the repository. */
function linkedSlots(repo: Repository): { slot: string; gitDir: string }[] {
  return linkedWorktrees(repo).flatMap(({ folder, gitDir }) =>
    /[/\\]worktrees[/\\][0-9a-f]{12}[/\\]\d+[/\\]work$/.test(folder)
      ? { slot: path.dirname(folder), gitDir }
      : [],
  );
}

export function isOwnSlot(repo: Repository, slot: string, { version, owner }: SlotRecord): boolean {
  if (version === 1) return linkedSlots(repo).some((it) => it.slot === slot);
  return owner === poolList(repo.commonDir)?.id;
}

/** The slots of `pool`, and those that the repository had under another path or in another state folder. */
export function slotsOf(repo: Repository, pool: string): string[] {
  const list = poolList(repo.commonDir);
  // A copy of a repository has the original's list, while the original is still where that says.
  const earlier = (list?.pools ?? [])
    .filter(({ commonDir }) => commonDir === repo.commonDir || poolList(commonDir)?.id !== list?.id)
    .map((it) => it.folder);
  const slots = [pool, ...earlier].flatMap((folder) =>
    listFolder(folder)
      .filter((name) => /^\d+$/.test(name))
      .map((name) => path.join(folder, name)),
  );
  return [...new Set([...slots, ...linkedSlots(repo).map((it) => it.slot)])].filter((slot) => {
    const record = slotRecord(slot);
    return !record || isOwnSlot(repo, slot, record) || (path.dirname(slot) === pool && !record.unsaved);
  });
}

/** Takes a slot of version 1 off the user's `git worktree list`, with its files and what set-up made intact. */
export async function upgradeSlot(repo: Repository, slot: string, record: SlotRecord, owner: string) {
  const upgraded: SlotRecord = { ...record, version: 2, owner, gitDir: undefined };
  const linked = linkedSlots(repo).find((it) => it.slot === slot);
  const modules = path.join(slot, 'git', 'modules');
  mkdirSync(path.dirname(modules), { recursive: true, mode: 0o700 });
  if (linked && !existsSync(modules)) {
    try {
      renameSync(path.join(linked.gitDir, 'modules'), modules);
    } catch (error) {
      // Across disks, set-up clones its submodules again.
      if (!hasCode(error, 'ENOENT'))
        upgraded.steps = upgraded.steps?.map((it) => ({ ...it, fingerprint: undefined }));
    }
  }
  writeAtomically(recordIn(slot), toJson(upgraded));
  await unlinkSlot(repo, slot);
  return upgraded;
}

async function unlinkSlot(repo: Repository, slot: string): Promise<void> {
  for (const it of linkedSlots(repo)) if (it.slot === slot) await removeFolder(it.gitDir);
}

/** The record goes first, so that nobody trusts what a kill leaves of the rest. The lock stays, as others look at it. */
export async function emptySlot(repo: Repository, slot: string): Promise<void> {
  await removeFolder(recordIn(slot));
  await unlinkSlot(repo, slot);
  for (const name of listFolder(slot)) if (name !== LEASE) await removeFolder(path.join(slot, name));
}
