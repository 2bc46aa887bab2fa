import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listFolder, unlessMissing } from '../../base/files';
import { lockHolder, withLock } from '../../base/lock';
import { removeFolder } from '../worktree/leftovers';
import { sourcesOf, PrivateGit } from '../worktree/private-git';
import type { Repository } from '../repository';
import { gitDirOf } from '../worktree/submodules';

/* Worktrees that `git worktree add` made. Git's own commands give up on those that are damaged or were moved. */

export interface LinkedWorktree {
  folder: string;
  gitDir: string;
}

/** In a linked worktree's git folder: the repository that set-up finds there, and the lock that is held meanwhile. */
const [SETUP_GIT, SETUP_LOCK] = ['setup-git', 'setup-lock'];

const link = ({ folder, gitDir }: LinkedWorktree) =>
  writeFileSync(path.join(folder, '.git'), `gitdir: ${gitDir}\n`);

/** A copy of a repository lists the original's worktrees too. Those are left out. */
export function linkedWorktrees({ commonDir }: Repository): LinkedWorktree[] {
  const parent = path.join(commonDir, 'worktrees');
  return listFolder(parent).flatMap((name) => {
    const gitDir = path.join(parent, name);
    const backLink = unlessMissing(() => readFileSync(path.join(gitDir, 'gitdir'), 'utf8').trim());
    if (!backLink) return [];
    const folder = path.resolve(gitDir, backLink, '..');
    const followed = gitDirOf(folder);
    const isAnothers = followed !== gitDir && existsSync(path.join(followed, 'commondir'));
    return isAnothers ? [] : { folder, gitDir };
  });
}

/** Those at KIND/POOL/RUN and `depth` folders below, each linked again after a rename or a killed set-up. */
export function userWorktrees(repo: Repository, kind: string, run: string, depth: number): LinkedWorktree[] {
  const found = linkedWorktrees(repo).filter(({ folder }) => {
    const [top, , id] = folder.split(path.sep).slice(-3 - depth);
    return top === kind && id === run;
  });
  found.forEach(repairLink);
  return found;
}

export const takenOverWorktrees = (repo: Repository, run: string): LinkedWorktree[] =>
  userWorktrees(repo, 'taken-over', run, 1);

function repairLink({ folder, gitDir }: LinkedWorktree): void {
  const followed = gitDirOf(folder);
  const isBroken = followed !== path.join(folder, '.git') && !existsSync(path.join(followed, 'commondir'));
  if (isBroken && lockHolder(path.join(gitDir, SETUP_LOCK)) === undefined) link({ folder, gitDir });
}

/** While `setUp` runs, programs in this linked worktree find a private git. They must be given `env`. */
export async function withPrivateGit<T>(
  repo: Repository,
  folder: string,
  commit: string,
  setUp: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const gitDir = gitDirOf(folder);
  const own = new PrivateGit(folder, path.join(gitDir, SETUP_GIT), sourcesOf(repo));
  return withLock(path.join(gitDir, SETUP_LOCK), async () => {
    try {
      await own.reset(commit);
      own.takeIndex(path.join(gitDir, 'index'));
      return await setUp({ GIT_CONFIG_GLOBAL: own.globalConfig });
    } finally {
      link({ folder, gitDir });
    }
  });
}

/** Git forgets it last, so that what a kill leaves can still be found. */
export async function removeLinked({ folder, gitDir }: LinkedWorktree): Promise<void> {
  await removeFolder(folder);
  await removeFolder(gitDir);
}
