import { messageOf, Refusal } from '../base/errors';
import { uncommittedFiles } from './checkout';
import { updatedTree } from './objects';
import { gitLine, runGit } from './plumbing';
import { openRepository, resolveCommit, type Repository } from './repository';
import { treeOf } from './trees';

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
  const files = (await uncommittedFiles(repo)).filter(
    (it) => !it.endsWith('/') && !leaveOut.some((left) => `${it}/`.startsWith(`${left}/`)),
  );
  if (files.length === 0) return treeOf(repo, head);
  const input = files.map((file) => `${file}\0`).join('');
  return updatedTree(repo, head, ['--add', '--remove', '--replace', '--stdin'], input);
}

/** Changes the files on disk as `from` differs from `to`: all of them, or none. */
export async function applyDifference(repo: Repository, from: string, to: string): Promise<void> {
  const { stdout: input } = await runGit(repo, ['diff-tree', '-r', '-p', '--binary', from, to]);
  if (input.length === 0) return;
  await runGit(repo, ['apply', '--whitespace=nowarn'], { input }).catch((error: unknown) => {
    throw new Refusal(
      `Your files have changed where the fixes go, so nothing was changed. ${messageOf(error)}`,
    );
  });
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
  await runGit(place, ['read-tree', '-u', '--reset', content]);
  await runGit(place, ['reset', '--quiet']);
}
