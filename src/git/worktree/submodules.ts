import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { listFolder, unlessMissing } from '../../base/files';
import { removeFolder } from './leftovers';
import { gitLine, type GitPlace } from '../plumbing';
import type { GitSources, PrivateGit } from './private-git';
import { resolveCommit, type Repository } from '../repository';
import { readEdit, saveEdit } from './submodule-edits';
import { layoutOf, type TreeEntry } from '../trees';

/** What a worktree is a copy of: the user's repository, or a submodule of it at any depth. */
export interface Origin {
  repo: Repository;
  /** From the repository's root. */
  path: string;
  /** Where the user has its objects. */
  gitDirs: string[];
  sources: GitSources;
}

/** What `Submodules` needs of a worktree. */
export interface Checkout extends GitPlace {
  origin: Origin;
  privateGit: PrivateGit;
  snapshot(base: string, skip: readonly string[], ref: string): Promise<{ tree: string; files: unknown[] }>;
}

/** These paths, as a submodule at `folder` knows them. */
export const pathsInside = (folder: string, paths: readonly string[]): string[] =>
  paths.filter((it) => it.startsWith(`${folder}/`)).map((it) => it.slice(folder.length + 1));

/**
 * A worktree's submodules. Each is a worktree too, with a repository of its own that borrows the objects of the
 * user's copy: nothing is fetched, and nothing that an agent does there reaches that copy.
 */
export class Submodules<Worktree extends Checkout> {
  /** The submodules that have files, by path. */
  readonly present = new Map<string, Worktree>();

  constructor(
    private readonly outer: Worktree,
    private readonly stateFolder: string,
    private readonly open: (workTree: string, stateFolder: string, origin: Origin) => Worktree,
  ) {}

  /** Starts no git in a worktree that never had one. */
  async listAt(revision: string): Promise<TreeEntry[]> {
    if (!existsSync(this.stateFolder)) return [];
    return (await layoutOf(this.outer, revision)).links;
  }

  /** Has `update` bring each to its commit. One that the user has not checked out is left empty, as it is for them. */
  async fill(links: TreeEntry[], update: (inner: Worktree, commit: string, path: string) => Promise<void>) {
    this.present.clear();
    for (const link of links) {
      const state = this.stateOf(link);
      mkdirSync(state, { recursive: true });
      const stores = this.storesOf(link);
      if (stores.length === 0) {
        const folder = path.join(this.outer.workTree, link.path);
        for (const stale of [folder, path.join(state, 'index')]) await removeFolder(stale);
        mkdirSync(folder, { recursive: true });
        continue;
      }
      const commit = (await hasCommit(stores, link.oid)) ? link.oid : await this.commitBeforeEdit(link);
      const inner = this.attach(link, stores);
      await update(inner, commit, link.path);
      this.present.set(link.path, inner);
    }
  }

  /** Gives the commit that a snapshot must record for this submodule, which the agent left at `left`. */
  async snapshot(link: TreeEntry, left: string, skip: readonly string[], ref: string): Promise<string> {
    const folder = path.join(this.outer.workTree, link.path);
    if (!unlessMissing(() => lstatSync(folder).isDirectory())) return link.oid;
    const stores = this.storesOf(link);
    if (stores.length === 0 && listFolder(folder).length === 0) return link.oid;
    // A commit that only this worktree has is an edit like any other.
    const isMoved = left !== link.oid && (await hasCommit(this.usersCopies(link), left));
    const base = isMoved ? left : link.oid;
    const inner = this.attach(link, stores);
    await inner.privateGit.configure(base);
    const from = stores.length > 0 ? base : await gitLine(inner, ['mktree']);
    const { tree, files } = await inner.snapshot(from, pathsInside(link.path, skip), ref);
    return files.length > 0 ? saveEdit(inner, this.outer.origin.repo, { from, to: tree, ref, base }) : base;
  }

  private async commitBeforeEdit(link: TreeEntry): Promise<string> {
    const edit = await readEdit(this.outer.origin.repo, link.oid);
    if (edit) return edit.base;
    throw new SetupError(
      `Your copy of the submodule ${this.nameOf(link)} lacks commit ${link.oid.slice(0, 12)}, and Shardyard ` +
        'fetches nothing. Run "git submodule update --init --recursive", then dispatch again.',
    );
  }

  private nameOf(link: TreeEntry): string {
    return path.posix.join(this.outer.origin.path, link.path);
  }

  private stateOf(link: TreeEntry): string {
    return path.join(this.stateFolder, createHash('sha256').update(link.path).digest('hex').slice(0, 12));
  }

  private usersCopies(link: TreeEntry): string[] {
    const { repo, gitDirs } = this.outer.origin;
    const checkedOut = gitDirOf(path.join(repo.workTree, this.nameOf(link)));
    return [...new Set([checkedOut, ...gitDirs.map((it) => path.join(it, 'modules', link.path))])].filter(
      hasObjects,
    );
  }

  /** `setup` may have cloned one that the user has not. */
  private storesOf(link: TreeEntry): string[] {
    return [
      ...this.usersCopies(link),
      ...[path.join(this.outer.privateGit.gitDir, 'modules', link.path)].filter(hasObjects),
    ];
  }

  private attach(link: TreeEntry, stores: string[]): Worktree {
    const { repo } = this.outer.origin;
    const [gitDir] = stores;
    const sources = { settings: gitDir ? { gitDir, workTree: gitDir } : repo, stores, folders: stores };
    const origin = { repo, path: this.nameOf(link), gitDirs: this.usersCopies(link), sources };
    const inner = this.open(path.join(this.outer.workTree, link.path), this.stateOf(link), origin);
    mkdirSync(inner.workTree, { recursive: true });
    return inner;
  }
}

const hasObjects = (gitDir: string) => existsSync(path.join(gitDir, 'objects', 'info'));

async function hasCommit(gitDirs: string[], commit: string): Promise<boolean> {
  for (const gitDir of gitDirs) if (await resolveCommit({ gitDir, workTree: gitDir }, commit)) return true;
  return false;
}

export function gitDirOf(workTree: string): string {
  const link = path.join(workTree, '.git');
  if (!unlessMissing(() => statSync(link).isFile())) return link;
  return path.resolve(workTree, readFileSync(link, 'utf8').replace('gitdir:', '').trim());
}
