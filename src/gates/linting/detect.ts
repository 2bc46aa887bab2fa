import path from 'node:path';
import { CONFIG_FILE } from '../../base/config';
import type { Problem } from '../../base/errors';
import { globBelow, upFrom } from '../folders';
import { FLAKE8_FILES, FLAKE8_SECTION, flake8Exclusions } from './flake8-settings';
import { FILES, type Linter } from './linter';
import { inVirtualEnvironments, type Project } from './project';

const ESLINT_SCRIPT = 'node_modules/eslint/bin/eslint.js';
const BIOME_SCRIPT = 'node_modules/@biomejs/biome/bin/biome';
const BIOME_SETTINGS = /^\.?biome\.jsonc?$/;

/** The folders below this one that have a linter of their own, as globs. */
const takenOver = (folder: string, folders: string[]) =>
  folders.filter((it) => it !== folder && upFrom(it).includes(folder)).map((it) => globBelow(it, '**'));

const nameIn = (tool: string, folder: string) => (folder === '.' ? tool : `${tool} in ${folder}`);

function notInstalled(tool: string, remedy: string): Problem {
  const message =
    `This repository configures ${tool}, which is not installed. ${remedy}, or in ${CONFIG_FILE} ` +
    'give a `setup` command that installs it or set `gates.detectLinters` to false.';
  return { severity: 'error', message };
}

/** One linter for each package with its own configuration, since ESLint reads the one where it is started. */
export async function detectEslint(project: Project): Promise<(Linter | Problem)[]> {
  const packages = new Set(['.', ...project.foldersWith(/^package\.json$/)]);
  const flat = project.foldersWith(/^eslint\.config\.[cm]?[jt]s$/).filter((it) => packages.has(it));
  const legacy = [
    ...project.foldersWith(/^\.eslintrc(\.(c?js|json|ya?ml))?$/),
    ...(await project.foldersWhere('package.json', /"eslintConfig"\s*:/)),
  ].filter((it) => packages.has(it));
  const configured = new Set([...flat, ...legacy]);
  const dependents = await project.foldersWhere('package.json', /"eslint"\s*:/);

  const folders = [...configured].filter((folder) => {
    if (folder === '.') return true;
    // ESLint finds a nested .eslintrc by itself.
    if (!flat.includes(folder) && upFrom(folder).some((it) => it !== folder && configured.has(it)))
      return false;
    // An example or a template that was never installed must not stop every run.
    const willInstall = project.hasSetup && upFrom(folder).some((it) => dependents.includes(it));
    return willInstall || project.findUp(folder, ESLINT_SCRIPT);
  });

  return folders.map((folder) => {
    const script = project.findUp(folder, ESLINT_SCRIPT);
    if (!script && !project.hasSetup) return notInstalled('ESLint', 'Install your npm packages');
    const isFlat = flat.includes(folder);
    // A flat configuration skips the files it has no parser for. An .eslintrc reads them as JavaScript.
    const typescript =
      isFlat || project.findUp(folder, 'node_modules/@typescript-eslint/parser') ? ',ts,cts,mts,tsx' : '';
    const extensions = `js,cjs,mjs,jsx${typescript}${isFlat ? ',vue,svelte,astro' : ''}`;
    // Otherwise ESLint fails when a job fixes a suppressed problem.
    const hasSuppressions = project.tracked.includes(path.posix.join(folder, 'eslint-suppressions.json'));
    const flags = hasSuppressions ? ['--pass-on-unpruned-suppressions'] : [];
    return {
      name: nameIn('ESLint', folder),
      files: [globBelow(folder, `**/*.{${extensions}}`)],
      except: takenOver(folder, folders),
      command: [script ?? ESLINT_SCRIPT, '--format', 'json', ...flags, FILES],
      format: 'eslint',
      programs: project.placesOf(upFrom(folder).map((it) => path.posix.join(it, ESLINT_SCRIPT))),
      isNodeScript: true,
      folder,
      env: { ESLINT_USE_FLAT_CONFIG: String(isFlat) },
      packages: project.packages(),
    };
  });
}

/** One linter, since ruff finds the nearest configuration for each file. */
export async function detectRuff(project: Project): Promise<(Linter | Problem)[]> {
  const folders = [
    ...project.foldersWith(/^\.?ruff\.toml$/),
    ...(await project.foldersWhere('pyproject.toml', /^\s*\[\s*tool\.ruff[\].\s]/m)),
  ];
  if (folders.length === 0) return [];
  const homes = [...new Set(['.', ...folders])];
  const programs = [...project.placesOf(homes.flatMap((it) => inVirtualEnvironments(it, 'ruff'))), 'ruff'];
  const found = project.installed(programs);
  if (!found && !project.hasSetup) {
    return folders.includes('.') ? [notInstalled('ruff', 'Install it in .venv or on PATH')] : [];
  }
  // The configuration may turn fixing on, and a file named on the command line is otherwise never excluded.
  const flags = ['--output-format=json', '--no-fix', '--no-fix-only', '--no-cache', '--force-exclude'];
  return [
    {
      name: 'ruff',
      files: [...new Set(folders)].map((folder) => globBelow(folder, '**/*.{py,pyi}')),
      command: [found ?? 'ruff', 'check', ...flags, FILES],
      format: 'ruff',
      programs,
      listFlag: '--show-files',
    },
  ];
}

