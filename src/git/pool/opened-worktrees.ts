import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { destination, readOwnJson, removeIfEmpty, stampOf, toJson, writeAtomically } from '../../base/files';
import { checkoutTree } from '../checkout/working-change';
import { forgetInstalls } from '../isolation/environment';
import { changedFiles, type ChangedFile } from '../objects';
import { gitFields, gitLines } from '../plumbing';
import { headCommit, openRepository, type Repository } from '../repository';
import { removeLinked, userWorktrees, type LinkedWorktree } from './linked-worktrees';
import { poolHome, WorktreePool } from './pool';

/* Worktrees in which the user tries a run's work: opened/POOL/RUN/NAME/FOLDER. Tools get their own places beside FOLDER. */

/** Kept in the worktree's git folder, from the moment before the user first gets it. */
export interface OpenedRecord {
  version: 1;
  /** The commit that was last checked out there. */
  shown: string;
  /** The commit at which set-up last went well. */
  prepared?: string;
  port: number;
  /** What the first set-up changed, as `versionOf` names it. The rest is the user's. */
  bySetup: string[];
  /** The stamp of each ignored file that was copied there, and of each .env file that set-up made. */
  stamps: Record<string, string>;
}

const recordIn = (gitDir: string) => path.join(gitDir, 'shardyard-opened.json');

export const openedRecord = (gitDir: string) => readOwnJson(recordIn(gitDir)) as OpenedRecord | undefined;

export const wasHandedOver = (gitDir: string): boolean => existsSync(recordIn(gitDir));

export function saveOpenedRecord(gitDir: string, record: OpenedRecord): void {
  writeAtomically(recordIn(gitDir), toJson(record), { fsync: true });
}

export const openedParent = (repo: Repository, run: string): string =>
  path.join(destination(poolHome()), 'opened', path.basename(WorktreePool.folderFor(repo)), run);

export const openedWorktrees = (repo: Repository, run: string): LinkedWorktree[] =>
  userWorktrees(repo, 'opened', run, 2);

export const workspaceFileOf = (folder: string): string => `${folder}.code-workspace`;

export async function removeOpened(worktree: LinkedWorktree): Promise<void> {
  const { folder } = worktree;
  forgetInstalls({ workTree: folder });
  rmSync(workspaceFileOf(folder), { force: true });
  await removeLinked(worktree);
  if (removeIfEmpty(path.dirname(folder))) removeIfEmpty(path.resolve(folder, '../..'));
}

export const versionOf = ({ path, after }: ChangedFile): string => `${after?.mode} ${after?.oid} ${path}`;

export async function uncommittedIn(place: Repository): Promise<ChangedFile[]> {
  const head = await headCommit(place);
  return changedFiles(place, head, await checkoutTree(place, head));
}

export async function editsIn(place: Repository, { bySetup }: OpenedRecord): Promise<string[]> {
  const known = new Set(bySetup);
  return (await uncommittedIn(place)).filter((it) => !known.has(versionOf(it))).map((it) => it.path);
}

/** People write these by hand, unlike most of what git ignores. */
export async function ignoredSettingsIn(place: Repository): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  return (await gitFields(place, args)).filter((it) => /(^|\/)\.env[^/]*$/.test(it));
}

/** Whether removing it would lose an edit or a commit of the user's. */
export async function holdsUserWork({ folder, gitDir }: LinkedWorktree): Promise<boolean> {
  if (!existsSync(folder) || !wasHandedOver(gitDir)) return false;
  const record = openedRecord(gitDir);
  if (!record) return true;
  const place = await openRepository(folder);
  const ignored = [...Object.keys(record.stamps), ...(await ignoredSettingsIn(place))];
  const isEdited = (file: string) =>
    !['missing', record.stamps[file]].includes(stampOf(path.join(folder, file)));
  if (ignored.some(isEdited) || (await editsIn(place, record)).length > 0) return true;
  const elsewhere = [record.shown, '--exclude=shardyard/*', '--branches', '--tags', '--remotes'];
  return (await gitLines(place, ['rev-list', '-1', 'HEAD', '--not', ...elsewhere])).length > 0;
}
