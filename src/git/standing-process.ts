import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import { killGroup } from '../base/process-tree';

/** Soon lets go of packs that `git gc` wants to delete, which Windows refuses while they are open. */
let idleMs = 2000;

/** For a runner or a worker, whose next job would otherwise start them all again. */
export function keepProcessesStanding(): void {
  if (process.platform !== 'win32') idleMs = 60_000;
}

/** No object has this name and no file holds it, so it can end an answer. */
export const END_OF_ANSWER = `end of ${randomUUID()}`;

export interface Question {
  input: string;
  /** What the answer ends with, and holds nowhere else. */
  ending: string;
  /** Ends the process and what it has started, which is then a failure. */
  signal?: AbortSignal;
}

/** Takes one question at a time, so that a process that dies of one fails no other. It ends when its stdin does. */
export class StandingProcess {
  private child?: ChildProcessWithoutNullStreams;
  private queue: Promise<unknown> = Promise.resolve();
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly launch: () => ChildProcessWithoutNullStreams,
    private readonly failure: (said: string) => Error,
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

  private async exchange({ input, ending, signal }: Question): Promise<Buffer> {
    signal?.throwIfAborted();
    clearTimeout(this.idle);
    const child = (this.child ??= this.start());
    const end = Buffer.from(ending);
    const chunks: Buffer[] = [];
    let [last, said] = [Buffer.alloc(0), ''];
    const stop = () => killGroup(child.pid, 'SIGTERM');
    signal?.addEventListener('abort', stop);
    holdOpen(child, true);
    try {
      return await new Promise((resolve, reject) => {
        const fail = (reason: string) => {
          this.child = undefined;
          reject(this.failure(reason));
        };
        child.stdout.on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          last = Buffer.concat([last, chunk.subarray(-end.length)]).subarray(-end.length);
          if (last.equals(end)) resolve(Buffer.concat(chunks));
        });
        child.stderr.on('data', (chunk: Buffer) => (said += chunk.toString()));
        child.once('close', () => fail(said));
        child.once('error', (error) => fail(`it could not be started (${error.message}).`));
        child.stdin.write(input);
      });
    } finally {
      signal?.removeEventListener('abort', stop);
      for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners('data');
      child.removeAllListeners('close').removeAllListeners('error');
      holdOpen(child, false);
      this.idle = setTimeout(() => this.dismiss(child), idleMs).unref();
    }
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = this.launch();
    return child.once('exit', () => this.dismiss(child));
  }

  private dismiss(child: ChildProcessWithoutNullStreams): void {
    if (this.child === child) this.child = undefined;
    child.stdin.end();
  }
}

/** A process that only waits for questions must not keep Node from exiting. */
function holdOpen(child: ChildProcessWithoutNullStreams, isHeld: boolean): void {
  for (const handle of [child, ...child.stdio.filter((pipe) => pipe instanceof Socket)]) {
    if (isHeld) handle.ref();
    else handle.unref();
  }
}
