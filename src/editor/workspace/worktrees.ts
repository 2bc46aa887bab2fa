import path from 'node:path';
import { destination, pathWithin } from '../../base/files';
import { poolHome, WorktreePool } from '../../git/pool/pool';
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
  const home = destination(poolHome());
  return ['worktrees', 'taken-over'].some(
    (kind) => pathWithin(path.join(home, kind), repo.workTree) !== undefined,
  );
}
