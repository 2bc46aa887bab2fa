import { createHash } from 'node:crypto';
import { SetupError } from '../base/errors';
import { describeExit, formatCommand, runProcess } from '../base/process';
import { tail } from '../base/text';
import type { Lease } from '../git/pool';
import type { RunContext } from './context';

const LOCKFILES = ['*.lock', '*.lockb', '*-lock.*', 'npm-shrinkwrap.json', 'go.sum', 'requirements*.txt'].map(
  (name) => `:(glob)**/${name}`,
);

/** A worktree at `commit`, prepared by the `setup` command. */
export async function leasePrepared(context: RunContext, commit: string): Promise<Lease> {
  const lease = await context.pool.lease(commit);
  try {
    await prepare(context, lease, commit);
    return lease;
  } catch (error) {
    lease.release();
    throw error;
  }
}

async function prepare({ state, signal }: RunContext, lease: Lease, commit: string): Promise<void> {
  const { setup } = state.spec;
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
  lease.remember({ setup: { fingerprint, made, skipped: await worktree.itemize(made) } });
}
