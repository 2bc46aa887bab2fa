import { formatCommand } from '../../base/process';
import type { Blame } from '../model/events';
import type { RunState } from '../model/state';

export function describeBlame({ command, job, named, neverPassed, unsteady, error }: Blame): string {
  const name = `\`${formatCommand(command)}\``;
  if (job !== undefined && named) return `${name} fails in a file of job ${job}.`;
  if (neverPassed) return `${name} came with this run, and passed on no commit that was tried.`;
  if (job !== undefined) return `${name} passes before job ${job} and fails with it.`;
  if (unsteady)
    return `${name} both passed and failed on one commit, so the test is flaky and no job is blamed.`;
  if (error !== undefined) return `The job that broke ${name} could not be found: ${error}`;
  return `${name} fails on the run's base too, so no job broke it.`;
}

export const describeBlames = ({ blames }: RunState): string[] =>
  Array.isArray(blames) ? blames.map(describeBlame) : [];
