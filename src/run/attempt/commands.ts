import { listSome } from '../../base/text';
import { checkCommand } from '../../gates/command';
import type { GateProblem, GateResult } from '../../gates/gate';
import type { Lease } from '../../git/pool/lease';
import { findBash } from '../../git/program';
import type { Worktree } from '../../git/worktree/worktree';
import type { Job, Verification } from '../../plan/manifest';
import type { RunContext } from '../jobs/context';
import { requireOwnFailure } from './outside-failures';

/** What an agent installed for itself is no part of its work. */
const INSTALLED = /(^|\/)(node_modules|\.?venv)\/?$/;

/** Runs a job's own commands in order. Later ones build on earlier ones, so the first failure ends it. */
export async function runVerification(
  context: RunContext,
  job: Job,
  commands: readonly Verification[],
  lease: Lease,
  { base, changed, ignored }: { base: string; changed: string[]; ignored: string[] },
): Promise<GateResult> {
  const { worktree } = lease;
  const leftOut = [...new Set(ignored)].filter((it) => !INSTALLED.test(it));
  // They will not land, so nothing may pass thanks to them.
  if (leftOut.length > 0) {
    await worktree.removeLitter([...lease.kept, ...ignored.filter((it) => INSTALLED.test(it))], {
      ignored: true,
    });
    await lease.include();
  }
  for (const [at, step] of commands.entries()) {
    const problems = await runStep(context, job, step, worktree, changed);
    if (problems.length === 0) continue;
    const ran = commands.slice(0, at + 1);
    const runIn = async (other: Worktree) => {
      for (const earlier of ran.slice(0, -1)) await runStep(context, job, earlier, other);
      return runStep(context, job, step, other);
    };
    const lines = ran.map((it) => it.command);
    await requireOwnFailure(context, { problems, lines, jobs: [job], changed, base, worktree, runIn });
    const message = `Git ignores ${listSome(leftOut)}, so that does not land and was removed before the command ran.`;
    return { problems: leftOut.length > 0 ? [...problems, { message }] : problems, unchecked: [] };
  }
  return { problems: [], unchecked: [] };
}

async function runStep(
  { state, signal }: RunContext,
  job: Job,
  step: Verification,
  worktree: Worktree,
  changed?: string[],
): Promise<GateProblem[]> {
  // Plans are written for bash, with `source` and the like, and sh is often something smaller.
  const bash = process.platform === 'win32' ? findBash() : findBash() && 'bash';
  const seconds = job.verify?.includes(step) ? job.timeout_sec : state.manifest.test_contract?.timeout_s;
  const { problems } = await checkCommand(
    bash ? [bash, '-c', step.command] : step.command,
    worktree,
    signal,
    {
      cwd: step.cwd,
      env: step.env,
      expectExitCode: step.expect_exit_code,
      timeoutMs: seconds && seconds * 1000,
      changed,
    },
  );
  return problems;
}
