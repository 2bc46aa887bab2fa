import { existsSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_FILE } from '../../base/config';
import type { Problem } from '../../base/errors';
import { findProgram } from '../../base/programs';
import { FILES, type Linter } from './linter';
import { globBelow, inVirtualEnvironments, upFrom, type Project } from './project';

const ESLINT_SCRIPT = 'node_modules/eslint/bin/eslint.js';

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
  const findUp = (folder: string, file: string) =>
    upFrom(folder)
      .map((it) => path.posix.join(it, file))
      .find((it) => existsSync(project.inCheckout(it)));

  const folders = [...configured].filter((folder) => {
    if (folder === '.') return true;
    // ESLint finds a nested .eslintrc by itself.
    if (!flat.includes(folder) && upFrom(folder).some((it) => it !== folder && configured.has(it)))
      return false;
    // An example or a template that was never installed must not stop every run.
    const willInstall = project.hasSetup && upFrom(folder).some((it) => dependents.includes(it));
    return willInstall || findUp(folder, ESLINT_SCRIPT);
  });

  return folders.map((folder) => {
    const script = findUp(folder, ESLINT_SCRIPT);
    if (!script && !project.hasSetup) return notInstalled('ESLint', 'Install your npm packages');
    const isFlat = flat.includes(folder);
    // A flat configuration skips the files it has no parser for. An .eslintrc reads them as JavaScript.
    const typescript =
      isFlat || findUp(folder, 'node_modules/@typescript-eslint/parser') ? ',ts,cts,mts,tsx' : '';
    const extensions = `js,cjs,mjs,jsx${typescript}${isFlat ? ',vue,svelte,astro' : ''}`;
    // Otherwise ESLint fails when a job fixes a suppressed problem.
    const hasSuppressions = project.tracked.includes(path.posix.join(folder, 'eslint-suppressions.json'));
    const flags = hasSuppressions ? ['--pass-on-unpruned-suppressions'] : [];
    return {
      name: folder === '.' ? 'ESLint' : `ESLint in ${folder}`,
      files: [globBelow(folder, `**/*.{${extensions}}`)],
      except: folders
        .filter((it) => it !== folder && upFrom(it).includes(folder))
        .map((it) => globBelow(it, '**')),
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
  const found = programs.find((it) => findProgram(it, project.inCheckout('.')));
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
