import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { listFolder, pathWithin, unlessMissing } from '../../base/files';
import { runGit } from '../../git/plumbing';
import type { Worktree } from '../../git/worktree/worktree';
import type { Linter, Packages } from './linter';

/** A folder in which linters see one revision at a time. */
interface Stage {
  root: string;
  env: NodeJS.ProcessEnv;
  show(revision: string): Promise<void>;
}

/** Chooses for each linter between the worktree and a copy that can see the user's npm packages. */
export function stagesFor(worktree: Worktree, shown: string): (tool: Pick<Linter, 'packages'>) => Stage {
  let own: Stage | undefined;
  const show = (revision: string) => worktree.show(revision);
  const inWorktree = () =>
    (own ??= skippingRepeats({ root: worktree.workTree, env: worktree.admitProgram(), show }, shown));
  const isInstalled = (folder: string) => existsSync(path.join(worktree.workTree, folder, 'node_modules'));
  let copy: Stage | undefined;
  return ({ packages }) => {
    if (!packages || packages.folders.length === 0) return inWorktree();
    if (packages.hasSetup && packages.folders.some(isInstalled)) return inWorktree();
    return (copy ??= skippingRepeats(copyWithPackages(worktree, packages)));
  };
}

function skippingRepeats(stage: Stage, shown?: string): Stage {
  const show = async (revision: string) => {
    if (revision !== shown) await stage.show(revision);
    shown = revision;
  };
  return { ...stage, show };
}

/**
 * Pointing Node at the packages would load plugins, but the type checker and import resolvers search the disk,
 * and would blame the job for every import. Links in the worktree itself would let an agent write through them.
 * The copy lies beside the worktree, under the same lease, and is kept because updating it is far quicker.
 */
function copyWithPackages(worktree: Worktree, { checkout, folders }: Packages): Stage {
  const state = `${realpathSync(worktree.workTree)}.lint`;
  const root = path.join(state, 'tree');
  const place = { gitDir: worktree.gitDir, workTree: root };
  const env = { GIT_INDEX_FILE: path.join(state, 'index') };
  const show = async (revision: string) => {
    mkdirSync(root, { recursive: true });
    // Left by a runner that was killed.
    rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
    const update = [
      'read-tree',
      '--reset',
      '-u',
      '--no-sparse-checkout',
      '--no-recurse-submodules',
      revision,
    ];
    await runGit(place, update, { env });
    await runGit(place, ['clean', '-ffdxq'], { env });
    for (const folder of folders) {
      const home = path.join(root, folder);
      const modules = path.join(home, 'node_modules');
      // The job may have deleted the package, or put a link in its place.
      if (unlessMissing(() => realpathSync(home)) !== home || isTaken(modules)) continue;
      // The worktree comes second, for packages that the job added.
      for (const from of [checkout, worktree.workTree]) {
        linkPackages(path.join(from, folder, 'node_modules'), modules, (source) =>
          inCopy(source, from, root),
        );
      }
    }
  };
  // jiti, which loads a TypeScript configuration, would cache beside the real packages.
  return { root, env: { ...worktree.admitProgram(), JITI_FS_CACHE: 'false' }, show };
}

/** A workspace's package is a link to one of the repository's own folders, and must lead to the job's version. */
function inCopy(source: string, checkout: string, copy: string): string {
  const real = unlessMissing(() => realpathSync(source));
  const folder = real && pathWithin(realpathSync(checkout), real);
  return folder === undefined || folder.split('/').includes('node_modules')
    ? source
    : path.join(copy, folder);
}

const isTaken = (file: string) => unlessMissing(() => lstatSync(file)) !== undefined;

/** Links each package and not the whole folder, so that caches written to node_modules stay in the copy. */
function linkPackages(from: string, to: string, targetOf: (source: string) => string): void {
  mkdirSync(to, { recursive: true });
  for (const name of listFolder(from)) {
    const [source, link] = [path.join(from, name), path.join(to, name)];
    const isPackage = name === '.bin' || !name.startsWith('.');
    if (name.startsWith('@')) linkPackages(source, link, targetOf);
    else if (isPackage && !isTaken(link)) symlinkSync(targetOf(source), link, 'junction');
  }
}
