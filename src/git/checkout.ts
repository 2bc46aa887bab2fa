import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { messageOf, Refusal } from '../base/errors';
import { unlessMissing } from '../base/files';
import { listSome } from '../base/text';
import { changedFiles, commitTree, mergeCommits } from './objects';
import { gitFields, gitLine } from './plumbing';
import { everydayGit } from './program';
import { headCommit, isAncestor, userIdentity, type Repository } from './repository';

/* The only code that writes to the user's checkout. It goes through everyday git commands, so their hooks run. */

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};

/** Staged, unstaged and untracked, each by its own name. */
export async function uncommittedFiles(repo: Repository): Promise<string[]> {
  const entries = await gitFields(repo, [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
  ]);
  return [...new Set(entries.map((entry) => entry.slice(3)))];
}

/** Commits these files and nothing else that is staged. */
export async function commitFiles(
  repo: Repository,
  files: readonly string[],
  message: string,
): Promise<void> {
  const git = everydayGit(repo.workTree);
  const literal = (file: string) => `:(literal)${file}`;
  const present = files.filter((file) => unlessMissing(() => lstatSync(path.join(repo.workTree, file))));
  const before = await headCommit(repo);
  try {
    if (present.length > 0) await git.raw(['add', '--', ...present.map(literal)]);
    await git.raw(['commit', '--only', '--message', message, '--', ...files.map(literal)]);
  } catch (error) {
    throw new Refusal(`git did not commit ${listSome(files)}: ${messageOf(error).trim()}`);
  }
  // simple-git takes a silent failure, as of a hook, for success.
  if ((await headCommit(repo)) === before)
    throw new Refusal(`git did not commit ${listSome(files)}. Check your hooks.`);
}

export async function currentBranch(repo: Repository): Promise<string> {
  return (await gitLine(repo, ['symbolic-ref', '--quiet', '--short', 'HEAD'], { accept: [1] })) || 'HEAD';
}

/**
 * The commit that HEAD would become by merging `commit`. Refuses, by file name, when that conflicts or
 * would touch an uncommitted edit. Changes nothing.
 */
export async function planMerge(repo: Repository, commit: string, message: string): Promise<string> {
  for (const [marker, operation] of Object.entries(UNFINISHED)) {
    if (!existsSync(path.join(repo.gitDir, marker))) continue;
    throw new Refusal(
      `A ${operation} is under way in ${repo.workTree}. Finish or abort it, then apply again.`,
    );
  }
  const head = await headCommit(repo);
  let target = commit;
  if (!(await isAncestor(repo, head, commit))) {
    const merge = await mergeCommits(repo, head, commit);
    if (merge.conflicts) {
      throw new Refusal(
        `Your branch and the run both changed ${listSome(merge.conflicts)}. Nothing was changed. ` +
          `Run "git merge ${commit.slice(0, 12)}" to resolve the conflicts yourself.`,
      );
    }
    target = await commitTree(repo, merge.tree, [head, commit], message, await userIdentity(repo));
  }
  await refuseOverlap(repo, head, target);
  return target;
}

async function refuseOverlap(repo: Repository, head: string, target: string): Promise<void> {
  const changes = await changedFiles(repo, head, target);
  const changed = new Set(changes.map((change) => change.path));
  const folders = new Set(changes.flatMap((change) => ancestors(change.path)));
  const edited = (await uncommittedFiles(repo)).filter(
    (file) => folders.has(file) || [file, ...ancestors(file)].some((it) => changed.has(it)),
  );
  // Git overwrites an ignored file without asking.
  const inTheWay = changes
    .filter(({ before, path: file }) => {
      return !before && unlessMissing(() => !lstatSync(path.join(repo.workTree, file)).isDirectory());
    })
    .map((change) => change.path);
  const overlap = [...new Set([...edited, ...inTheWay])].sort();
  if (overlap.length === 0) return;
  throw new Refusal(
    `The run changes files that you have uncommitted edits to in ${repo.workTree}: ${listSome(overlap, 50)}. ` +
      'Nothing was changed. Commit or stash those edits, then apply again.',
  );
}

function ancestors(file: string): string[] {
  const parts = file.split('/');
  return parts.slice(1).map((_, depth) => parts.slice(0, depth + 1).join('/'));
}

/** Unlike a true merge, a fast-forward leaves unrelated staged changes staged. */
export async function fastForward(repo: Repository, target: string): Promise<void> {
  const flags = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore'];
  const said = await everydayGit(repo.workTree)
    .raw(['merge', ...flags, target])
    .catch(messageOf);
  if (!(await isAncestor(repo, target, 'HEAD'))) throw new Refusal(`git refused the merge: ${said.trim()}`);
}

/** Those of these paths that git ignores and does not track. */
export function ignoredPaths(repo: Repository, paths: readonly string[]): Promise<string[]> {
  // It also exits with 128 on a path inside a submodule or beyond a link, having printed those before it.
  const input = paths.map((it) => `./${it}\0`).join('');
  return gitFields(repo, ['check-ignore', '-z', '--stdin'], { input, accept: [1, 128] }).then((found) =>
    found.map((it) => it.slice(2)),
  );
}
