import path from 'node:path';
import type { Config, ConfigFile, LintCommand } from '../base/config';
import { SetupError, type Problem } from '../base/errors';
import { findProgram, whereSought } from '../base/programs';
import type { Repository } from '../git/repository';
import { detectBiome, detectEslint, detectFlake8, detectGoVet, detectRuff } from './linting/detect';
import { FILES, type Linter } from './linting/linter';
import { inVirtualEnvironments, Project } from './linting/project';

export type { Linter };

const DETECTORS = {
  eslint: detectEslint,
  biome: detectBiome,
  ruff: detectRuff,
  flake8: detectFlake8,
  'go vet': detectGoVet,
};

export type LinterKind = keyof typeof DETECTORS;

/** A configured linter stands in for the detected one, which may be the very one that cannot be found. */
export function kindsToDetect({ gates }: Config): LinterKind[] {
  const standsIn = (kind: LinterKind, { format, command }: LintCommand) =>
    kind === 'eslint' || kind === 'ruff'
      ? format === kind
      : kind.split(' ').every((word) => command.some((it) => path.basename(it, '.exe') === word));
  const kinds = gates.detectLinters ? (Object.keys(DETECTORS) as LinterKind[]) : [];
  return kinds.filter((kind) => !gates.lint.some((entry) => standsIn(kind, entry)));
}

export const detectLinters = async (
  project: Project,
  kinds: readonly LinterKind[],
): Promise<(Linter | Problem)[]> =>
  (await Promise.all(kinds.map(async (kind) => DETECTORS[kind](project)))).flat();

/** Finds the linters that a run will use, without running any. Throws a SetupError when one is missing. */
export async function resolveLinters(
  repo: Repository,
  trackedFiles: readonly string[],
  { config, problemAt }: ConfigFile,
): Promise<Linter[]> {
  // Like set-up, a worker may have a linter that is not here.
  const project = new Project(repo, trackedFiles, Boolean(config.setup ?? config.workers));
  const found = [
    ...(await detectLinters(project, kindsToDetect(config))),
    ...config.gates.lint.map((entry, n) =>
      configure(entry, project, (text) => problemAt(['gates', 'lint', n, 'command'], text)),
    ),
  ];
  const problems = found.filter((it) => 'severity' in it);
  if (problems.length > 0) throw new SetupError(problems);
  return found.filter((it) => 'command' in it);
}

function configure(
  entry: LintCommand,
  project: Project,
  refuse: (message: string) => Problem,
): Linter | Problem {
  const [program = '', ...args] = entry.command;
  const joined = args.find((word) => word !== FILES && word.includes(FILES));
  if (joined !== undefined) {
    return refuse(`In "${joined}", ${FILES} is part of an argument. Make it an item of the list by itself.`);
  }
  const root = project.inCheckout('.');
  const programs = placesOfProgram(program, project);
  const found = programs.map((it) => findProgram(it, root)).find(Boolean);
  if (!found && !project.hasSetup) {
    return refuse(
      `The linter "${program}" ${whereSought(program, root)}. Install it, or correct the command.`,
    );
  }
  const needsPackages =
    entry.format === 'eslint' ||
    ['npm', 'npx'].includes(program) ||
    [found, ...args].some((word) => word?.split(/[\\/]/).includes('node_modules'));
  const packages = needsPackages ? project.packages() : undefined;
  return { name: path.basename(program), ...entry, programs, packages };
}

function placesOfProgram(program: string, project: Project): string[] {
  if (path.isAbsolute(program)) return [program];
  if (path.basename(program) === program) {
    const local = [`node_modules/.bin/${program}`, ...inVirtualEnvironments('.', program)];
    return [...project.placesOf(local), program];
  }
  const file = path.posix.normalize(program.replaceAll(path.sep, '/'));
  return project.tracked.includes(file) ? [`./${file}`] : project.placesOf([file]);
}
