import { messageOf } from '../../base/errors';
import type { Command } from '../../base/process';
import { checkCommand } from '../../gates/command';
import type { GateProblem } from '../../gates/gate';
import { testCommands } from '../journal/spec';
import type { RunContext } from './context';
import { leasePrepared } from './setup';

/** Runs every test command on the merged result, so that one which always fails does not hide another. */
export async function testResult(context: RunContext): Promise<void> {
  const { state, append, signal } = context;
  const commit = state.tip;
  append({ type: 'tests-started', commit });
  const outcome: { problems: GateProblem[]; failed: Command[]; error?: string } = {
    problems: [],
    failed: [],
  };
  try {
    for (const command of testCommands(state.spec)) {
      const problems = await runTests(context, command, commit);
      outcome.problems.push(...problems);
      if (problems.length > 0) outcome.failed.push(command);
    }
  } catch (error) {
    const advice = state.spec.test
      ? ''
      : '\nTo go without the tests that were found, dispatch with --no-tests.';
    outcome.error = messageOf(error) + advice;
  }
  if (!signal.aborted) append({ type: 'tests-finished', commit, ...outcome });
}

/** In a clean worktree. */
export async function runTests(
  context: RunContext,
  command: Command,
  commit: string,
): Promise<GateProblem[]> {
  const lease = await leasePrepared(context, commit);
  try {
    const { problems } = await checkCommand(command, lease.worktree, context.signal);
    lease.requirePresent();
    return problems;
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}
