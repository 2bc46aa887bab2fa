import { lstatSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { LRUCache } from 'lru-cache';

/*
 * A snapshot and a reset each look at every tracked file. When the reset follows at once, and no program has run in
 * between, the snapshot's look serves both.
 */

/** All that differs from an index, whether git would call it a change or not. */
export interface Touched {
  tracked: string[];
  added: string[];
}

/** More would make a long command line, which git matches against every file. */
const MOST_NAMED = 100;
/** A worktree that has been idle for longer may have been edited by hand. */
const TRUSTED_MS = 5000;

const byWorktree = new LRUCache<string, { touched: Touched; index: string }>({ max: 256, ttl: TRUSTED_MS });

/** Git never writes into an index, but puts a new one in its place. */
export function identityOf(index: string): string | undefined {
  const stats = statSync(index, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.mtimeMs}`;
}

/** False for too many paths, or for one that is not UTF-8. */
export function canBeNamed({ tracked, added }: Touched): boolean {
  const paths = [...tracked, ...added];
  return paths.length <= MOST_NAMED && !paths.some((it) => it.includes('\uFFFD'));
}

export function rememberTouched(workTree: string, index: string, touched: Touched): void {
  byWorktree.set(workTree, { touched, index });
}

export function forgetTouched(workTree: string): void {
  byWorktree.delete(workTree);
}

/** What was remembered, unless another process has since used the worktree, and so replaced that index. */
export function takeTouched(workTree: string, index: string | undefined): Touched | undefined {
  const known = byWorktree.get(workTree);
  forgetTouched(workTree);
  return known?.index === index ? known?.touched : undefined;
}

/** Deletes the touched files, and says whether `checkOut`, which writes only what its commit changes, made up for that. */
export async function replaceTouched(
  workTree: string,
  { tracked, added }: Touched,
  checkOut: () => Promise<unknown>,
): Promise<boolean> {
  try {
    for (const file of [...tracked, ...added]) rmSync(path.join(workTree, file), { force: true });
    await checkOut();
    for (const file of tracked) lstatSync(path.join(workTree, file));
    return true;
  } catch {
    return false;
  }
}
