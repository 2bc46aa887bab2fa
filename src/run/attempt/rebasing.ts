import type { Change } from '../../gates/gate';
import { commitTree, mergeCommits, revertPaths, type Merge } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';

/** Saved work, merged onto a later commit. With conflicts, the tree has their markers. */
export async function carriedOnto(tip: string, { place, base, tree }: Omit<Change, 'files'>): Promise<Merge> {
  return base === tip
    ? { tree }
    : mergeCommits(place, tip, await commitTree(place, `${tree}^{tree}`, [base], 'Saved work'));
}

export const conflictProblems = (paths: string[]) =>
  paths.map((path) => ({ path, message: 'conflicts with a job that landed first' }));

/** The tree of `tip`, with each file of `saved` that merges cleanly. */
export async function withoutConflicts(place: GitPlace, tip: string, saved: string): Promise<string> {
  const { tree, conflicts = [] } = await mergeCommits(place, tip, saved);
  return revertPaths(place, tip, tree, conflicts);
}
