import { cpSync, existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, Refusal } from '../../base/errors';
import { renameOver, unlessMissing } from '../../base/files';
import { runGit } from '../plumbing';
import type { Repository } from '../repository';

/* Git's own lock on the user's index. While it is held, no commit can take in a checkout that is half moved. */

const MARK = 'Shardyard is applying a run. If it was stopped, "shardyard status" finishes that.\n';
const PATIENCE_MS = 3000;

const lockFile = (repo: Repository) => path.join(repo.gitDir, 'index.lock');
const isOurs = (repo: Repository) => unlessMissing(() => readFileSync(lockFile(repo), 'latin1')) === MARK;

/** Only for the holder of Apply's lock, who inherits what a killed Apply held. */
export async function lockIndex(repo: Repository, scratch: string): Promise<void> {
  if (isOurs(repo)) return;
  const draft = path.join(scratch, 'lock');
  writeFileSync(draft, MARK);
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end;) {
    try {
      // A link appears with its content, so that it can always be told from a lock of git's.
      linkSync(draft, lockFile(repo));
      return;
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
    await sleep(25);
  }
  throw new Refusal(
    `Another git command is running in ${repo.workTree}. Try again when it has ended. ` +
      `If there is none, remove ${lockFile(repo)}.`,
  );
}

export function unlockIndex(repo: Repository): void {
  if (isOurs(repo)) rmSync(lockFile(repo));
}

/** Runs a git command on a copy of the locked index, and gives the function that puts the copy in its place. */
export async function draftIndex(
  repo: Repository,
  scratch: string,
  args: string[],
  input?: Buffer,
): Promise<() => void> {
  const index = path.join(repo.gitDir, 'index');
  // The git of a killed Apply may still be writing its own copy.
  const draft = path.join(scratch, `index-${process.pid}`);
  // Git judges by the index's own time which files it must read again.
  if (existsSync(index)) cpSync(index, draft, { preserveTimestamps: true });
  await runGit(repo, args, { env: { GIT_INDEX_FILE: draft }, input });
  return () => renameOver(draft, index);
}
