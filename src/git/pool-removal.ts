import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { listFolder } from '../base/files';
import { lockHolder, tryLock, withLock } from '../base/lock';
import { recordIn, slotRecord, workTreeIn } from './lease';
import { runGit } from './plumbing';
import { WorktreePool } from './pool';
import type { Repository } from './repository';

const LEASE = 'lease';

/** The pool's slots that nobody is using. */
export function idleSlots(repo: Repository): string[] {
  const pool = WorktreePool.folderFor(repo);
  return listFolder(pool)
    .map((name) => path.join(pool, name))
    .filter((slot) => existsSync(recordIn(slot)) && lockHolder(path.join(slot, LEASE)) === undefined);
}

/** Gives the slots that were removed. One that has been taken since, or whose work could not be saved, stays. */
export async function removeSlots(repo: Repository, slots: readonly string[]): Promise<string[]> {
  const pool = new WorktreePool(repo);
  await pool.rescue();
  const removed: string[] = [];
  for (const slot of slots) {
    const lock = tryLock(path.join(slot, LEASE));
    if (!lock) continue;
    try {
      if (slotRecord(slot)?.unsaved) continue;
      // The lock's folder stays, as another process may be looking at it.
      for (const name of listFolder(slot).filter((it) => it !== LEASE))
        await rm(path.join(slot, name), { recursive: true });
      // Unlike `prune`, this leaves the user's own worktrees alone. It fails if git has already forgotten this one.
      const forget = ['worktree', 'remove', '--force', '--force', workTreeIn(slot)];
      await withLock(path.join(pool.folder, 'adding'), () => runGit(repo, forget, { accept: [128] }));
      removed.push(slot);
    } finally {
      lock.release();
    }
  }
  return removed;
}
