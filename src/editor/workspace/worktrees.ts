import path from 'node:path';
import { destination, pathWithin } from '../../base/files';
import { dataFolder, poolHome } from '../../git/pool/home';
import { WorktreePool } from '../../git/pool/pool';
import type { Repository } from '../../git/repository';

/** Undefined when the pool would lie inside this checkout, which dispatch reports. */
export function poolOf(repo: Repository): string | undefined {
  try {
    return WorktreePool.folderFor(repo);
  } catch {
    return undefined;
  }
}

/** A window on a job that was taken over is not the user's checkout: Apply must never merge into it. */
export function isJobWorktree(repo: Repository): boolean {
  return [poolHome(), dataFolder()]
    .flatMap((home) => ['worktrees', 'taken-over'].map((kind) => path.join(destination(home), kind)))
    .some((folder) => pathWithin(folder, repo.workTree) !== undefined);
}
