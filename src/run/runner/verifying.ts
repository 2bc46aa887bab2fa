import { findProgram } from '../../base/programs';
import { checkCommand } from '../../gates/command';
import type { GateResult } from '../../gates/gate';
import type { Worktree } from '../../git/worktree';
import type { Job, Verification } from '../../plan/manifest';
import type { RunContext } from './context';

/** Runs a job's own commands in order. Later ones build on earlier ones, so the first failure ends it. */
export async function runVerification(
  { state, signal }: RunContext,
  job: Job,
  commands: readonly Verification[],
  worktree: Worktree,
): Promise<GateResult> {
  // Plans are written for bash, with `source` and the like, and sh is often something smaller.
  const bash = process.platform !== 'win32' && findProgram('bash', worktree.workTree) && 'bash';
  for (const step of commands) {
    const seconds = job.verify?.includes(step) ? job.timeout_sec : state.manifest.test_contract?.timeout_s;
    const result = await checkCommand(bash ? [bash, '-c', step.command] : step.command, worktree, signal, {
      cwd: step.cwd,
      env: step.env,
      expectExitCode: step.expect_exit_code,
      timeoutMs: seconds && seconds * 1000,
    });
    if (result.problems.length > 0) return result;
  }
  return { problems: [], unchecked: [] };
}
