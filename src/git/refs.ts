import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';

export async function setRef(place: GitPlace, ref: string, commit: string): Promise<void> {
  await runGit(place, ['update-ref', '--no-deref', ref, commit]);
}

/** Moves a ref only if it is still at `expected`; undefined expects that it does not exist. */
export async function moveRef(place: GitPlace, ref: string, to: string, expected: string | undefined) {
  await runGit(place, ['update-ref', '--no-deref', ref, to, expected ?? '']);
}

/** The refs that are named `prefix` or lie below it. */
export async function listRefs(place: GitPlace, prefix: string): Promise<string[]> {
  return (await gitLine(place, ['for-each-ref', '--format=%(refname)', prefix])).split('\n').filter(Boolean);
}

/** The folders in which this branch is checked out. */
export async function checkoutsOf(place: GitPlace, ref: string): Promise<string[]> {
  const fields = await gitFields(place, ['worktree', 'list', '--porcelain', '-z']);
  const folders: string[] = [];
  let folder = '';
  for (const field of fields) {
    if (field.startsWith('worktree ')) folder = field.slice('worktree '.length);
    if (field === `branch ${ref}`) folders.push(folder);
  }
  return folders;
}
