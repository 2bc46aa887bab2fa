import { chmodSync, lstatSync, readdirSync, rmSync, type Dirent } from 'node:fs';
import path from 'node:path';
import { namesKey, type Layout } from './layout';
import { asText } from './trees';

/* What an agent can leave in a worktree that git neither records nor cleans. */

const OWNER_ALL = 0o700;
const OWNER_READ_WRITE = 0o600;

/** A pipe or a socket, such as a dev server leaves. */
const isSpecial = (entry: Dirent) => !entry.isFile() && !entry.isDirectory() && !entry.isSymbolicLink();

function permit(file: string, bits: number): void {
  const { mode } = lstatSync(file);
  if ((mode & bits) !== bits) chmodSync(file, mode | bits);
}

/** Whether each folder holds what git tracks there and nothing else, apart from the paths in `keep`. */
export function holdsOnly(workTree: string, { folders }: Layout, keep: readonly string[]): boolean {
  const spared = new Set(['.git', ...keep]);
  const sparing = new Set([...spared].map((it) => path.posix.dirname(it)));
  const isSpared = (file: string) => {
    if (!spared.has(file) && !spared.has(`${file}/`)) return false;
    return spared.has(lstatSync(path.join(workTree, file)).isDirectory() ? `${file}/` : file);
  };
  return folders.every(({ path: name, names }) => {
    const folder = `${workTree}/${name}`;
    const stats = lstatSync(name ? folder : workTree, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || (stats.mode & OWNER_ALL) !== OWNER_ALL) return false;
    let found = readdirSync(folder, 'latin1');
    if (sparing.has(name || '.')) found = found.filter((it) => !isSpared(path.posix.join(name, asText(it))));
    return namesKey(found) === names;
  });
}

/** The files that are new to these folders. Undefined when a folder is new, gone or unreadable, or a name is odd. */
export function looseFiles(workTree: string, { folders }: Layout): string[] | undefined {
  const loose: string[] = [];
  for (const { path: name, names, inner } of folders) {
    const folder = path.join(workTree, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || (stats.mode & OWNER_ALL) !== OWNER_ALL) return undefined;
    const entries = readdirSync(folder, { withFileTypes: true, encoding: 'latin1' }).filter(
      (entry) => name || entry.name !== '.git',
    );
    if (entries.filter((entry) => entry.isDirectory()).length !== inner) return undefined;
    const found = entries.map((entry) => entry.name);
    if (namesKey(found) === names) continue;
    const tracked = new Set(names.split('/'));
    for (const it of found) if (!tracked.has(it)) loose.push(path.posix.join(name, asText(it)));
  }
  return loose.some(isUnrecordable) ? undefined : loose;
}

/** Clears these tracked folders. A .git in one would capture the next agent's git commands. */
export function sweepFolders(workTree: string, folders: readonly string[]): void {
  for (const name of folders) {
    const folder = path.join(workTree, name);
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    permit(folder, OWNER_ALL);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (isSpecial(entry) || (name && entry.name === '.git'))
        rmSync(path.join(folder, entry.name), { recursive: true, force: true });
    }
  }
}

/** Git fails on a read-only folder, an unreadable file or a pipe in a file's place. Only then is every file looked at. */
export async function despiteObstacles<T>(workTree: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch {
    removeObstacles(workTree);
    return action();
  }
}

function removeObstacles(folder: string): void {
  permit(folder, OWNER_ALL);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (!lstatSync(file, { throwIfNoEntry: false })) continue;
    if (entry.isDirectory()) removeObstacles(file);
    else if (isSpecial(entry)) rmSync(file);
    // Packages are often hard links into a store that other projects share.
    else if (entry.isFile() && lstatSync(file).nlink === 1) permit(file, OWNER_READ_WRITE);
  }
}

/** Git refuses to record a path with a part that some file system would take for .git. */
export const isUnrecordable = (file: string): boolean => /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i.test(file);
