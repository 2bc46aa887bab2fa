import { rmSync } from 'node:fs';
import { messageOf } from '../base/errors';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';

/** Git holds a ref's lock for milliseconds, so one that outlasts this was left by a git that was killed. */
const LOCK_PATIENCE_MS = 2000;

/** Only for Shardyard's own refs, whose stale locks it may remove. */
async function updateRef(place: GitPlace, ref: string, ...values: string[]): Promise<void> {
  const args = [
    '-c',
    `core.filesRefLockTimeout=${LOCK_PATIENCE_MS}`,
    'update-ref',
    '--no-deref',
    ref,
    ...values,
  ];
  await runGit(place, args).catch((error: unknown) => {
    const lock = /Unable to create '(.+)': File exists/.exec(messageOf(error))?.[1];
    if (!lock?.endsWith(`/${ref}.lock`)) throw error;
    rmSync(lock, { force: true });
    return runGit(place, args);
  });
}

export const setRef = (place: GitPlace, ref: string, commit: string): Promise<void> =>
  updateRef(place, ref, commit);

/** Moves a ref only if it is still at `expected`; undefined expects that it does not exist. */
export const moveRef = (
  place: GitPlace,
  ref: string,
  to: string,
  expected: string | undefined,
): Promise<void> => updateRef(place, ref, to, expected ?? '');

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
