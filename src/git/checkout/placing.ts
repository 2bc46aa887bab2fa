import {
  copyFileSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { hasCode } from '../../base/errors';
import { readBlobs, type RawChange } from '../objects';
import { entryAt, filesAt, fileStamp, isSubmodule, rawFile, rawNames } from './on-disk';
import { runGit } from '../plumbing';
import type { Repository } from '../repository';
import { ancestors } from '../trees';

export interface StampedChange extends RawChange {
  /** Of the user's file, when it was found to hold no edit. */
  stamp: string;
}

/**
 * Renames the files that wait in `ready` into the checkout, and removes those that go. It can be stopped anywhere
 * and repeated. A file that was edited meanwhile gets both changes; those that cannot are left alone, and returned.
 */
export async function placeFiles(
  repo: Repository,
  ready: string,
  changes: StampedChange[],
): Promise<string[]> {
  const root = repo.workTree;
  const isEdited = ({ rawPath, stamp }: StampedChange) => ![stamp, ''].includes(fileStamp(root, rawPath));
  const left: string[] = [];
  const edited: StampedChange[] = [];
  for (const change of changes.filter((it) => !it.after || isSubmodule(it.after))) {
    const { rawPath, after } = change;
    if (isEdited(change)) left.push(rawPath);
    else if (fileStamp(root, rawPath)) unlinkSync(rawFile(root, rawPath));
    if (!after) removeIfEmpty(root, [...ancestors(rawPath), rawPath].reverse());
  }
  for (const change of changes.filter((it) => it.after)) {
    const { rawPath, after } = change;
    if (!isSubmodule(after) && !entryAt(ready, rawPath)) continue;
    const folders = [...ancestors(rawPath), ...(isSubmodule(after) ? [rawPath] : [])];
    if (folders.some((it) => fileStamp(root, it))) left.push(rawPath);
    else if (isEdited(change)) edited.push(change);
    else {
      mkdirSync(rawFile(root, folders.at(-1) ?? '.'), { recursive: true });
      if (isSubmodule(after)) continue;
      if (!entryAt(root, rawPath)?.isDirectory() || removeEmptyTree(root, rawPath))
        moveIn(ready, root, rawPath);
      else left.push(rawPath);
    }
  }
  for (const change of edited) if (!(await mergeIn(repo, ready, change))) left.push(change.rawPath);
  return left;
}

function removeIfEmpty(root: string, folders: string[]): void {
  for (const folder of folders)
    if (entryAt(root, folder)?.isDirectory() && rawNames(root, folder).length === 0)
      rmdirSync(rawFile(root, folder));
}

function removeEmptyTree(root: string, folder: string): boolean {
  if (filesAt(root, folder).length > 0) return false;
  for (const inner of rawNames(root, folder)) removeEmptyTree(root, inner);
  rmdirSync(rawFile(root, folder));
  return true;
}

function moveIn(ready: string, root: string, rawPath: string): void {
  const [from, to] = [rawFile(ready, rawPath), rawFile(root, rawPath)];
  try {
    renameSync(from, to);
  } catch (error) {
    // Git's folder can lie on another disk than the checkout.
    if (!hasCode(error, 'EXDEV')) throw error;
    const draft = rawFile(root, `${rawPath}.shardyard-draft`);
    rmSync(draft, { force: true });
    if (entryAt(ready, rawPath)?.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), draft);
    else copyFileSync(from, draft);
    renameSync(draft, to);
    unlinkSync(from);
  }
}

async function mergeIn(repo: Repository, ready: string, { rawPath, before }: RawChange): Promise<boolean> {
  if (![ready, repo.workTree].every((root) => entryAt(root, rawPath)?.isFile())) return false;
  const [ours, base, theirs] = [`${ready}.ours`, `${ready}.base`, `${ready}.theirs`];
  copyFileSync(rawFile(repo.workTree, rawPath), ours);
  copyFileSync(rawFile(ready, rawPath), theirs);
  writeFileSync(base, (await readBlobs(repo, before ? [before.oid] : []))[0] ?? '');
  // merge-file fails on a conflict, and on a file that is not text.
  const merged = await runGit(repo, ['merge-file', '-p', ours, base, theirs]).catch(() => undefined);
  if (!merged) return false;
  writeFileSync(rawFile(ready, rawPath), merged.stdout);
  moveIn(ready, repo.workTree, rawPath);
  return true;
}
