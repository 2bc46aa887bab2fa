import { messageOf } from '../../base/errors';
import type { Command } from '../../base/process';
import { checkCommand } from '../../gates/command';
import type { RunContext } from './context';
import { leasePrepared } from './setup';

/** Runs `gates.test` on the merged result, in a clean worktree. */
export async function testResult(context: RunContext, command: Command): Promise<void> {
  const { state, append, signal } = context;
  const commit = state.tip;
  append({ type: 'tests-started', commit });
  const outcome = await runTests(context, command, commit).catch((error: unknown) => {
    return { problems: [], error: messageOf(error) };
  });
  if (!signal.aborted) append({ type: 'tests-finished', commit, ...outcome });
}

async function runTests(context: RunContext, command: Command, commit: string) {
  const lease = await leasePrepared(context, commit, { pristine: true });
  try {
    return { problems: (await checkCommand(command, lease.worktree, context.signal)).problems };
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}
