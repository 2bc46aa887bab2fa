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
