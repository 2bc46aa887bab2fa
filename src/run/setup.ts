import { createHash } from 'node:crypto';
import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { stampOf } from '../base/files';
import { describeExit, formatCommand, runProcess } from '../base/process';
import { tail } from '../base/text';
import type { Lease } from '../git/pool';
import type { RunContext } from './context';
import type { SetupStep } from './setup-detection';

const LOCKFILES = ['*.lock', '*.lockb', '*-lock.*', 'npm-shrinkwrap.json', 'go.sum', 'requirements*.txt'].map(
  (name) => `:(glob)**/${name}`,
);

/** A worktree at `commit`, prepared by the `setup` command. In a `pristine` one, nothing has changed what that made. */
export async function leasePrepared(
  context: RunContext,
  commit: string,
  { pristine = false } = {},
): Promise<Lease> {
  const lease = await context.pool.lease(commit);
  try {
    if (pristine && (await hasChanged(lease))) {
      lease.remember({ setup: undefined });
      await lease.worktree.reset(commit);
    }
    await prepare(context, lease, commit);
    return lease;
  } catch (error) {
    lease.release();
    throw error;
  }
}

async function prepare({ state, signal }: RunContext, lease: Lease, commit: string): Promise<void> {
  const steps = [state.spec.setup ?? []].flat() as unknown[];
  const setup = (
    typeof steps[0] === 'object'
      ? (steps[0] as SetupStep).command
      : steps.length > 0
        ? state.spec.setup
        : undefined
  ) as SetupStep['command'] | undefined;
  const { worktree } = lease;
  if (!setup && !lease.setup) return;
  const inputs = JSON.stringify([setup, await worktree.fingerprint(LOCKFILES)]);
  const fingerprint = createHash('sha256').update(inputs).digest('hex');
  // What it made may since have been deleted, or committed.
  const untracked = await worktree.untracked();
  const intact = lease.kept.every((made) => untracked.includes(made));
  if (lease.setup?.fingerprint === fingerprint && intact) return;

  lease.remember({ setup: undefined });
  if (!setup) return worktree.reset(commit);
  const result = await runProcess(setup, {
    cwd: worktree.workTree,
    env: worktree.env,
    signal,
    keep: 100_000,
  });
  if (result.exitCode !== 0) {
    throw new SetupError(
      `The setup command (${formatCommand(setup)}) ${describeExit(result)}. ` +
        `Fix it and dispatch again.\n${tail(result.stdout + result.stderr)}`,
    );
  }
  // What set-up changed in tracked files is not the job's doing.
  await worktree.show(commit);
  const made = await worktree.untracked();
  const skipped = (await worktree.itemize(made)).map((it): [string, string] => [
    it,
    stampOf(path.join(worktree.workTree, it)),
  ]);
  lease.remember({ setup: { fingerprint, made, skipped, finishedAt: Date.now() + 1 } });
}

async function hasChanged({ setup, worktree }: Lease): Promise<boolean> {
  const isNewer = async (file: string): Promise<boolean> => {
    const stats = await lstat(file).catch(() => undefined);
    if (!stats || stats.ctimeMs > (setup?.finishedAt ?? 0)) return true;
    return stats.isDirectory() && anyIsNewer(file, await readdir(file));
  };
  const anyIsNewer = async (folder: string, names: string[]) =>
    (await Promise.all(names.map((name) => isNewer(path.join(folder, name))))).includes(true);
  return anyIsNewer(worktree.workTree, setup?.made ?? []);
}
