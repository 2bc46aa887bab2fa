import { posix } from 'node:path';
import { addToList } from '../base/values';
import { foldersAbove } from './patterns';

/** The files at HEAD, for telling what a path in a plan means. */
export class TrackedFiles {
  private readonly byName = new Map<string, string[]>();
  private readonly byLowerCase = new Map<string, string[]>();
  private readonly paths: Set<string>;
  private readonly folders = new Set<string>();

  constructor(paths: readonly string[]) {
    this.paths = new Set(paths);
    for (const path of paths) {
      const name = posix.basename(path);
      addToList(this.byName, name, path);
      if (this.folders.has(path.slice(0, -name.length))) continue;
      for (const folder of foldersAbove(path)) this.folders.add(folder);
    }
  }

  /** As outside a repository, where nothing can be told from the files. */
  get isEmpty(): boolean {
    return this.paths.size === 0;
  }

  has(path: string): boolean {
    return this.paths.has(path);
  }

  hasFolder(path: string): boolean {
    return this.folders.has(`${path}/`);
  }

  /** The one file that differs from this path only in letter case, as `makefile` does from `Makefile`. */
  spelling(path: string): string | undefined {
    if (this.byLowerCase.size === 0)
      for (const it of this.paths) addToList(this.byLowerCase, it.toLowerCase(), it);
    const found = this.byLowerCase.get(path.toLowerCase());
    return found?.length === 1 ? found[0] : undefined;
  }

  below(folder: string): string[] {
    return this.hasFolder(folder) ? [...this.paths].filter((path) => path.startsWith(`${folder}/`)) : [];
  }

  /** The file that a path, or the end of one, stands for, when it can be only one. */
  complete(ending: string): string | undefined {
    if (this.has(ending)) return ending;
    const found = this.byName.get(posix.basename(ending))?.filter((path) => path.endsWith(`/${ending}`));
    return found?.length === 1 ? found[0] : undefined;
  }
}
