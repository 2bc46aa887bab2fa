import type { Config } from '../../base/config';
import { formatCommand } from '../../base/process';
import { findProgram } from '../../base/programs';
import { programOf } from '../../gates/readiness';
import { listFiles } from '../../git/objects';
import type { Repository } from '../../git/repository';
import type { DispatchOptions, RunSpec } from '../journal/spec';
import { detectTests } from './test-detection';

/** What is to run on the merged result. Scripts are read at the run's base, so a resume proposes the same ones. */
export async function testsOf(
  repo: Repository,
  base: string,
  { gates }: Config,
  options: DispatchOptions,
): Promise<{ commands: Pick<RunSpec, 'test' | 'detectedTests'>; warnings: string[] }> {
  if (options.tests === false || gates.test === false) return { commands: {}, warnings: [] };
  if (gates.test) return { commands: { test: gates.test }, warnings: [] };
  const warnings: string[] = [];
  const found = (await detectTests(repo, base, await listFiles(repo, base))).filter((command) => {
    const program = programOf(command);
    // A program with a path is one that set-up installs in the worktree.
    if (!program || /[\\/]/.test(program) || findProgram(program, repo.workTree)) return true;
    warnings.push(
      `\`${formatCommand(command)}\` will not run on the result, since ${program} is not installed.`,
    );
    return false;
  });
  return { commands: found.length > 0 ? { detectedTests: found } : {}, warnings };
}
