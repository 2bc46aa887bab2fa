import { formatCommand, type Command } from '../../base/process';
import { listSome } from '../../base/text';
import { checkCommand } from '../../gates/command';
import type { GateResult } from '../../gates/gate';
import { checkLint } from '../../gates/lint';
import type { Lease } from '../../git/pool/lease';
import { findBash } from '../../git/program';
import type { Worktree } from '../../git/worktree/worktree';
import type { Check, Commands } from './executor';
import { failsAsBefore, requireOwnFailure, type Suspects } from './outside-failures';
import type { SetupContext } from './setup';
import type { Workbench } from './workbench';

/** What an agent installed for itself is no part of its work. */
const INSTALLED = /(^|\/)(node_modules|\.?venv)\/?$/;

type CheckContext = SetupContext & { bench: Workbench; lease: Lease };

export async function runCheck(
  { check, base, tree }: { check: Check; base: string; tree: string },
  context: CheckContext,
): Promise<GateResult> {
  const { signal, bench, lease } = context;
  const { worktree } = lease;
  if (check.kind !== 'lint' || check.linters.length > 0) bench.holds(undefined);
  switch (check.kind) {
    case 'lint': {
      const change = { place: worktree.origin.repo, base, tree, files: check.files };
      return checkLint(change, worktree, check.linters, signal);
    }
    case 'commands':
      return runCommands(check, context);
    case 'tests':
      return runTests(check.command, check.suspects, context).finally(() => worktree.stopProcesses());
  }
}

async function runTests(command: Command, suspects: Suspects | undefined, context: CheckContext) {
  const { worktree } = context.lease;
  const runIn = async (place: Worktree) => (await checkCommand(command, place, context.signal)).problems;
  const problems = await runIn(worktree);
  context.lease.requirePresent();
  const lines = [formatCommand(command)];
  if (suspects) await requireOwnFailure(context, { ...suspects, problems, lines, worktree, runIn });
  return { problems, unchecked: [] };
}

/** Runs a job's own commands in order. Later ones build on earlier ones, so the first failure ends it. */
async function runCommands({ commands, ignored, suspects }: Commands, context: CheckContext) {
  const { lease, signal } = context;
  const { worktree } = lease;
  const leftOut = [...new Set(ignored)].filter((it) => !INSTALLED.test(it));
  // Ignored files will not land, so nothing may pass thanks to them.
  if (leftOut.length > 0) {
    const installed = ignored.filter((it) => INSTALLED.test(it));
    await worktree.removeLitter([...lease.kept, ...installed], { ignored: true });
    await lease.include();
  }
  let unchecked: string[] = [];
  for (const [at, step] of commands.entries()) {
    const problems = await runCommand(step, worktree, signal, suspects.changed);
    if (problems.length === 0) continue;
    const ran = commands.slice(0, at + 1);
    const runIn = async (other: Worktree) => {
      for (const earlier of ran.slice(0, -1)) await runCommand(earlier, other, signal);
      return runCommand(step, other, signal);
    };
    const lines = ran.map((it) => it.command);
    const failed = { ...suspects, problems, lines, worktree, runIn };
    if (await failsAsBefore(context, failed, step.passedOn)) {
      unchecked = suspects.changed;
      continue;
    }
    await requireOwnFailure(context, failed);
    const message = `Git ignores ${listSome(leftOut)}, so that does not land and was removed before the command ran.`;
    return { problems: leftOut.length > 0 ? [...problems, { message }] : problems, unchecked: [] };
  }
  return { problems: [], unchecked };
}

async function runCommand(
  { command, cwd, env, expect_exit_code: expectExitCode, timeoutSec }: Commands['commands'][number],
  worktree: Worktree,
  signal: AbortSignal,
  changed?: string[],
) {
  // Plans are written for bash, with `source` and the like, and sh is often something smaller.
  const bash = process.platform === 'win32' ? findBash() : findBash() && 'bash';
  const options = { cwd, env, expectExitCode, timeoutMs: timeoutSec && timeoutSec * 1000, changed };
  return (await checkCommand(bash ? [bash, '-c', command] : command, worktree, signal, options)).problems;
}
