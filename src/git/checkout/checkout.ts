import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { asText } from '../trees';
import { rawStatus } from './on-disk';
import { Refusal } from '../../base/errors';
import { unlessMissing } from '../../base/files';
import { listSome } from '../../base/text';
import { gitAsUser } from './as-user';
import { gitFields, gitLine } from '../plumbing';
import type { Repository } from '../repository';

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};

/** Staged, unstaged and untracked, each by its own name. */
export async function uncommittedFiles(repo: Repository): Promise<string[]> {
  return [...new Set((await rawStatus(repo)).map((entry) => asText(entry.slice(3))))];
}

/** Commits these files and nothing else that is staged. */
export async function commitFiles(
  repo: Repository,
  files: readonly string[],
  message: string,
): Promise<void> {
  // Hundreds of paths would not fit a command line on Windows.
  const fromInput = ['--pathspec-from-file=-', '--pathspec-file-nul'];
  const naming = (some: readonly string[]) => ({ input: some.map((it) => `:(literal)${it}\0`).join('') });
  const present = files.filter((file) => unlessMissing(() => lstatSync(path.join(repo.workTree, file))));
  const failure = `git did not commit ${listSome(files)}.`;
  if (present.length > 0) await gitAsUser(repo, ['add', ...fromInput], failure, naming(present));
  await gitAsUser(repo, ['commit', '--only', '--message', message, ...fromInput], failure, naming(files));
}

export async function currentBranch(repo: Repository): Promise<string> {
  return (await gitLine(repo, ['symbolic-ref', '--quiet', '--short', 'HEAD'], { accept: [1] })) || 'HEAD';
}

/** The ref that a commit would move. */
export async function headRef(repo: Repository): Promise<string> {
  return (await gitLine(repo, ['symbolic-ref', '--quiet', 'HEAD'], { accept: [1] })) || 'HEAD';
}

/** The merge, cherry-pick, revert or rebase that is under way in the checkout. */
export const unfinishedOperation = (repo: Repository): string | undefined =>
  Object.entries(UNFINISHED).find(([marker]) => existsSync(path.join(repo.gitDir, marker)))?.[1];

export function refuseUnfinished(repo: Repository): void {
  const operation = unfinishedOperation(repo);
  if (operation) {
    throw new Refusal(
      `A ${operation} is under way in ${repo.workTree}. Finish or abort it, then apply again.`,
    );
  }
}

/** The given paths that git ignores and does not track. */
export function ignoredPaths(repo: Repository, paths: readonly string[]): Promise<string[]> {
  // check-ignore also exits with 128 on a path inside a submodule or beyond a link, having printed those before it.
  const input = paths.map((it) => `./${it}\0`).join('');
  return gitFields(repo, ['check-ignore', '-z', '--stdin'], { input, accept: [1, 128] }).then((found) =>
    found.map((it) => it.slice(2)),
  );
}
