import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { Exchange } from '../../../git/exchange';
import { runGit } from '../../../git/plumbing';
import { WorktreePool } from '../../../git/pool/pool';
import type { Repository } from '../../../git/repository';
import { LocalExecutor } from '../../attempt/local-executor';
import { Run } from '../../store/run';
import { requestRef, type Ticket } from '../protocol';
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
