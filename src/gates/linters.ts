import path from 'node:path';
import type { ConfigFile, LintCommand } from '../base/config';
import { SetupError, type Problem } from '../base/errors';
import { findProgram, whereSought } from '../base/programs';
import type { Repository } from '../git/repository';
import { detectBiome, detectEslint, detectFlake8, detectGoVet, detectRuff } from './linting/detect';
import { FILES, type Linter } from './linting/linter';
import { inVirtualEnvironments, Project } from './linting/project';

export type { Linter };

/** Finds the linters that a run will use, without running any. Throws a SetupError when one is missing. */
export async function resolveLinters(
  repo: Repository,
  trackedFiles: readonly string[],
  { config, problemAt }: ConfigFile,
): Promise<Linter[]> {
  // Like set-up, a worker may have a linter that is not here.
  const project = new Project(repo, trackedFiles, Boolean(config.setup ?? config.workers));
  const { detectLinters, lint } = config.gates;
  // A configured linter stands in for the detected one, which may be the very one that cannot be found.
  const detects = (format: LintCommand['format']) =>
    detectLinters && !lint.some((it) => it.format === format);
  const detectsCommand = (...words: string[]) =>
    detectLinters &&
    !lint.some(({ command }) =>
      words.every((word) => command.some((it) => path.basename(it, '.exe') === word)),
    );
  const found = [
    ...(detects('eslint') ? await detectEslint(project) : []),
    ...(detectsCommand('biome') ? await detectBiome(project) : []),
    ...(detects('ruff') ? await detectRuff(project) : []),
    ...(detectsCommand('flake8') ? await detectFlake8(project) : []),
    ...(detectsCommand('go', 'vet') ? detectGoVet(project) : []),
    ...lint.map((entry, n) =>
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