/** One linter for each root configuration. Biome 2 finds those that are nested in one by itself. */
export async function detectBiome(project: Project): Promise<(Linter | Problem)[]> {
  const settings = project.tracked.filter((file) => BIOME_SETTINGS.test(path.posix.basename(file)));
  const isNested = /"root"\s*:\s*false|"extends"\s*:\s*"\/\/"/;
  const nested = await project.foldersWhere(
    [...new Set(settings.map((it) => path.posix.basename(it)))],
    isNested,
  );
  const packages = project.foldersWith(/^package\.json$/);
  const dependents = await project.foldersWhere('package.json', /"@biomejs\/biome"\s*:/);
  const onPath = project.installed(['biome']);
  const folders = project.foldersWith(BIOME_SETTINGS).filter((folder) => {
    if (folder === '.') return true;
    if (nested.includes(folder) || !packages.includes(folder)) return false;
    const willInstall = project.hasSetup && upFrom(folder).some((it) => dependents.includes(it));
    return willInstall || (project.findUp(folder, BIOME_SCRIPT) ?? onPath);
  });

  return folders.map((folder) => {
    const script = project.findUp(folder, BIOME_SCRIPT);
    if (!script && !onPath && !project.hasSetup) return notInstalled('Biome', 'Install your npm packages');
    const scripts = project.placesOf(upFrom(folder).map((it) => path.posix.join(it, BIOME_SCRIPT)));
    // Biome also comes as a program by itself, which serves where npm does not supply it.
    const isStandalone = onPath && !script && !(project.hasSetup && dependents.length > 0);
    const flags = ['--reporter=github', '--colors=off', '--max-diagnostics=none'];
    const lenient = ['--no-errors-on-unmatched', '--files-ignore-unknown=true'];
    return {
      name: nameIn('Biome', folder),
      files: [
        globBelow(folder, '**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,json,jsonc,css,graphql,gql,vue,svelte,astro}'),
      ],
      except: takenOver(folder, folders),
      command: [isStandalone ? 'biome' : (script ?? BIOME_SCRIPT), 'lint', ...flags, ...lenient, FILES],
      format: 'biome',
      programs: isStandalone ? ['biome'] : scripts,
      isNodeScript: !isStandalone,
      folder,
      listFlag: '--verbose',
      trial: settings.filter((file) => path.posix.dirname(file) === folder),
      // Its settings may extend a package's.
      packages: project.packages(),
    };
  });
}

/** One linter for each folder with settings, since flake8 reads those where it is started. */
export async function detectFlake8(project: Project): Promise<(Linter | Problem)[]> {
  const all = await project.filesWhere(FLAKE8_FILES, FLAKE8_SECTION);
  const dependents = all.length > 0 ? await project.foldersWhere('pyproject.toml', /\bflake8\b/) : [];
  const usable = all
    .filter((it) => it === all.find(({ folder }) => folder === it.folder))
    .map((settings) => {
      const venvs = upFrom(settings.folder).flatMap((it) => inVirtualEnvironments(it, 'flake8'));
      const programs = [...project.placesOf(venvs), 'flake8'];
      return { ...settings, programs, found: project.installed(programs) };
    })
    .filter(
      ({ folder, found }) => found ?? (folder === '.' || (project.hasSetup && dependents.includes(folder))),
    );
  const folders = usable.map(({ folder }) => folder);
  return usable.map(({ file, folder, text, programs, found }) => {
    if (!found && !project.hasSetup) return notInstalled('flake8', 'Install it in .venv or on PATH');
    return {
      name: nameIn('flake8', folder),
      files: [globBelow(folder, '**/*.py')],
      except: takenOver(folder, folders),
      command: [found ?? 'flake8', '--format=default', '--no-show-source', FILES],
      format: 'flake8',
      programs,
      folder,
      skips: flake8Exclusions(text),
      trial: [file],
    };
  });
}

/** One linter for all modules, since Go finds each package's own. */
export function detectGoVet(project: Project): (Linter | Problem)[] {
  const modules = project
    .foldersWith(/^go\.mod$/)
    .filter((it) => !/(^|\/)(testdata|vendor|[_.][^/]+)(\/|$)/.test(it));
  const hasRoot = modules.includes('.');
  if (modules.length === 0) return [];
  if (!project.installed(['go'])) {
    if (!hasRoot) return [];
    if (!project.hasSetup) return [notInstalled('go vet', 'Put Go on PATH')];
  }
  // An example that no longer builds must not stop every run.
  const main = hasRoot
    ? ['.']
    : modules.filter((it) => !/\/|^(example|sample|fixture|template)s?$/i.test(it));
  return [
    {
      name: 'go vet',
      files: modules.map((folder) => globBelow(folder, '**/{*.go,go.mod}')),
      // What `go vet ./...` passes over.
      except: modules.map((folder) => globBelow(folder, '**/{testdata,vendor,_*,.*}/**')),
      command: ['go', 'vet', '.'],
      format: 'go-vet',
      programs: ['go'],
      trial: main.map((folder) => path.posix.join(folder, 'go.mod')),
    },
  ];
}
