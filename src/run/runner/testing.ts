import * as z from 'zod';
import { messageOf } from '../../base/errors';
import { tryJson, unfenced } from '../../base/json-in-text';
import { formatCommand, type Command } from '../../base/process';
import { checkCommand } from '../../gates/command';
import type { GateProblem } from '../../gates/gate';
import { readBlobs } from '../../git/objects';
import type { Worktree } from '../../git/worktree';
import { testCommands } from '../journal/spec';
import { landings } from '../journal/state';
import { notice, type RunContext } from './context';
import { requireOwnFailure } from './outside-failures';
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
    await reportEditedScripts(context, commit);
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
  if (!signal.aborted) append({ type: 'tests-finished', commit, ...outcome });
}

const packageFile = z.object({ scripts: z.record(z.string(), z.string()) });

/** The user confirmed the commands as they were at the base, and a job may have made one say less. */
async function reportEditedScripts(context: RunContext, commit: string): Promise<void> {
  const { run, state } = context;
  if (!landings(state).some(({ files }) => files.includes('package.json'))) return;
  const blobs = await readBlobs(
    run.repo,
    [state.base, commit].map((it) => `${it}:package.json`),
  );
  const [before, after] = blobs.map(
    (blob) => packageFile.safeParse(tryJson(unfenced(String(blob)))).data?.scripts,
  );
  for (const name of testCommands(state.spec).flatMap((command) => formatCommand(command).split(' '))) {
    if (before && Object.hasOwn(before, name) && before[name] !== after?.[name])
      notice(
        context,
        `The run changed the "${name}" script that tests it, from \`${before[name] ?? ''}\` to \`${after?.[name] ?? ''}\`.`,
      );
  }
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
