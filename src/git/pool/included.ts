import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { readInput, unlessMissing } from '../../base/files';
import { ignoredPaths } from '../checkout/checkout';
import { gitFields } from '../plumbing';
import type { Repository } from '../repository';

const LIST = '.worktreeinclude';
const MAX_FILES = 5000;
/** Installed packages point back at the user's checkout, so tests would run the wrong code. */
const INSTALLED = ['node_modules', '.venv', 'venv'].map((name) => `:(exclude,glob)**/${name}/**`);

/** The files of the user's checkout that .worktreeinclude names and that git ignores. */
export async function includedFiles(repo: Repository): Promise<string[]> {
  const list = path.join(repo.workTree, LIST);
  if (!existsSync(list)) return [];
  // Git would take a file in another encoding for one that names nothing.
  readInput(list, LIST);
  const search = [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    `--exclude-from=${list}`,
    '--',
    '.',
    ...INSTALLED,
  ];
  const named = (await gitFields(repo, search)).filter((file) =>
    unlessMissing(() => statSync(path.join(repo.workTree, file)).isFile()),
  );
  const files = named.length > 0 ? await ignoredPaths(repo, named) : [];
  if (files.length <= MAX_FILES) return files;
  const message = `It names ${files.length} files, over the limit of ${MAX_FILES}. Narrow it, and let \`setup\` make the rest.`;
  throw new SetupError([{ severity: 'error', file: LIST, message }]);
}

/** A link is copied as the file that it leads to, so that no write reaches the user's. */
export function copyIncluded(repo: Repository, workTree: string, files: readonly string[]): void {
  removeIncluded(workTree, files);
  for (const file of files.filter((it) => isReachable(workTree, it))) {
    const copy = path.join(workTree, file);
    mkdirSync(path.dirname(copy), { recursive: true });
    unlessMissing(() => copyFileSync(path.join(repo.workTree, file), copy, constants.COPYFILE_FICLONE));
  }
}

export function removeIncluded(workTree: string, files: readonly string[]): void {
  for (const file of files.filter((it) => isReachable(workTree, it))) {
    rmSync(path.join(workTree, file), { recursive: true, force: true });
  }
}

/** False when a job has put a file, or a link to somewhere else, in the place of a folder above it. */
export function isReachable(workTree: string, file: string): boolean {
  const folder = path.posix.dirname(file);
  if (folder === '.') return true;
  const stats = unlessMissing(() => lstatSync(path.join(workTree, folder)));
  return (stats?.isDirectory() ?? true) && isReachable(workTree, folder);
}
