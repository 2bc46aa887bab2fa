import { createHash } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { destination, listFolder } from '../../../base/files';
import { Exchange } from '../../../git/exchange';
import { runGit } from '../../../git/plumbing';
import { poolHome, WorktreePool } from '../../../git/pool/pool';
import type { Repository } from '../../../git/repository';
import { LocalExecutor } from '../../attempt/local-executor';
import { Run } from '../../store/run';

/** After its last use. It outlasts a runner's gates and its wait to land. */
const WORKSPACE_KEPT_MS = 10 * 60_000;

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);

export const workerFolder = (worker: string): string => path.join(destination(poolHome()), 'workers', worker);
const mirrorsFolder = (worker: string) => path.join(workerFolder(worker), 'repositories');

function repositoryAt(workTree: string): Repository {
  const gitDir = path.join(workTree, '.git');
  return { workTree, gitDir, commonDir: gitDir };
}

/** Stops the agents that this worker left running when it was killed, and saves their work. */
export async function rescueAgents(worker: string): Promise<void> {
  const folder = mirrorsFolder(worker);
  for (const name of listFolder(folder))
    await new WorktreePool(repositoryAt(path.join(folder, name))).rescue();
}

/** One job's hold on a worktree, from its attempt through its checks and fix rounds. */
export interface Workspace {
  run: Run;
  executor: LocalExecutor;
}

/** A worker's copy of one remote's objects. It has no checkout, and so no .worktreeinclude files. */
export class Mirror {
  readonly exchange: Exchange;
  private readonly pool: WorktreePool;
  private readonly workspaces = new Map<
    string,
    Workspace & { turn: Promise<unknown>; expiry?: NodeJS.Timeout }
  >();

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

  /** A workspace serves one request at a time. */
  use<T>(name: string, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const run = new Run(this.repo, digest(name));
    const workspace = this.workspaces.get(name) ?? {
      run,
      executor: new LocalExecutor(run, this.pool),
      turn: Promise.resolve(),
    };
    this.workspaces.set(name, workspace);
    clearTimeout(workspace.expiry);
    const result = workspace.turn.then(() => work(workspace));
    const turn = (workspace.turn = result
      .catch(() => undefined)
      .then(() => {
        if (workspace.turn === turn)
          workspace.expiry = setTimeout(() => void this.release(name), WORKSPACE_KEPT_MS).unref();
      }));
    return result;
  }

  async release(name: string): Promise<void> {
    const workspace = this.workspaces.get(name);
    if (!workspace) return;
    this.workspaces.delete(name);
    await workspace.turn;
    clearTimeout(workspace.expiry);
    workspace.executor.release(name);
    rmSync(workspace.run.folder, { recursive: true, force: true });
  }
}
