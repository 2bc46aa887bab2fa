import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Exchange } from '../../../git/exchange';
import { runGit } from '../../../git/plumbing';
import { WorktreePool } from '../../../git/pool/pool';
import { resolveCommit, type Repository } from '../../../git/repository';
import { LocalExecutor } from '../../attempt/local-executor';
import { Run } from '../../store/run';
import { refsOf, replyRef, requestRef, type Ticket } from '../protocol';
import { mirrorsFolder, repositoryAt } from './folders';

/** A run's replies within this time share one look at the remote. */
const SHARED_LOOK_MS = 5000;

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
  /** By the run's folder, as is `toLookAt`. */
  private readonly fetchedAt = new Map<string, number>();
  private readonly toLookAt = new Set<string>();
  private readonly leaving = new AbortController();
  private looks = Promise.resolve();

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

  /**
   * False if the run has been cleaned, which may be all that could be done to call its jobs off. Its other requests come
   * along, so one that has waited only briefly in the queue needs no connection of its own.
   */
  async fetchRequest(ticket: Ticket): Promise<boolean> {
    const [ref, all] = [requestRef(ticket), requestRef({ ...ticket, commit: '*' })];
    // Git writes the ref last. One that it has packed since is fetched again, which does no harm.
    const isHere = () => existsSync(path.join(this.repo.gitDir, ref));
    const age = Date.now() - (this.fetchedAt.get(ticket.folder) ?? 0);
    if (age < ticket.heartbeatSeconds * 1000 && isHere()) return true;
    await this.exchange.fetch(`+${all}:${all}`);
    this.fetchedAt.set(ticket.folder, Date.now());
    return isHere() || !!(await resolveCommit(this.repo, ref));
  }

  async pushReply(ticket: Ticket, commit: string): Promise<void> {
    await this.exchange.push(commit, replyRef(ticket, commit));
    if (this.toLookAt.has(ticket.folder)) return;
    this.looks = Promise.allSettled([this.looks, this.takeBackIfCleaned(ticket.folder)]).then(
      () => undefined,
    );
  }

  /** Nobody else would remove a reply that comes after `clean`. */
  private async takeBackIfCleaned(folder: string): Promise<void> {
    this.toLookAt.add(folder);
    await sleep(SHARED_LOOK_MS, undefined, { signal: this.leaving.signal }).catch(() => undefined);
    this.toLookAt.delete(folder);
    if ((await this.exchange.list(requestRef({ folder, commit: '' }))).length > 0) return;
    this.fetchedAt.delete(folder);
    await this.exchange.removeAll(refsOf(folder));
  }

  /** Takes the looks that were put off. */
  leave(): Promise<void> {
    this.leaving.abort();
    return this.looks;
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
