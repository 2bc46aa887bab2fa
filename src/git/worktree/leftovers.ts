import { chmodSync, lstatSync, readdirSync, rmSync, type Dirent } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { OWNER_ALL } from './listings';

/* What an agent can leave in a worktree that git neither records nor cleans. */

const OWNER_READ_WRITE = 0o600;

/** A pipe or a socket, such as a dev server leaves. */
const isSpecial = (entry: Dirent) => !entry.isFile() && !entry.isDirectory() && !entry.isSymbolicLink();

function permit(file: string, bits: number): void {
  const { mode } = lstatSync(file);
  if ((mode & bits) !== bits) chmodSync(file, mode | bits);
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
export async function despiteObstacles<T>(workTree: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (!lstatSync(workTree, { throwIfNoEntry: false })?.isDirectory()) throw error;
    removeObstacles(workTree);
    return action();
  }
}

/** Removes a file, or a folder with all that it holds, read-only or not. */
export const removeFolder = (folder: string): Promise<void> =>
  despiteObstacles(folder, () => rm(folder, { recursive: true, force: true }));

/** Git passes over a folder that it cannot read with no more than a warning. */
export function openFolders(folder: string, { deep = false } = {}): void {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  permit(folder, OWNER_ALL);
  for (const entry of deep ? readdirSync(folder, { withFileTypes: true }) : [])
    if (entry.isDirectory()) openFolders(path.join(folder, entry.name), { deep });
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
