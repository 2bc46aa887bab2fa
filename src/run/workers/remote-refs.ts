import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { readOwnJson, toJson, writeAtomically } from '../../base/files';
import { shellLine } from '../../base/text';
import { Exchange } from '../../git/exchange';
import type { Run } from '../store/run';
import { refsOf } from './protocol';

/** Where a run has pushed. It is written before the first push, so that `clean` misses nothing. */
interface Pushed {
  version: 1;
  /** Has a random part, since others who use the remote may have a run of the same name. */
  folder: string;
  remotes: string[];
}

const fileOf = (run: Run) => path.join(run.folder, 'remotes.json');
const pushedBy = (run: Run) => readOwnJson(fileOf(run)) as Pushed | undefined;

/** Gives the run's folder of refs in the remote. */
export function enrolRemote(run: Run, remote: string): string {
  const folder = `${run.id.replace(/\W+/g, '-')}-${randomBytes(6).toString('hex')}`.replace(/^-/, '');
  const pushed = pushedBy(run) ?? { version: 1, folder, remotes: [] };
  if (!pushed.remotes.includes(remote))
    writeAtomically(fileOf(run), toJson({ ...pushed, remotes: [...pushed.remotes, remote] }), {
      fsync: true,
    });
  return pushed.folder;
}

export const remotesOf = (run: Run): string[] => pushedBy(run)?.remotes ?? [];

/** What the user can run once a remote is back. This repository has no such refs, so pruning removes them all. */
export function commandsToRemoveRefs(run: Run): string[] {
  const { remotes = [], folder = '' } = pushedBy(run) ?? {};
  const all = `${refsOf(folder)}*`;
  return remotes.map((remote) =>
    shellLine(['git', 'push', '--prune', '--no-verify', remote, `${all}:${all}`]),
  );
}

export async function removeRemoteRefs(run: Run): Promise<void> {
  const { remotes = [], folder = '' } = pushedBy(run) ?? {};
  for (const exchange of remotes.map((it) => new Exchange(run.repo, it))) {
    await exchange.removeAll(refsOf(folder));
    // A worker that replied meanwhile still saw its request, and so has left its reply there.
    await exchange.removeAll(refsOf(folder));
  }
}
