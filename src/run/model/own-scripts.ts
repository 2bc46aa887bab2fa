import { posix } from 'node:path';
import type { Command } from '../../base/process';
import { testCommands, type RunSpec } from './spec';
import { firstBase, type DispatchedState, type RunState } from './state';

/* Installs, tests, linters and formatters that the run's own jobs add. The user confirms them up front, as the project's own scripts. */

export const MANIFESTS = ['package.json', 'pyproject.toml', 'go.mod', 'Cargo.toml'];

/** The files that can bring a project an install or a test command. */
export const PROJECT_FILES = [
  ...MANIFESTS,
  ...['GNUmakefile', 'makefile', 'Makefile', 'setup.cfg', 'tox.ini', 'conftest.py', 'pyrightconfig.json'],
  ...['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml', 'mypy.ini', '.mypy.ini'],
];

export const isProjectFile = (file: string): boolean => PROJECT_FILES.includes(posix.basename(file));

/** How a worktree of this run is set up. A sync can bring a new package, as a job can. */
export const setupFor = (state: DispatchedState) => ({
  setup: state.spec.setup,
  detectsSince: state.spec.ownScripts?.setup ? firstBase(state) : undefined,
});

export const hasNewProjectFiles = ({ jobs }: RunState): boolean =>
  [...jobs.values()].some((job) => job.landed?.files.some(isProjectFile));

export const mayHaveGainedTests = (state: RunState): boolean =>
  !!state.spec?.ownScripts?.tests && hasNewProjectFiles(state);

/** The confirmed test commands, and those that were found on the result when it was last tested. */
export const resultTests = ({ spec, tests }: RunState): Command[] => [
  ...testCommands(spec),
  ...(tests?.added ?? []),
];

/** For the confirmation, since these commands cannot be listed before a job has written them. */
export function describeOwnScripts({ ownScripts }: RunSpec): string | undefined {
  const { setup, tests, linters = [], formatters } = ownScripts ?? {};
  const kinds = Object.entries({ installs: setup, tests, linters: linters.length > 0, formatters }).flatMap(
    ([kind, runs]) => (runs ? kind : []),
  );
  if (kinds.length === 0) return undefined;
  return `The project's own scripts will run too: any ${new Intl.ListFormat('en-GB').format(kinds)} that the jobs add.`;
}
