import { posix } from 'node:path';
import type { Command } from '../../base/process';
import { testCommands, type RunSpec } from './spec';
import type { DispatchedState, RunState } from './state';

/* Installs and tests that the run's own jobs add. The user confirms them up front, as the project's own scripts. */

export const MANIFESTS = ['package.json', 'pyproject.toml', 'go.mod', 'Cargo.toml'];

/** The files that can bring a project an install or a test command. */
export const PROJECT_FILES = [
  ...MANIFESTS,
  ...['GNUmakefile', 'makefile', 'Makefile', 'setup.cfg', 'tox.ini', 'conftest.py', 'pyrightconfig.json'],
  ...['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml', 'mypy.ini', '.mypy.ini'],
];

export const isProjectFile = (file: string): boolean => PROJECT_FILES.includes(posix.basename(file));

/** How a worktree of this run is set up. */
export const setupFor = ({ spec, base }: DispatchedState) => ({
  setup: spec.setup,
  detectsSince: spec.ownScripts?.setup ? base : undefined,
});

export const mayHaveGainedTests = ({ spec, jobs }: RunState): boolean =>
  !!spec?.ownScripts?.tests && [...jobs.values()].some((job) => job.landed?.files.some(isProjectFile));

/** The confirmed test commands, and those that were found on the result when it was last tested. */
export const resultTests = ({ spec, tests }: RunState): Command[] => [
  ...testCommands(spec),
  ...(tests?.added ?? []),
];

/** For the confirmation, since these commands cannot be listed before a job has written them. */
export function describeOwnScripts({ ownScripts }: RunSpec): string | undefined {
  if (!ownScripts) return undefined;
  const kinds = [ownScripts.setup && 'installs', ownScripts.tests && 'tests'].filter(Boolean).join(' and ');
  return `The project's own scripts will run too: any ${kinds} that the jobs add.`;
}
