import { randomUUID } from 'node:crypto';
import { messageOf } from '../../base/errors';
import type { Command } from '../../base/process';
import type { GateProblem } from '../../gates/gate';
import { addedTests } from '../attempt/detect/added';
import { mayHaveGainedTests, setupFor } from '../model/own-scripts';
import { testCommands } from '../model/spec';
import type { TestRun } from '../model/stages/checks';
import { landings } from '../model/state';
import type { RunContext } from '../jobs/context';
import type { RunEvent } from '../model/events';

/** Runs every test command on the merged result, so that one which always fails does not hide another. */
export async function testResult(context: RunContext): Promise<RunEvent> {
  const { state } = context;
  const commit = state.tip;
  const outcome: Omit<TestRun, 'commit'> & { failed: Command[] } = { problems: [], failed: [] };
  try {
    if (mayHaveGainedTests(state)) outcome.added = await testsAddedAt(context, commit);
    for (const command of [...testCommands(state.spec), ...(outcome.added ?? [])]) {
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
  const none = (testCommands(state.spec).length === 0 && !outcome.added?.length) || undefined;
  return { type: 'tests-finished', commit, ...outcome, none };
}

export const testsAddedAt = ({ run, state }: RunContext, commit: string): Promise<Command[]> =>
  addedTests(run.repo, { ...setupFor(state), base: state.base, known: testCommands(state.spec) }, commit);

/** In a clean worktree. With a `base`, throws a SetupError when both fail for a reason outside the repository. */
export async function runTests(
  context: RunContext,
  command: Command,
  commit: string,
  base?: string,
): Promise<GateProblem[]> {
  const { state, signal, executor } = context;
  const { jobs } = state.manifest;
  const changed = landings(state).flatMap((it) => it.files);
  const landed = jobs.every((job) => state.jobs.get(job.id)?.landed);
  const suspects = base ? { jobs, changed, base, landed } : undefined;
  const check = { kind: 'tests', command, suspects } as const;
  const workspace = `tests@${randomUUID()}`;
  try {
    return (
      await executor.check({ workspace, base: commit, tree: commit, ...setupFor(state), check }, signal)
    ).problems;
  } finally {
    executor.release(workspace);
  }
}
