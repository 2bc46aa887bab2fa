import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Exchange } from '../../../git/exchange';
import { runGit } from '../../../git/plumbing';
import { WorktreePool } from '../../../git/pool/pool';
import type { Repository } from '../../../git/repository';
import { LocalExecutor } from '../../attempt/local-executor';
import { Run } from '../../store/run';
import { refsOf, replyRef, requestRef, type Ticket } from '../protocol';

/** A run's replies within this time share one look at the remote. */
const SHARED_LOOK_MS = 5000;
import { mirrorsFolder, repositoryAt } from './folders';

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** One job's hold on a worktree, from its attempt through its checks and fix rounds. */
export interface Workspace {
  run: Run;
  executor: LocalExecutor;
}

/** A worker's copy of one remote's objects. It has no checkout, and so no .worktreeinclude files. */
export class Mirror {
  readonly exchange: Exchange;
  private readonly pool: WorktreePool;
  private readonly workspaces = new Map<string, Workspace>();
  private readonly toLookAt = new Set<string>();

  private constructor(
    readonly repo: Repository,
    remote: string,
    signal: AbortSignal,
  ) {
    this.exchange = new Exchange(repo, remote, signal);
    this.pool = new WorktreePool(repo);
  }

  static async open(worker: string, remote: string, format: string, signal: AbortSignal): Promise<Mirror> {
    const repo = repositoryAt(path.join(mirrorsFolder(worker), digest(`${format} ${remote}`)));
    mkdirSync(repo.workTree, { recursive: true, mode: 0o700 });
    await runGit(repo, ['init', '--quiet', '--template=', `--object-format=${format}`]);
    // Submodules with relative addresses are found from it.
    await runGit(repo, ['config', 'remote.origin.url', remote]);
    return new Mirror(repo, remote, signal);
  }

  /** The run's other requests come along, so one that has waited in the queue needs no connection of its own. */
  async fetchRequest(ticket: Ticket): Promise<void> {
    // Git writes the ref last. One that it has packed since is fetched again, which does no harm.
    if (existsSync(path.join(this.repo.gitDir, requestRef(ticket)))) return;
    const all = requestRef({ ...ticket, commit: '*' });
    await this.exchange.fetch(`+${all}:${all}`);
  }

  async pushReply(ticket: Ticket, commit: string): Promise<void> {
    await this.exchange.push(commit, replyRef(ticket, commit));
    // No answer waits for this, and a worker that is ending breaks it off.
    if (!this.toLookAt.has(ticket.folder)) this.takeBackIfCleaned(ticket.folder).catch(() => undefined);
  }

  /** Nobody else would remove a reply that comes after `clean`. */
  private async takeBackIfCleaned(folder: string): Promise<void> {
    this.toLookAt.add(folder);
    await sleep(SHARED_LOOK_MS, undefined, { ref: false });
    this.toLookAt.delete(folder);
    const requests = await this.exchange.list(requestRef({ folder, commit: '' }));
    if (requests.length === 0) await this.exchange.removeAll(refsOf(folder));
  }

  workspace(name: string): Workspace {
    const run = new Run(this.repo, digest(name));
    const workspace = this.workspaces.get(name) ?? { run, executor: new LocalExecutor(run, this.pool) };
    this.workspaces.set(name, workspace);
    return workspace;
  }

  release(name: string): void {
    const { run, executor } = this.workspace(name);
    this.workspaces.delete(name);
    executor.release(name);
    rmSync(run.folder, { recursive: true, force: true });
  }
}
