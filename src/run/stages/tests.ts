import { messageOf } from '../../base/errors';
import { formatCommand, type Command } from '../../base/process';
import { checkCommand } from '../../gates/command';
import type { GateProblem } from '../../gates/gate';
import type { Worktree } from '../../git/worktree/worktree';
import { testCommands } from '../model/spec';
import { landings } from '../model/state';
import type { RunContext } from '../jobs/context';
import { requireOwnFailure } from '../attempt/outside-failures';
import { leasePrepared } from '../attempt/setup';
import type { RunEvent } from '../model/events';

/** Runs every test command on the merged result, so that one which always fails does not hide another. */
export async function testResult(context: RunContext): Promise<RunEvent> {
  const { state } = context;
  const commit = state.tip;
  const outcome: { problems: GateProblem[]; failed: Command[]; error?: string } = {
    problems: [],
    failed: [],
  };
  try {
    for (const command of testCommands(state.spec)) {
      const problems = await runTests(context, command, commit, state.base);
      outcome.problems.push(...problems);
      if (problems.length > 0) outcome.failed.push(command);
    }
  } catch (error) {
    const advice = state.spec.test
      ? ''
      : '\nTo go without the tests that were found, dispatch with --no-tests.';
    outcome.error = messageOf(error) + advice;
  }
  return { type: 'tests-finished', commit, ...outcome };
}

/** In a clean worktree. With a `base`, throws a SetupError when both fail for a reason outside the repository. */
export async function runTests(
  context: RunContext,
  command: Command,
  commit: string,
  base?: string,
): Promise<GateProblem[]> {
  const { state, signal } = context;
  const runIn = async (worktree: Worktree) => (await checkCommand(command, worktree, signal)).problems;
  const lease = await leasePrepared(context, commit);
  try {
    const { worktree } = lease;
    const problems = await runIn(worktree);
    lease.requirePresent();
    if (base) {
      const work = { jobs: state.manifest.jobs, changed: landings(state).flatMap((it) => it.files) };
      await requireOwnFailure(context, {
        ...work,
        problems,
        lines: [formatCommand(command)],
        base,
        worktree,
        runIn,
      });
    }
    return problems;
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}
