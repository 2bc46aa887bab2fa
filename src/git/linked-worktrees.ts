import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listFolder, unlessMissing } from '../base/files';
import { removeFolder } from './leftovers';
import type { Repository } from './repository';
import { gitDirOf } from './submodules';

/* Worktrees that `git worktree add` made. Git's own commands give up on those that are damaged or were moved. */

export interface LinkedWorktree {
  folder: string;
  gitDir: string;
}

/** A copy of a repository lists the original's worktrees too. Those are left out. */
export function linkedWorktrees({ commonDir }: Repository): LinkedWorktree[] {
  const parent = path.join(commonDir, 'worktrees');
  return listFolder(parent).flatMap((name) => {
    const gitDir = path.join(parent, name);
    const link = unlessMissing(() => readFileSync(path.join(gitDir, 'gitdir'), 'utf8').trim());
    if (!link) return [];
    const folder = path.resolve(gitDir, link, '..');
    const followed = gitDirOf(folder);
    const isAnothers = followed !== gitDir && existsSync(path.join(followed, 'commondir'));
    return isAnothers ? [] : { folder, gitDir };
  });
}

/** The worktrees that were made for the user in a run, each pointed at the repository again if that was renamed. */
export function takenOverWorktrees(repo: Repository, run: string): LinkedWorktree[] {
  const found = linkedWorktrees(repo).filter(({ folder }) => {
    const [kind, , id] = folder.split(path.sep).slice(-4);
    return kind === 'taken-over' && id === run;
  });
  for (const { folder, gitDir } of found) {
    const followed = gitDirOf(folder);
    const link = path.join(folder, '.git');
    if (followed !== link && !existsSync(followed)) writeFileSync(link, `gitdir: ${gitDir}\n`);
  }
  return found;
}

/** Git forgets it last, so that what a kill leaves can still be found. */
export async function removeLinked({ folder, gitDir }: LinkedWorktree): Promise<void> {
  await removeFolder(folder);
  await removeFolder(gitDir);
}
