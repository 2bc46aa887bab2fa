import type { Change } from '../../gates/gate';
import { commitTree, mergeCommits, type Merge } from '../../git/objects';

/** Saved work, merged onto a later commit. With conflicts, the tree has their markers. */
export async function carriedOnto(tip: string, { place, base, tree }: Omit<Change, 'files'>): Promise<Merge> {
  return base === tip
    ? { tree }
    : mergeCommits(place, tip, await commitTree(place, `${tree}^{tree}`, [base], 'Saved work'));
}

export const conflictProblems = (paths: string[]) =>
  paths.map((path) => ({ path, message: 'conflicts with a job that landed first' }));
