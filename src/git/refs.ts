import { rmSync } from 'node:fs';
import { messageOf } from '../base/errors';
import { gitFields, gitLines, type GitPlace } from './plumbing';
import type { Repository } from './repository';
import { askGit } from './standing';

/** Git holds a ref's lock for milliseconds, so one that outlasts this was left by a git that was killed. */
const LOCK_PATIENCE_MS = 2000;

/** Only for Shardyard's own refs, whose stale locks it may remove. */
export async function setRef(place: GitPlace, ref: string, to: string, from = ''): Promise<void> {
  const args = ['-c', `core.filesRefLockTimeout=${LOCK_PATIENCE_MS}`, 'update-ref', '--stdin', '-z'];
  const input = `start\0option no-deref\0update ${ref}\0${to}\0${from}\0commit\0`;
  const update = () => askGit(place, args, { input, ending: 'commit: ok\n' });
  await update().catch((error: unknown) => {
    const lock = /Unable to create '(.+)': File exists/.exec(messageOf(error))?.[1];
    if (!lock?.endsWith(`/${ref}.lock`)) throw error;
    rmSync(lock, { force: true });
    return update();
  });
}

/** Moves a ref only if it is still at `expected`; undefined expects that it does not exist. */
export const moveRef = (
  place: GitPlace,
  ref: string,
  to: string,
  expected: string | undefined,
): Promise<void> => setRef(place, ref, to, expected ?? '0'.repeat(to.length));

/** The refs that are named `prefix` or lie below it. */
export const listRefs = (place: GitPlace, prefix: string): Promise<string[]> =>
  gitLines(place, ['for-each-ref', '--format=%(refname)', prefix]);

/** The folders in which this branch is checked out. */
export async function checkoutsOf(repo: Repository, ref: string): Promise<string[]> {
  const fields = await gitFields(repo, ['worktree', 'list', '--porcelain', '-z']);
  const folders: string[] = [];
  let folder = '';
  for (const field of fields) {
    if (field.startsWith('worktree ')) folder = field.slice('worktree '.length);
    if (field === `branch ${ref}`) folders.push(folder);
  }
  return folders;
}
