import {
  constants,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { listFolder, renameOver } from '../../base/files';
import { memo } from '../../base/memo';
import { despiteObstacles, removeFolder } from './leftovers';
import { gitFields, runGit, type GitPlace } from '../plumbing';
import { privateConfig, SHARED_READING_MS } from './private-config';
import type { Repository } from '../repository';

/** The repositories that a private one is made from. */
export interface GitSources {
  /** Has the configuration. */
  settings: GitPlace;
  /** The git folders whose objects it borrows. The first also has the refs. */
  stores: string[];
  /** The git folders to look in for `COPIED`, best first. */
  folders: string[];
}

export const sourcesOf = (repo: Repository): GitSources => ({
  settings: repo,
  stores: [repo.commonDir],
  folders: [repo.gitDir, repo.commonDir],
});

/** What git-crypt and transcrypt look for in a worktree's own git folder. */
export const FILTER_KEYS = ['git-crypt', 'crypt'];
const COPIED = ['shallow', 'info/exclude', 'info/attributes', ...FILTER_KEYS];
const COPIED_REFS = ['heads', 'tags', 'remotes', 'notes', 'replace'].map((kind) => `refs/${kind}`);
/** What set-up has fetched, which later jobs need too. */
const FETCHED = ['modules', 'lfs'];
const OWNER_ONLY = 0o700;

const knownRefs = memo<{ stdout: Buffer }>(16, SHARED_READING_MS);

/** Takes each from the first folder that has it. Through a link, `git-crypt lock` would delete the user's key. */
export function copyFrom(folders: string[], names: string[], gitDir: string): void {
  for (const name of names) {
    const original = folders.map((folder) => path.join(folder, name)).find(existsSync);
    if (original) cpSync(original, path.join(gitDir, name), { recursive: true, dereference: true });
  }
}

/**
 * The repository that programs in a worktree find. It borrows the user's objects and has copies of all else, so
 * nothing that is done to it reaches theirs.
 */
export class PrivateGit implements GitPlace {
  /** Stands in for the user's global configuration, which `git config --global` would change. */
  readonly globalConfig: string;

  constructor(
    readonly workTree: string,
    readonly gitDir: string,
    private readonly sources: GitSources,
  ) {
    this.globalConfig = path.join(gitDir, 'global-config');
  }

  /** Makes it anew, with a detached HEAD at `commit`. */
  async reset(commit: string): Promise<void> {
    const link = path.join(this.workTree, '.git');
    await removeFolder(link);
    await despiteObstacles(this.gitDir, async () => {
      for (const name of listFolder(this.gitDir).filter((it) => !FETCHED.includes(it)))
        await rm(path.join(this.gitDir, name), { recursive: true, force: true });
    });
    await Promise.all([this.configure(commit), this.copyRefs()]);
    mkdirSync(this.workTree, { recursive: true });
    writeFileSync(link, `gitdir: ${this.gitDir}\n`);
  }

  /** Makes it usable, and keeps what it holds. */
  configure(commit: string): Promise<void> {
    return despiteObstacles(this.gitDir, () => this.writeSettings(commit));
  }

  private async writeSettings(commit: string): Promise<void> {
    const { settings, stores, folders } = this.sources;
    // Keys and tokens are copied here.
    mkdirSync(this.gitDir, { recursive: true, mode: OWNER_ONLY });
    for (const folder of ['objects/info', 'refs/heads', 'refs/tags', 'hooks', 'info'])
      mkdirSync(path.join(this.gitDir, folder), { recursive: true });
    this.write('objects/info/alternates', stores.map((it) => `${path.join(it, 'objects')}\n`).join(''));
    if (!existsSync(path.join(this.gitDir, 'HEAD'))) this.write('HEAD', `${commit}\n`);
    copyFrom(folders, COPIED, this.gitDir);
    const config = await privateConfig(settings, this.gitDir, commit);
    this.write('config', config.local);
    writeFileSync(this.globalConfig, config.global);
  }

  takeIndex(original: string): void {
    const index = path.join(this.gitDir, 'index');
    // A kill in the middle of the copy must not leave half an index.
    const draft = `${index}.draft`;
    copyFileSync(original, draft, constants.COPYFILE_FICLONE);
    // Git re-reads files as new as the index. A copy with a later time would miss a same-size edit.
    const second = Math.floor(statSync(original).mtimeMs / 1000);
    utimesSync(draft, second, second);
    renameOver(draft, index);
  }

  /** The files that an agent's sparse checkout took off the disk were not deleted. */
  async undoSparseCheckout(): Promise<void> {
    if (!existsSync(path.join(this.gitDir, 'info', 'sparse-checkout'))) return;
    const hidden = (await gitFields(this, ['ls-files', '-z', '-t']))
      .filter((entry) => entry.startsWith('S ') && !existsSync(path.join(this.workTree, entry.slice(2))))
      .map((entry) => `${entry.slice(2)}\0`);
    const args = ['checkout-index', '--ignore-skip-worktree-bits', '-z', '--stdin'];
    // Git exits with 1 where the agent has put something else in a file's way, which then stays.
    await runGit(this, args, { input: hidden.join(''), accept: [1] });
  }

  /** False when no branch or stash was changed, or when an agent has damaged it past reading. */
  async mayHoldWork(): Promise<boolean> {
    // The copied refs have no log.
    if (!existsSync(path.join(this.gitDir, 'logs', 'refs'))) return false;
    return (await runGit(this, ['rev-parse', '--git-dir'], { accept: [128] })).exitCode === 0;
  }

  /** The clone behind an agent's `submodule add` would make the next agent's fail. */
  forgetSubmodules(): Promise<void> {
    return removeFolder(path.join(this.gitDir, 'modules'));
  }

  private async copyRefs(): Promise<void> {
    const [gitDir] = this.sources.stores;
    if (!gitDir) return;
    const list = ['for-each-ref', '--format=%(objectname) %(refname) %(symref)', ...COPIED_REFS];
    const { stdout } = await knownRefs(gitDir, () => runGit({ gitDir, workTree: gitDir }, list));
    const packed: string[] = [];
    // A ref's name need not be UTF-8.
    for (const line of stdout.toString('latin1').split('\n').filter(Boolean)) {
      const [oid = '', name = '', target] = line.split(' ');
      if (target)
        this.write(Buffer.from(name, 'latin1').toString(), Buffer.from(`ref: ${target}\n`, 'latin1'));
      else packed.push(`${oid} ${name}\n`);
    }
    this.write('packed-refs', Buffer.from(packed.join(''), 'latin1'));
  }

  private write(name: string, content: string | Buffer): void {
    const file = path.join(this.gitDir, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}
