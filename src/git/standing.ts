import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Socket } from 'node:net';
import { messageOf, SetupError } from '../base/errors';
import { gitFailure, runGit, startGit, type GitPlace } from './plumbing';

/** Outlasts the pauses of a busy run, yet soon lets go of packs that `git gc` wants to delete. */
const IDLE_MS = 2000;

interface Question {
  input: string;
  /** What the answer ends with, and holds nowhere else. */
  ending: string;
}

const standing = new Map<string, StandingGit>();

/**
 * Puts a question to a git command that answers its stdin piece by piece. Starting git costs far more than an
 * answer, so one process serves all worktrees of a repository, and the question must mean the same in each.
 */
export async function askGit(place: GitPlace, args: string[], question: Question): Promise<Buffer> {
  const { commonDir } = place;
  if (!commonDir) return (await runGit(place, args, question)).stdout;
  const key = [commonDir, ...args].join('\0');
  const git = standing.get(key) ?? new StandingGit({ gitDir: commonDir, workTree: commonDir }, args);
  standing.set(key, git);
  return git.ask(question);
}

/** Takes one question at a time, so that a git that dies of one fails no other. It ends when its stdin does. */
class StandingGit {
  private child?: ChildProcessWithoutNullStreams;
  private queue: Promise<unknown> = Promise.resolve();
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly place: GitPlace,
    private readonly args: string[],
  ) {}

  ask(question: Question): Promise<Buffer> {
    const answer = this.queue.then(async () => {
      const isOld = !!this.child;
      try {
        return await this.exchange(question);
      } catch (error) {
        // The process may have been ended while it waited, or be looking at a repository that has been replaced.
        if (isOld) return this.exchange(question);
        throw error;
      }
    });
    this.queue = answer.catch(() => undefined);
    return answer;
  }

  private async exchange({ input, ending }: Question): Promise<Buffer> {
    clearTimeout(this.idle);
    const child = (this.child ??= this.start());
    const end = Buffer.from(ending);
    const chunks: Buffer[] = [];
    let [last, said] = [Buffer.alloc(0), ''];
    holdOpen(child, true);
    try {
      return await new Promise((resolve, reject) => {
        const fail = (error: SetupError) => {
          this.child = undefined;
          reject(error);
        };
        child.stdout.on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          last = Buffer.concat([last, chunk.subarray(-end.length)]).subarray(-end.length);
          if (last.equals(end)) resolve(Buffer.concat(chunks));
        });
        child.stderr.on('data', (chunk: Buffer) => (said += chunk.toString()));
        child.once('close', () => fail(gitFailure(this.args, said)));
        child.once('error', (error) =>
          fail(new SetupError(`Cannot start git in ${this.place.workTree}: ${messageOf(error)}.`)),
        );
        child.stdin.write(input);
      });
    } finally {
      for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners('data');
      child.removeAllListeners('close').removeAllListeners('error');
      holdOpen(child, false);
      this.idle = setTimeout(() => this.dismiss(child), IDLE_MS).unref();
    }
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = startGit(this.place, this.args);
    return child.once('exit', () => this.dismiss(child));
  }

  private dismiss(child: ChildProcessWithoutNullStreams): void {
    if (this.child === child) this.child = undefined;
    child.stdin.end();
  }
}

/** A git that only waits for questions must not keep Node from exiting. */
function holdOpen(child: ChildProcessWithoutNullStreams, isHeld: boolean): void {
  for (const handle of [child, ...child.stdio.filter((pipe) => pipe instanceof Socket)]) {
    if (isHeld) handle.ref();
    else handle.unref();
  }
}
