import { LRUCache } from 'lru-cache';
import { gitFailure, runGit, startGit, type GitPlace } from './plumbing';
import { StandingProcess, type Question } from './standing-process';

const standing = new Map<string, StandingProcess>();

/**
 * Puts a question to a git command that answers its stdin piece by piece. Starting git costs far more than an
 * answer, so one process serves all worktrees of a repository, and the question must mean the same in each.
 */
export async function askGit(place: GitPlace, args: string[], question: Question): Promise<Buffer> {
  const { commonDir } = place;
  if (!commonDir) return (await runGit(place, args, question)).stdout;
  const key = [commonDir, ...args].join('\0');
  const git =
    standing.get(key) ??
    new StandingProcess(
      () => startGit({ gitDir: commonDir, workTree: commonDir }, args),
      (said) => gitFailure(args, said),
    );
  standing.set(key, git);
  return git.ask(question);
}

/** Soon forgotten, so that an object which `git gc` has taken is missed. */
const answers = new LRUCache<string, Buffer>({
  maxSize: 4_000_000,
  maxEntrySize: 200_000,
  sizeCalculation: (answer, key) => answer.length + key.length,
  ttl: 1000,
});

/**
 * As `askGit`, for a question about objects that are named by their ids. Those never change, and each gate of a job
 * asks about the same few. `isWhole` is false for an answer that lacks one, which may yet be fetched.
 */
export async function askAboutObjects(
  place: GitPlace,
  args: string[],
  question: Question,
  isWhole: (answer: Buffer) => boolean,
): Promise<Buffer> {
  const key = [place.commonDir ?? place.gitDir, ...args, question.input].join('\0');
  const known = answers.get(key);
  if (known) return known;
  const answer = await askGit(place, args, question);
  if (isWhole(answer)) answers.set(key, answer);
  return answer;
}
