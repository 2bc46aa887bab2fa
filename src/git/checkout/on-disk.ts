import { accessSync, constants, lstatSync, readdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors';
import { cannotWrite, unlessMissing } from '../../base/files';
import { listSome } from '../../base/text';
import type { RawChange } from '../objects';
import { runGit, type GitOptions, type GitPlace } from '../plumbing';
import type { Repository } from '../repository';
import { ancestors, asText, GITLINK, type Entry } from '../trees';

/* What the user's checkout holds where a change is to go. Paths are Latin-1, which keeps a name that is not UTF-8. */

export const isSubmodule = (entry?: Entry): boolean => entry?.mode === GITLINK;

export const rawFile = (root: string, rawPath: string): Buffer =>
  Buffer.concat([Buffer.from(root + path.sep), Buffer.from(rawPath, 'latin1')]);

export const rawInput = (lines: string[]): Buffer =>
  Buffer.from(lines.map((it) => `${it}\0`).join(''), 'latin1');

export async function rawFields(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return (await runGit(place, args, options)).stdout.toString('latin1').split('\0').slice(0, -1);
}

/** Each entry is two letters of status, a space and a path. */
export const rawStatus = (repo: Repository): Promise<string[]> =>
  rawFields(repo, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);

export const rawNames = (root: string, rawPath: string): string[] =>
  readdirSync(rawFile(root, rawPath), 'latin1').map((name) => `${rawPath}/${name}`);

/** Undefined also for a path that only a link leads to. */
export function entryAt(root: string, rawPath: string): Stats | undefined {
  const look = (it: string) => unlessMissing(() => lstatSync(rawFile(root, it)));
  return ancestors(rawPath).every((it) => look(it)?.isDirectory()) ? look(rawPath) : undefined;
}

/** Differs once the file has been written to. Empty when there is no file. */
export function fileStamp(root: string, rawPath: string): string {
  const stats = entryAt(root, rawPath);
  return stats && !stats.isDirectory() ? `${stats.mtimeMs} ${stats.size}` : '';
}

/** The files at or below a path. */
export function filesAt(root: string, rawPath: string): string[] {
  const stats = entryAt(root, rawPath);
  if (!stats?.isDirectory()) return stats ? [rawPath] : [];
  return rawNames(root, rawPath).flatMap((it) => filesAt(root, it));
}

/** The changes to files that a sparse checkout does not leave out. */
export async function withinCheckout(repo: Repository, changes: RawChange[]): Promise<RawChange[]> {
  const listed = await rawFields(repo, ['ls-files', '-t', '-z']);
  const sparse = new Set(listed.filter((it) => it.startsWith('S')).map((it) => it.slice(2)));
  return changes.filter(({ rawPath }) => !sparse.has(rawPath) || entryAt(repo.workTree, rawPath));
}

/** Compares content through a fresh index, since the user's own may be told to assume that a file is unchanged. */
export async function editedFiles(repo: Repository, changes: RawChange[], index: string): Promise<string[]> {
  const entries = changes.flatMap(({ rawPath, before }) =>
    before && !isSubmodule(before) ? `${before.mode} ${before.oid}\t${rawPath}` : [],
  );
  if (entries.length === 0) return [];
  const env = { GIT_INDEX_FILE: index };
  const update = ['-c', 'core.ignoreStat=false', '-c', 'core.sparseCheckout=false', 'update-index'];
  await runGit(repo, [...update, '-z', '--index-info'], { env, input: rawInput(entries) });
  await runGit(repo, [...update, '-q', '--refresh'], { env });
  return rawFields(repo, ['diff-files', '--name-only', '-z'], { env });
}

export async function stagedFiles(repo: Repository, head: string, changes: RawChange[]): Promise<string[]> {
  const changed = new Set(changes.map((it) => it.rawPath));
  const folders = new Set(changes.flatMap((it) => ancestors(it.rawPath)));
  const staged = await rawFields(repo, ['diff-index', '--cached', '--name-only', '-z', head]);
  return staged.filter(
    (file) => folders.has(file) || [file, ...ancestors(file)].some((it) => changed.has(it)),
  );
}

/** Untracked and ignored files that stand where a new file, or its folder, is to be. */
export function filesInTheWay({ workTree }: Repository, changes: RawChange[]): string[] {
  const removed = new Set(changes.filter((it) => !it.after).map((it) => it.rawPath));
  // Where letter case does not count, a file that is renamed to another case is found under both names.
  const spellings = new Map([...removed].map((it) => [it.toLowerCase(), it]));
  const goes = (file: string) => {
    const twin = spellings.get(file.toLowerCase());
    return removed.has(file) || (!!twin && entryAt(workTree, twin)?.ino === entryAt(workTree, file)?.ino);
  };
  return changes
    .filter(({ before, after }) => after && (!before || isSubmodule(before)))
    .flatMap(({ rawPath, after }) => {
      const folders = [...ancestors(rawPath), ...(isSubmodule(after) ? [rawPath] : [])];
      const own = isSubmodule(after) ? [] : filesAt(workTree, rawPath);
      return [...folders.filter((it) => fileStamp(workTree, it)), ...own];
    })
    .filter((file) => !goes(file));
}

export function refuseEdits({ workTree }: Repository, rawPaths: string[]): void {
  if (rawPaths.length === 0) return;
  const names = [...new Set(rawPaths)].sort().map(asText);
  throw new Refusal(
    `The run changes files that you have uncommitted edits to in ${workTree}: ${listSome(names, 50)}. ` +
      'Nothing was changed. Commit or stash those edits, or move the files away, then apply again.',
  );
}

export function requireWritable({ workTree }: Repository, changes: RawChange[]): void {
  const nearest = ({ rawPath }: RawChange) =>
    ancestors(rawPath).findLast((it) => entryAt(workTree, it)?.isDirectory()) ?? '.';
  for (const folder of new Set(changes.map(nearest))) {
    try {
      accessSync(rawFile(workTree, folder), constants.W_OK);
    } catch (error) {
      throw cannotWrite(path.join(workTree, asText(folder)), error);
    }
  }
}
