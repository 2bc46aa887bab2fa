import { mergeDifference } from './merging';
import { updatedTree, type Merge, rawChanges } from '../objects';
import { fileStamp, isSubmodule, rawInput, rawStatus, withinCheckout } from './on-disk';
import { gitLine, runGit } from '../plumbing';
import { copyFrom, FILTER_KEYS } from '../worktree/private-git';
import { openRepository, resolveCommit, type Repository } from '../repository';
import { asText, treeOf } from '../trees';

/* The user's branch and checkout as something to review. */

const USUAL_BASES = [
  'origin/HEAD',
  'origin/main',
  'origin/master',
  'main',
  'master',
  'origin/trunk',
  'trunk',
  'origin/develop',
  'develop',
];

/** The remote's branch comes first, so that on the default branch itself the change is what has not been pushed. */
export async function defaultBase(repo: Repository): Promise<string | undefined> {
  for (const name of USUAL_BASES) if (await resolveCommit(repo, name)) return name;
  return undefined;
}

/** Undefined when the two have no history in common, as in a shallow clone. */
export async function mergeBase(repo: Repository, a: string, b: string): Promise<string | undefined> {
  return (await gitLine(repo, ['merge-base', a, b], { accept: [1] })) || undefined;
}

/** The tree of the files on disk, apart from those at or below `leaveOut`. The user's index is not touched. */
export async function checkoutTree(repo: Repository, head: string, leaveOut: string[] = []): Promise<string> {
  const status = await rawStatus(repo);
  const files = [...new Set(status.map((entry) => entry.slice(3)))].filter(
    (it) => !it.endsWith('/') && !leaveOut.some((left) => `${asText(it)}/`.startsWith(`${left}/`)),
  );
  if (files.length === 0) return treeOf(repo, head);
  return updatedTree(repo, head, ['--add', '--remove', '--replace', '--stdin'], rawInput(files));
}

/**
 * Merges what changed from one commit to a later one into the files on disk, and writes nothing there. `onDisk` is
 * `from` with those files as the checkout has them, whatever the user's index says of them.
 */
export async function mergeIntoFiles(
  repo: Repository,
  from: string,
  to: string,
): Promise<Merge & { onDisk: string }> {
  const changes = await withinCheckout(repo, await rawChanges(repo, from, to));
  const files = changes
    .filter((it) => !isSubmodule(it.before) && !isSubmodule(it.after))
    .map((it) => it.rawPath);
  const isThere = (file: string) => fileStamp(repo.workTree, file) !== '';
  const rest = await updatedTree(
    repo,
    from,
    ['--force-remove', '--stdin'],
    rawInput(files.filter((it) => !isThere(it))),
  );
  const onDisk = await updatedTree(
    repo,
    rest,
    ['--add', '--replace', '--stdin'],
    rawInput(files.filter(isThere)),
  );
  return { ...(await mergeDifference(repo, onDisk, from, to)), onDisk };
}

/** A worktree for a person: HEAD is at `base`, and `content` shows as edits to it. */
export async function addWorkTree(
  repo: Repository,
  folder: string,
  base: string,
  content: string,
): Promise<void> {
  await runGit(repo, ['worktree', 'add', '--force', '--no-checkout', '--detach', folder, base]);
  const place = await openRepository(folder);
  copyFrom([repo.gitDir, repo.commonDir], FILTER_KEYS, place.gitDir);
  await runGit(place, ['read-tree', '-u', '--reset', content]);
  await runGit(place, ['reset', '--quiet']);
}
