import { Refusal } from '../base/errors';
import { listSome } from '../base/text';
import { commitAll, fastForward, type NewCommit } from './committing';
import { commitTree, mergeCommits } from './objects';
import { gitLine } from './plumbing';
import { headCommit, isAncestor, type Repository } from './repository';
import { treeOf } from './trees';

/** What changed from one commit to a later one. */
export interface Difference {
  from: string;
  to: string;
  message: string;
}

async function mergedTree(repo: Repository, ours: string, theirs: string, advice: string): Promise<string> {
  const merge = await mergeCommits(repo, ours, theirs);
  if (!merge.conflicts) return merge.tree;
  throw new Refusal(
    `Your branch and the run both changed ${listSome(merge.conflicts)}. Nothing was changed. ` +
      `Run "${advice} ${theirs.slice(0, 12)}" to resolve the conflicts yourself.`,
  );
}

const setting = (repo: Repository, key: string, type: string) =>
  gitLine(repo, ['config', `--type=${type}`, '--get', key], { accept: [1] });

/** One who signs their commits gets a merge commit, since a fast-forward would have nothing to sign. */
export async function mergeIntoHead(repo: Repository, commit: string, message: string): Promise<void> {
  const head = await headCommit(repo);
  const [ff, signs] = [
    await setting(repo, 'merge.ff', 'bool-or-str'),
    await setting(repo, 'commit.gpgSign', 'bool'),
  ];
  const wantsCommit = ff === 'false' || (signs === 'true' && ff !== 'only');
  if (!wantsCommit && (await isAncestor(repo, head, commit))) return fastForward(repo, commit);
  if (ff === 'only')
    throw new Refusal(
      'Your branch has moved on, and git\'s merge.ff is "only". Apply the run as one commit, or as one for each job.',
    );
  const tree = await mergedTree(repo, head, commit, 'git merge');
  await commitAll(repo, [{ tree, message, merges: commit }]);
}

/** Makes a commit of each difference, but of none that HEAD has already. */
export async function replayOntoHead(repo: Repository, differences: Difference[]): Promise<void> {
  const commits: NewCommit[] = [];
  const advice = 'git merge --squash';
  let tree = await treeOf(repo, await headCommit(repo));
  for (const { from, to, message } of differences) {
    // Its parent sets the merge base, which git 2.38 takes as no option.
    const ours = await commitTree(repo, tree, [from], 'Merge base');
    const next = await mergedTree(repo, ours, to, advice);
    if (next !== tree) commits.push({ tree: (tree = next), message });
  }
  if (commits.length > 0) await commitAll(repo, commits);
}

/** Whether HEAD has what changed from one commit to a later one, as after a squash. */
export async function headHasChanges(repo: Repository, from: string, to: string): Promise<boolean> {
  const tree = await treeOf(repo, await headCommit(repo));
  const merge = await mergeCommits(repo, await commitTree(repo, tree, [from], 'Merge base'), to);
  return !merge.conflicts && merge.tree === tree;
}
