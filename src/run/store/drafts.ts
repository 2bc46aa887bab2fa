import { existsSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { listFolder, removeIfEmpty } from '../../base/files';
import type { Repository } from '../../git/repository';

/* What planning leaves in git's folder, before there is a run to own it. */

export const draftsFolder = (repo: Repository): string => path.join(repo.commonDir, 'shardyard-drafts');
export const splitReviewsFolder = (repo: Repository): string =>
  path.join(repo.commonDir, 'shardyard-partitions');

export const QUESTIONS_FILE = 'questions.json';

/** For so long, questions wait for their answers, and a paid review for its dispatch. */
const WAIT_MS = 24 * 3_600_000;

const entriesOf = (folder: string) => listFolder(folder).map((name) => path.join(folder, name));
const isRecent = (file: string) =>
  Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < WAIT_MS;

/** Transcripts, plans as they were before a revision, and what has waited for too long. */
export const staleDrafts = (repo: Repository): string[] => [
  ...entriesOf(draftsFolder(repo)).filter((it) => {
    const questions = path.join(it, QUESTIONS_FILE);
    return !existsSync(questions) || !isRecent(questions);
  }),
  ...entriesOf(splitReviewsFolder(repo)).filter((it) => !isRecent(it)),
];

/** Gives those that were still stale, and so were removed. */
export function removeDrafts(repo: Repository, previewed: readonly string[]): string[] {
  const removed = staleDrafts(repo).filter((it) => previewed.includes(it));
  for (const file of removed) rmSync(file, { recursive: true, force: true });
  [draftsFolder(repo), splitReviewsFolder(repo)].forEach(removeIfEmpty);
  return removed;
}
