import { Refusal } from '../../base/errors';
import { listSome } from '../../base/text';
import { gitSetting, type NewCommit } from './committing';
import { commitTree, mergeCommits, type Merge } from '../objects';
import { isAncestor, type Repository } from '../repository';
import { treeOf } from '../trees';

/** What changed from one commit to a later one. */
interface Difference {
  from: string;
  to: string;
  message: string;
}

export class MergeConflict extends Error {
  constructor(readonly paths: string[]) {
    super(`Both sides changed ${listSome(paths)}.`);
  }
}

async function mergedTree(repo: Repository, ours: string, theirs: string): Promise<string> {
  const merge = await mergeCommits(repo, ours, theirs);
  if (!merge.conflicts) return merge.tree;
  throw new MergeConflict(merge.conflicts);
}

/**
 * The merge commit to make, or undefined for a fast-forward. One who signs their commits gets a merge commit, since a
 * fast-forward would have nothing to sign.
 */
export async function planMerge(
  repo: Repository,
  head: string,
  commit: string,
  message: string,
): Promise<NewCommit[] | undefined> {
  const [ff, signs, isBehind] = await Promise.all([
    gitSetting(repo, 'merge.ff', 'bool-or-str'),
    gitSetting(repo, 'commit.gpgSign', 'bool'),
    isAncestor(repo, head, commit),
  ]);
  const wantsCommit = ff === 'false' || (signs === 'true' && ff !== 'only');
  if (!wantsCommit && isBehind) return undefined;
  if (ff === 'only')
    throw new Refusal(
      'Your branch has moved on, and git\'s merge.ff is "only". Apply the run as one commit, or as one for each job, or sync it first.',
    );
  return [{ tree: await mergedTree(repo, head, commit), message, merges: commit }];
}

/** A commit for each difference, but for none that `head` has already. */
export async function planReplay(
  repo: Repository,
  head: string,
  differences: Difference[],
): Promise<NewCommit[]> {
  const commits: NewCommit[] = [];
  let tree = await treeOf(repo, head);
  for (const { from, to, message } of differences) {
    const next = await mergedTree(repo, await onBase(repo, tree, from), to);
    if (next !== tree) commits.push({ tree: (tree = next), message });
  }
  return commits;
}

/** A commit's parent sets the merge base, which git 2.38 takes as no option. */
const onBase = (repo: Repository, tree: string, base: string) => commitTree(repo, tree, [base], 'Merge base');

/** A tree with what changed from one commit to a later one merged into it. */
export async function mergeDifference(
  repo: Repository,
  tree: string,
  from: string,
  to: string,
): Promise<Merge> {
  return mergeCommits(repo, await onBase(repo, tree, from), to);
}

/** Whether `head` has what changed from one commit to a later one, as after a squash. */
export async function hasChanges(repo: Repository, head: string, from: string, to: string): Promise<boolean> {
  const tree = await treeOf(repo, head);
  if (head === from) return tree === (await treeOf(repo, to));
  const merge = await mergeDifference(repo, tree, from, to);
  return !merge.conflicts && merge.tree === tree;
}
