import { randomUUID } from 'node:crypto';
import { copyFileSync, cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { entryAt, rawFields, rawFile, rawNames } from './on-disk';
import { gitLine, runGit, type GitPlace } from '../plumbing';
import { WorktreePool } from '../pool/pool';
import type { Repository } from '../repository';
import { ancestors } from '../trees';

/*
 * A throwaway checkout for the user's commit hooks. They see the run's files on disk and staged, and the tools that
 * are installed in the user's checkout, but a hook that fails or is killed leaves nothing there.
 */

/** What hooks and filters look for in git's folder by path. */
const LINKED = ['hooks', 'git-crypt'];
const MAX_COPIED_BYTES = 1024 * 1024;

const parentFolder = (repo: Repository) => `${WorktreePool.folderFor(repo)}-hooks`;

export function removeHookCheckouts(repo: Repository): void {
  try {
    rmSync(parentFolder(repo), { recursive: true, force: true });
  } catch {
    // The hook of a killed Apply may still be writing there. The next Apply tries again.
  }
}

export const pointHead = ({ gitDir }: GitPlace, at: string): void =>
  writeFileSync(path.join(gitDir, 'HEAD'), at.startsWith('refs/') ? `ref: ${at}\n` : `${at}\n`);

export async function makeHookCheckout(repo: Repository, head: string, tree: string): Promise<GitPlace> {
  const workTree = path.join(parentFolder(repo), randomUUID().slice(0, 8), path.basename(repo.workTree));
  const place = { workTree, gitDir: path.join(workTree, '.git') };
  mkdirSync(place.gitDir, { recursive: true });
  writeFileSync(path.join(place.gitDir, 'commondir'), `${repo.commonDir}\n`);
  pointHead(place, head);
  for (const name of LINKED.filter((it) => existsSync(path.join(repo.commonDir, it))))
    symlinkSync(path.join(repo.commonDir, name), path.join(place.gitDir, name), 'junction');
  const patterns = path.join(repo.gitDir, 'info', 'sparse-checkout');
  const setting = await gitLine(repo, ['config', '--type=bool', 'core.sparseCheckout'], { accept: [1] });
  const isSparse = setting === 'true' && existsSync(patterns);
  if (isSparse) cpSync(patterns, path.join(place.gitDir, 'info', 'sparse-checkout'));
  await runGit(place, ['-c', `core.sparseCheckout=${isSparse}`, 'read-tree', '--reset', '-u', tree]);
  return place;
}

/**
 * Lends the submodules' files and what git does not track, such as node_modules, apart from `wanted`.
 * Gives the paths, which must stay out of any commit.
 */
export async function lendUntracked(
  repo: Repository,
  place: GitPlace,
  wanted: Set<string>,
): Promise<string[]> {
  const [source, target] = [repo.workTree, place.workTree];
  const wantedFolders = new Set([...wanted].flatMap(ancestors));
  const lent: string[] = [];
  const lend = (rawPath: string, isTop: boolean) => {
    const stats = entryAt(source, rawPath);
    if (!stats || wanted.has(rawPath) || rawPath.endsWith('/.git')) return;
    // A pattern such as "node_modules/" matches a folder, and not a link to one.
    if (stats.isDirectory() && (isTop || wantedFolders.has(rawPath))) {
      for (const inner of rawNames(source, rawPath)) lend(inner, false);
      return;
    }
    const isTaken = (it: string) => entryAt(target, it)?.isDirectory() === false;
    if (entryAt(target, rawPath) || wantedFolders.has(rawPath) || ancestors(rawPath).some(isTaken)) return;
    const [from, to] = [rawFile(source, rawPath), rawFile(target, rawPath)];
    mkdirSync(rawFile(target, ancestors(rawPath).at(-1) ?? '.'), { recursive: true });
    if (stats.isFile() && (stats.size <= MAX_COPIED_BYTES || process.platform === 'win32'))
      copyFileSync(from, to);
    else symlinkSync(from, to, 'junction');
    lent.push(rawPath);
  };
  for (const entry of await rawFields(repo, ['ls-files', '-z', '--others', '--directory']))
    lend(entry.replace(/\/$/, ''), true);
  for (const entry of await rawFields(place, ['ls-files', '-z', '--stage']))
    if (entry.startsWith('160000')) lend(entry.slice(entry.indexOf('\t') + 1), true);
  return lent;
}
