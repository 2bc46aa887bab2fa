import { existsSync, mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { killMarked } from '../../base/process-tree';
import { runGit, type GitPlace } from '../plumbing';
import { layoutOf } from '../trees';
import { withoutNamedHooks } from '../user-settings';
import { backdate } from './file-times';
import { unsmudgedLfsStore } from './filters';
import { despiteObstacles, sweepFolders } from './leftovers';
import { respelled } from './letter-case';
import { looseEntries } from './listings';
import { coveredBy } from './path-sets';
import { PrivateGit } from './private-git';
import { EXACT_MODES, OTHERS, SavedIndex } from './saved-index';
import { Snapshotter, type Snapshot } from './snapshot';
import { pathsInside, Submodules, type Origin } from './submodules';
import { forgetTouched, identityOf, replaceTouched, takeTouched } from './touched';

const MARKER = 'SHARDYARD_WORKTREE';
/** What is installed there is never a job's work, even where git does not ignore it. */
const INSTALLED = /^(.*?\/)??(node_modules|\.?venv|__pycache__)\//;

const CHECK_OUT = ['read-tree', '--reset', '-u', '--no-recurse-submodules'];
const CHECK_OUT_CHANGES = ['read-tree', '-m', '-u', '--no-recurse-submodules'];

/**
 * One pooled worktree. Programs that run in it find a private repository, and may do anything to that. Shardyard's own
 * commands use the user's repository, never its HEAD, and an index of their own that was saved before the agent ran.
 */
export class Worktree implements GitPlace {
  /** The part of its programs' environment that nothing may override. */
  readonly marker: Record<string, string>;
  /** Why set-up fails with the job's own files. No gate that runs a program here passes meanwhile. */
  setupFailure?: string;
  /** The commit of the last reset. To Shardyard's own commands here, `HEAD` is the user's. */
  head = '';
  readonly gitDir: string;
  readonly commonDir?: string;
  readonly privateGit: PrivateGit;
  readonly index: SavedIndex;
  private readonly variables: NodeJS.ProcessEnv;
  private readonly submodules: Submodules<Worktree>;

  constructor(
    readonly workTree: string,
    stateFolder: string,
    readonly origin: Origin,
  ) {
    this.privateGit = new PrivateGit(workTree, path.join(stateFolder, 'git'), origin.sources);
    // Nothing is to be written to the user's copy of a submodule.
    this.gitDir = origin.path === '.' ? origin.repo.gitDir : this.privateGit.gitDir;
    if (origin.path === '.') this.commonDir = origin.repo.commonDir;
    this.marker = { [MARKER]: workTree };
    this.variables = { ...this.marker, GIT_CONFIG_GLOBAL: this.privateGit.globalConfig };
    this.index = new SavedIndex(this, stateFolder);
    this.submodules = new Submodules<Worktree>(
      this,
      path.join(stateFolder, 'modules'),
      (...inner) => new Worktree(...inner),
    );
  }

  /** Gives the environment for a program that is about to run here, by which `stopProcesses` finds its descendants. */
  admitProgram(): NodeJS.ProcessEnv {
    // That program may touch any file.
    forgetTouched(this.workTree);
    return this.variables;
  }

  setVariables(variables: NodeJS.ProcessEnv): void {
    Object.assign(this.variables, variables);
  }

  variable(name: string): string | undefined {
    return this.variables[name];
  }

  stopProcesses(): void {
    killMarked(MARKER, this.workTree);
  }

  /** Makes this a clean checkout of `commit`. Untracked paths in `keep` stay. */
  async reset(commit: string, keep: readonly string[] = []): Promise<void> {
    this.head = commit;
    await this.index.restore();
    const isFirst = !existsSync(this.index.file);
    const hookless = await withoutNamedHooks(this.origin.repo);
    mkdirSync(this.workTree, { recursive: true });
    const { links } = await despiteObstacles(this.workTree, async () => {
      this.index.unlock();
      await this.privateGit.reset(commit);
      await this.spellAsTracked(commit);
      const checkOut = (how: string[]) => this.index.git([...hookless, ...EXACT_MODES, ...how, commit]);
      const touched = takeTouched(this.workTree, identityOf(this.index.file));
      const isDone =
        touched && (await replaceTouched(this.workTree, touched, () => checkOut(CHECK_OUT_CHANGES)));
      if (!isDone) await checkOut(CHECK_OUT);
      this.index.commit = commit;
      const layout = await layoutOf(this, commit);
      if (isFirst && backdate(this.workTree, layout, this.index.file))
        await this.index.git(['update-index', '-q', '--ignore-submodules', '--refresh']);
      if (looseEntries(this.workTree, layout)?.every((it) => keep.includes(it))) return layout;
      await this.index.git(['clean', '-ffdxq', ...sparing(keep)]);
      sweepFolders(
        this.workTree,
        layout.folders.map((folder) => folder.path),
      );
      return layout;
    });
    const lfsStore = await unsmudgedLfsStore(this.origin.repo, this.origin.gitDirs);
    // `git lfs checkout` goes by HEAD, which only the private repository has at `commit`.
    if (lfsStore) {
      const { env } = this.index;
      await runGit(this.privateGit, ['-c', `lfs.storage=${lfsStore}`, 'lfs', 'checkout'], { env });
    }
    this.privateGit.takeIndex(this.index.file);
    if (links.length === 0) await this.privateGit.forgetSubmodules();
    await this.submodules.fill(links, (inner, at, folder) => inner.reset(at, pathsInside(folder, keep)));
  }

  /** Makes the tracked files those of `revision`, and leaves HEAD and ignored files as they are. */
  async show(revision: string): Promise<void> {
    forgetTouched(this.workTree);
    this.index.commit = undefined;
    await this.spellAsTracked(revision);
    await despiteObstacles(this.workTree, () => this.index.git([...CHECK_OUT, revision]));
    await this.submodules.fill(await this.submodules.listAt(revision), async (inner, commit) => {
      await despiteObstacles(inner.workTree, () => inner.privateGit.reset(commit));
      await inner.show(commit);
      inner.privateGit.takeIndex(inner.index.file);
    });
  }

  /** Removes what tools left since the last snapshot, so that the next one does not blame the agent. */
  async removeLitter(keep: readonly string[], { ignored = false } = {}): Promise<void> {
    const clean = ['clean', ignored ? '-ffdxq' : '-fdq', ...sparing(keep)];
    await despiteObstacles(this.workTree, () => this.index.git(clean));
    for (const [folder, inner] of this.submodules.present)
      await inner.removeLitter(pathsInside(folder, keep), { ignored });
  }

  /** The tracked files that match these git pathspecs, or all of them. */
  async tracked(pathspecs: readonly string[] = []): Promise<{ path: string; oid: string }[]> {
    const entries = await this.index.list(['ls-files', '-z', '--stage', '--', ...pathspecs]);
    return entries.map((entry) => ({
      path: entry.slice(entry.indexOf('\t') + 1),
      oid: entry.split(' ', 2)[1] ?? '',
    }));
  }

  /** The paths that git does not track here, with a folder standing for all it holds. */
  async untracked(): Promise<string[]> {
    const own = await this.index.list(OTHERS);
    return [...own, ...(await this.fromSubmodules((inner) => inner.untracked()))];
  }

  /** What these untracked paths hold, file by file, unless a folder is ignored as a whole or holds installed packages. */
  async itemize(paths: readonly string[]): Promise<string[]> {
    const args = [
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '--ignored=matching',
      '--untracked-files=all',
      '--ignore-submodules=all',
    ];
    const entries = await this.index.list(args);
    const items = entries.filter((entry) => /^[?!]/.test(entry)).map((entry) => entry.slice(3));
    const nested = await this.fromSubmodules((inner, folder) => inner.itemize(pathsInside(folder, paths)));
    const own = items.filter(coveredBy(paths)).map((item) => INSTALLED.exec(item)?.[0] ?? item);
    return [...nested, ...new Set(own)];
  }

  /** Records the files as they are now, whatever the agent committed, staged or hid. Edits in submodules go beside `ref`. */
  snapshot(base: string, skip: readonly string[], ref: string): Promise<Snapshot> {
    this.stopProcesses();
    return new Snapshotter(this, this.index, this.submodules).take(base, skip, ref);
  }

  /** A checkout would leave a name in the letter case that an earlier job gave it. */
  private async spellAsTracked(revision: string): Promise<void> {
    for (const { onDisk, tracked } of await respelled(this, this.origin.repo, () => revision))
      renameSync(onDisk, path.join(onDisk, '..', path.basename(tracked)));
  }

  private async fromSubmodules(
    list: (inner: Worktree, folder: string) => Promise<string[]>,
  ): Promise<string[]> {
    const lists = [...this.submodules.present].map(async ([folder, inner]) =>
      (await list(inner, folder)).map((it) => `${folder}/${it}`),
    );
    return (await Promise.all(lists)).flat();
  }
}

const sparing = (paths: readonly string[]) =>
  paths.flatMap((kept) => ['-e', `/${kept.replace(/[\\*?[ ]/g, '\\$&')}`]);
