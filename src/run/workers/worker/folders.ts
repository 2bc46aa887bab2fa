import path from 'node:path';
import { destination, listFolder } from '../../../base/files';
import { poolHome, WorktreePool } from '../../../git/pool/pool';
import type { Repository } from '../../../git/repository';

export const workerFolder = (worker: string): string => path.join(destination(poolHome()), 'workers', worker);
export const mirrorsFolder = (worker: string): string => path.join(workerFolder(worker), 'repositories');

export function repositoryAt(workTree: string): Repository {
  const gitDir = path.join(workTree, '.git');
  return { workTree, gitDir, commonDir: gitDir };
}

/** Stops the agents that this worker left running when it was killed, and saves their work. */
export async function rescueAgents(worker: string): Promise<void> {
  const folder = mirrorsFolder(worker);
  for (const name of listFolder(folder))
    await new WorktreePool(repositoryAt(path.join(folder, name))).rescue();
}
