import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal, SetupError } from '../base/errors';
import { lockHolder } from '../base/lock';
import { openRepository, type Repository } from '../git/repository';
import { accept, meaningOf, startDetachedRunner, type Proposal } from '../run/engine';
import { catchUpWithGit, isInside, readState, type Run } from '../run';

const POLL_MS = 100;

/** The server's repository, and the runner processes that it has started to do the work. */
export class Runners {
  /** A runner takes a moment to get its lock, and is live from the start. */
  private readonly runners = new Set<{ id: string }>();
  private readonly crashes = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly cli: string,
  ) {}

  /** Opened for each call, so that a server started too early says what is wrong and then recovers. */
  async repo(): Promise<Repository> {
    const repo = await openRepository(this.folder);
    const notes = await catchUpWithGit(repo);
    // Recovery notes appear only once, so they get an answer of their own.
    if (notes.length > 0) throw new Refusal(`${notes.join(' ')} Tell the user, then call again.`);
    return repo;
  }

  crashOf(run: Run): string | undefined {
    return this.crashes.get(run.id);
  }

  /** Gives whether the run is still live. */
  async waitFor(run: Run, seconds: number, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + seconds * 1000;
    while (this.isLive(run)) {
      if (Date.now() >= deadline) return true;
      await sleep(POLL_MS, undefined, { signal });
    }
    return false;
  }

  /** One at a time, or two calls could both find a run new, and the second would rewrite the first. */
  start(proposal: Proposal): Promise<void> {
    const started = this.queue.then(() => this.startNow(proposal));
    this.queue = started.catch(() => undefined);
    return started;
  }

  private isLive(run: Run): boolean {
    return [...this.runners].some(({ id }) => id === run.id) || lockHolder(run.lock) !== undefined;
  }

  private async startNow(proposal: Proposal): Promise<void> {
    const { run, state: seen } = proposal.target;
    const now = readState(run);
    if (now && meaningOf(now.spec) !== meaningOf(seen?.spec ?? proposal.spec))
      throw new SetupError(
        `Run ${run.id} has been dispatched in the meantime, with other jobs or settings. Call status to see it.`,
      );
    await accept(proposal);
    const runner = { id: run.id };
    this.runners.add(runner);
    this.crashes.delete(run.id);
    void startDetachedRunner(run, this.cli)
      .catch((error: unknown) => this.crashes.set(run.id, messageOf(error)))
      .then(() => this.runners.delete(runner));
  }
}

/** A chat agent that is held to its workspace must not read other files through this server. */
export function fileIn(repo: Repository, name: string): string {
  if (isInside(repo, name)) return path.resolve(repo.workTree, name);
  throw new SetupError(`${name} is outside the repository at ${repo.workTree}. Save the plan in it.`);
}
