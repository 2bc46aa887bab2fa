import { existsSync, lstatSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { listFolder, unlessMissing } from '../../base/files';
import { Worktree } from '../../git/worktree';
import type { Change } from '../gate';
import type { Linter, Packages } from './linter';

/** A folder in which linters see one revision at a time. */
export interface Stage {
  root: string;
  env: NodeJS.ProcessEnv;
  show(revision: string): Promise<void>;
}

/** The worktree, and for linters that need the user's npm packages, a private copy that can see them. */
export class Stages {
  private readonly own: Stage;
  private copy?: Stage;
  private readonly copyFolder: string;

  constructor(
    private readonly worktree: Worktree,
    change: Change,
  ) {
    this.own = stage(worktree, change.tree, (revision) => worktree.show(revision));
    // Whoever holds the worktree holds this name too, and clears what a killed run left there.
    this.copyFolder = `${worktree.workTree}.lint`;
  }

  async for({ packages }: Linter): Promise<Stage> {
    if (!packages || packages.folders.length === 0) return this.own;
    const isInstalled = (folder: string) =>
      existsSync(path.join(this.worktree.workTree, folder, 'node_modules'));
    if (packages.hasSetup && packages.folders.some(isInstalled)) return this.own;
    return (this.copy ??= await this.makeCopy(packages));
  }

  async close(): Promise<void> {
    await rm(this.copyFolder, { recursive: true, force: true });
  }

  /**
   * Pointing Node at the packages would load plugins, but the type checker and import resolvers search the disk,
   * and would blame the job for every import. Links in the worktree itself would let an agent write through them.
   */
  private async makeCopy({ checkout, folders }: Packages): Promise<Stage> {
    await this.close();
    const root = path.join(this.copyFolder, 'tree');
    mkdirSync(root, { recursive: true });
    const copy = new Worktree(realpathSync(root), this.worktree.gitDir, this.copyFolder);
    // jiti, which loads a TypeScript configuration, would cache beside the real packages.
    const env = { ...this.worktree.env, JITI_FS_CACHE: 'false' };
    return stage({ workTree: copy.workTree, env }, undefined, async (revision) => {
      await copy.show(revision);
      for (const folder of folders) {
        const home = path.join(copy.workTree, folder);
        const modules = path.join(home, 'node_modules');
        // The job may have deleted the package, or put a link in its place.
        if (unlessMissing(() => realpathSync(home)) !== home || isTaken(modules)) continue;
        // The worktree comes second, for packages that the job added.
        for (const from of [checkout, this.worktree.workTree]) {
          linkPackages(path.join(from, folder, 'node_modules'), modules);
        }
      }
    });
  }
}

function stage(
  { workTree, env }: Pick<Worktree, 'workTree' | 'env'>,
  shown: string | undefined,
  checkOut: (revision: string) => Promise<void>,
): Stage {
  const show = async (revision: string) => {
    if (revision !== shown) await checkOut(revision);
    shown = revision;
  };
  return { root: workTree, env, show };
}

const isTaken = (file: string) => unlessMissing(() => lstatSync(file)) !== undefined;

/** Links each package and not the whole folder, so that caches written to node_modules stay in the copy. */
function linkPackages(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const name of listFolder(from)) {
    const [source, link] = [path.join(from, name), path.join(to, name)];
    if (name.startsWith('@')) linkPackages(source, link);
    else if ((name === '.bin' || !name.startsWith('.')) && !isTaken(link))
      symlinkSync(source, link, 'junction');
  }
}
