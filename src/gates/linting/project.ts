import { existsSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../base/programs';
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
    private readonly revision = 'HEAD',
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

  /** The folders whose file of one of these names, as committed, has matching text. */
  async foldersWhere(names: string | string[], text: RegExp): Promise<string[]> {
    return (await this.filesWhere(names, text)).map(({ folder }) => folder);
  }

  async filesWhere(names: string | string[], pattern: RegExp) {
    const files = [names]
      .flat()
      .flatMap((name) =>
        this.tracked.filter((it) => path.posix.basename(it) === name && !INSTALLED.test(it)),
      );
    const committed = files.map((file) => `${this.revision}:${file}`);
    const blobs = await readBlobs(this.repo, committed);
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

  /** The first of these programs that is installed now. */
  installed(programs: string[]): string | undefined {
    return programs.find((it) => findProgram(it, this.repo.workTree));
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
