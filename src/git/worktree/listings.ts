import { lstatSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { asText, namesKey, type Layout } from '../trees';

/* What a worktree's folders hold beside the tracked files, without the cost of asking git to search them all. */

export const OWNER_ALL = 0o700;

/** By worktree and folder: the inode and change time that it had when it held just these names. */
const matched = new Map<string, Map<string, { stamp: string; names: string }>>();

/**
 * The untracked entries of the tracked folders, a folder's with a slash. Undefined when a tracked folder is gone or
 * unreadable.
 */
export function looseEntries(workTree: string, { folders }: Layout): string[] | undefined {
  const known = matched.get(workTree) ?? new Map<string, { stamp: string; names: string }>();
  matched.set(workTree, known);
  // A folder that changed as late as this could change again within one tick of the disk's clock. On a disk that
  // keeps no times for folders, this one is the oldest, and so nothing is remembered.
  const lately = lstatSync(path.dirname(workTree)).ctimeMs;
  const loose: string[] = [];
  for (const { path: name, names } of folders) {
    const folder = name ? `${workTree}/${name}` : workTree;
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || (stats.mode & OWNER_ALL) !== OWNER_ALL) return undefined;
    // No program can add or remove an entry and leave the folder's change time as it was.
    const stamp = `${stats.ino} ${stats.ctimeMs}`;
    const before = known.get(name);
    if (before?.stamp === stamp && before.names === names) continue;
    const found = readdirSync(folder, { withFileTypes: true, encoding: 'latin1' })
      .filter((entry) => name || entry.name !== '.git')
      .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
    if (namesKey(found) === names) {
      if (stats.ctimeMs < lately) known.set(name, { stamp, names });
      continue;
    }
    const tracked = new Set(names.split('\0'));
    for (const it of found) if (!tracked.has(it)) loose.push(path.posix.join(name, asText(it)));
  }
  return loose;
}
