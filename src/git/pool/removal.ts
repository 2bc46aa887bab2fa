import { existsSync } from 'node:fs';
import path from 'node:path';
import { listFolder } from '../../base/files';
import { lockHolder, tryLock } from '../../base/lock';
import { WorktreePool } from './pool';
import type { Repository } from '../repository';
import { emptySlot, LEASE, slotRecord, slotsOf } from './slots';

/** The repository's slots that nobody is using, with those that a killed `clean` left half removed. */
export function idleSlots(repo: Repository): string[] {
  const isEmptied = (slot: string) => existsSync(slot) && listFolder(slot).every((name) => name === LEASE);
  return slotsOf(repo, WorktreePool.folderFor(repo)).filter(
    (slot) => !isEmptied(slot) && lockHolder(path.join(slot, LEASE)) === undefined,
  );
}

/** Gives the slots that were removed. One that has been taken since, or whose work could not be saved, stays. */
export async function removeSlots(repo: Repository, slots: readonly string[]): Promise<string[]> {
  await new WorktreePool(repo).rescue();
  const removed: string[] = [];
  for (const slot of slots) {
    const lock = tryLock(path.join(slot, LEASE));
    if (!lock) continue;
    try {
      if (slotRecord(slot)?.unsaved) continue;
      await emptySlot(repo, slot);
      removed.push(slot);
    } finally {
      lock.release();
    }
  }
  return removed;
}
