import { existsSync } from 'node:fs';
import path from 'node:path';
import { readBlobs } from '../../git/objects';
import type { Repository } from '../../git/repository';
import { upFrom } from '../folders';
import type { Packages } from './linter';

/** Other people's packages, which some projects commit. Their settings are not the project's. */
const INSTALLED = /(^|\/)(node_modules|bower_components|site-packages)\//;

/** What linters are detected from. Paths are git's, and the root folder is `.`. */
export class Project {
  constructor(
    private readonly repo: Repository,
    readonly tracked: readonly string[],
    readonly hasSetup: boolean,
  ) {}

  inCheckout(file: string): string {
    return path.resolve(this.repo.workTree, file);
  }

  /** The folders that hold a tracked file whose name matches. */
  foldersWith(name: RegExp): string[] {
    const files = this.tracked.filter(
      (file) => name.test(path.posix.basename(file)) && !INSTALLED.test(file),
    );
    return [...new Set(files.map((file) => path.posix.dirname(file)))];
  }

  /** The folders whose file of this name, as committed, has matching text. */
  async foldersWhere(name: string, text: RegExp): Promise<string[]> {
    return (await this.filesWhere(name, text)).map(({ folder }) => folder);
  }

  async filesWhere(name: string, pattern: RegExp): Promise<{ file: string; folder: string; text: string }[]> {
    const files = this.tracked.filter((file) => path.posix.basename(file) === name && !INSTALLED.test(file));
    const names = files.map((file) => `HEAD:${file}`);
    const blobs = await readBlobs(this.repo, names);
    return files
      .map((file, n) => ({ file, folder: path.posix.dirname(file), text: String(blobs[n]) }))
      .filter(({ text }) => pattern.test(text));
  }

  /** The nearest such file in the checkout, tracked or not, from this folder upwards. */
  findUp(folder: string, file: string): string | undefined {
    return upFrom(folder)
      .map((it) => path.posix.join(it, file))
      .find((it) => existsSync(this.inCheckout(it)));
  }

  /** Where to look for an untracked program. Without `setup`, one in the worktree could only be the agent's. */
  placesOf(files: string[]): string[] {
    const inWorktree = this.hasSetup ? files.map((file) => `./${file}`) : [];
    return [...inWorktree, ...files.map((file) => this.inCheckout(file))];
  }

  packages(): Packages {
    const folders = [...new Set(['.', ...this.foldersWith(/^package\.json$/)])].filter((folder) =>
      existsSync(this.inCheckout(`${folder}/node_modules`)),
    );
    return { checkout: this.repo.workTree, folders, hasSetup: this.hasSetup };
  }
}

export function inVirtualEnvironments(folder: string, program: string): string[] {
  const bin = process.platform === 'win32' ? 'Scripts' : 'bin';
  return ['.venv', 'venv'].map((venv) => path.posix.join(folder, venv, bin, program));
}
