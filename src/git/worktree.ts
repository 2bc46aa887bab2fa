import { createHash } from 'node:crypto';
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { listFolder, renameOver, unlessMissing, writeAtomically } from '../base/files';
import { killMarked } from '../base/process-tree';
import { hasLfsPointers } from './filters';
import { layoutOf, type TreeEntry } from './layout';
import { despiteObstacles, isUnrecordable, sweepFolders } from './leftovers';
import { looseEntries } from './listings';
import { changedFiles, isRegularFile, revertPaths, type ChangedFile } from './objects';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';
import { setRef } from './refs';
import { GITLINK } from './submodule-edits';
import { pathsInside, Submodules, type Origin } from './submodules';
import { withoutNamedHooks } from './user-settings';

export interface Snapshot {
  tree: string;
  /** Against the base. */
  files: ChangedFile[];
  /** New paths that git ignores or refuses, which are not in the tree. */
  ignored: string[];
}

const MARKER = 'SHARDYARD_WORKTREE';
const CROWDED = 100;

/** What makes a worktree's git folder. All else there is an agent's lock, setting or unfinished merge. */
const PERMANENT = ['HEAD', 'commondir', 'gitdir', 'locked', 'modules', 'refs', 'reftable'];
/** A submodule's is a whole repository. */
const PERMANENT_IN_SUBMODULE = [...PERMANENT, 'config', 'lfs', 'objects', 'shallow'];

/** What a bisection or a rebase leaves among the refs that belong to one worktree. */
const PRIVATE_REFS = ['refs/bisect', 'refs/rewritten', 'refs/worktree'];

const OTHERS = ['ls-files', '-z', '--others', '--directory'];

// The user's sparse checkout would hide files from agents, and their `ignoreStat` would hide edits from us.
const WHOLE_TREE = ['-c', 'core.sparseCheckout=false', '-c', 'core.ignoreStat=false'];
// With the user's `fileMode` off, a reset would leave an agent's chmod in place.
const EXACT_MODES = process.platform === 'win32' ? [] : ['-c', 'core.fileMode=true'];

/**
 * One pooled worktree. The agent may do anything to its index and HEAD, so snapshots use a private copy
 * of the index, saved before the agent ran.
 */
export class Worktree implements GitPlace {
  /** Give this to every program run here, so that `stopProcesses` finds its descendants. */
  readonly env: Record<string, string>;
  /** The part of `env` that nothing may override. */
  readonly marker: Record<string, string>;
  /** Why set-up fails with the job's own files. No gate that runs a program here passes meanwhile. */
  setupFailure?: string;
  readonly commonDir?: string;
  private readonly savedIndex: string;
  private readonly untouchedIndex: string;
  private readonly submodules: Submodules;

  constructor(
    readonly workTree: string,
    readonly gitDir: string,
    stateFolder: string,
    readonly origin: Origin,
  ) {
    if (origin.path === '.') this.commonDir = origin.repo.commonDir;
    this.marker = { [MARKER]: workTree };
    this.env = { ...this.marker };
    this.savedIndex = path.join(stateFolder, 'index');
    this.untouchedIndex = path.join(stateFolder, 'index-untouched');
    this.submodules = new Submodules(
      this,
      path.join(stateFolder, 'modules'),
      (...inner) => new Worktree(...inner),
    );
  }

  stopProcesses(): void {
    killMarked(MARKER, this.workTree);
  }

  /**
   * Has the next reset rewrite every file that is touched from now on. It would otherwise trust the snapshot,
   * which sees no change in new line ends that git normalizes, or in a file made read-only.
   */
  watchFiles(): void {
    // Git never writes into an index, but puts a new one in its place.
    if (!existsSync(this.untouchedIndex)) unlessMissing(() => linkSync(this.savedIndex, this.untouchedIndex));
  }

  unwatchFiles(): void {
    rmSync(this.untouchedIndex, { force: true });
  }

  /** Makes this a clean checkout of `commit`. Untracked paths in `keep` stay. */
  async reset(commit: string, keep: readonly string[] = []): Promise<void> {
    unlessMissing(() => renameOver(this.untouchedIndex, this.savedIndex));
    // Renaming does nothing when both names are still one file.
    this.unwatchFiles();
    // A power cut can leave an empty index. Git refuses that, but rebuilds a missing one.
    if (unlessMissing(() => statSync(this.savedIndex).size) === 0) rmSync(this.savedIndex);
    const hookless = await withoutNamedHooks(this.origin.repo);
    // Unlike `read-tree`, this looks at the files in several threads.
    const checkout = ['checkout', '--quiet', '--force', '--no-recurse-submodules'];
    mkdirSync(this.workTree, { recursive: true });
    const { links } = await despiteObstacles(this.workTree, async () => {
      await this.restoreGitFolder(commit);
      await this.withSavedIndex([...hookless, ...EXACT_MODES, ...checkout]);
      const layout = await layoutOf(this, commit);
      if (looseEntries(this.workTree, layout)?.every((it) => keep.includes(it))) return layout;
      await this.withSavedIndex(['clean', '-ffdxq', ...sparing(keep)]);
      sweepFolders(
        this.workTree,
        layout.folders.map((folder) => folder.path),
      );
      return layout;
    });
    if (await hasLfsPointers(this.origin.repo, this.origin.gitDirs))
      await this.withSavedIndex(['lfs', 'checkout']);
    this.shareIndex();
    // The clone behind an agent's `submodule add` would make the next agent's fail.
    if (links.length === 0) rmSync(path.join(this.gitDir, 'modules'), { recursive: true, force: true });
    await this.submodules.fill(links, (inner, at, folder) => inner.reset(at, pathsInside(folder, keep)));
  }

  /** Makes the tracked files those of `revision`, and leaves HEAD and ignored files as they are. */
  async show(revision: string): Promise<void> {
    await this.withSavedIndex(['read-tree', '--reset', '-u', '--no-recurse-submodules', revision]);
    await this.submodules.fill(await this.submodules.listAt(revision), async (inner, commit) => {
      await inner.show(commit);
      await inner.restoreGitFolder(commit);
      inner.shareIndex();
    });
  }

  /** Removes what tools left since the last snapshot, so that the next one does not blame the agent. */
  async removeLitter(keep: readonly string[], { ignored = false } = {}): Promise<void> {
    await this.withSavedIndex(['clean', ignored ? '-ffdxq' : '-fdq', ...sparing(keep)]);
    for (const [folder, inner] of this.submodules.present)
      await inner.removeLitter(pathsInside(folder, keep), { ignored });
  }

  /** The tracked files that match these git pathspecs, or all of them. */
  async tracked(pathspecs: readonly string[] = []): Promise<{ path: string; oid: string }[]> {
    const entries = await this.listWithSavedIndex(['ls-files', '-z', '--stage', '--', ...pathspecs]);
    return entries.map((entry) => ({
      path: entry.slice(entry.indexOf('\t') + 1),
      oid: entry.split(' ', 2)[1] ?? '',
    }));
  }

  /** The paths that git does not track here, with a folder standing for all it holds. */
  async untracked(): Promise<string[]> {
    const own = await this.listWithSavedIndex(OTHERS);
    return [...own, ...(await this.fromSubmodules((inner) => inner.untracked()))];
  }

  /** What these untracked paths hold, file by file, unless a folder is ignored as a whole or crowded. */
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
    const entries = await this.listWithSavedIndex(args);
    const items = entries.filter((entry) => /^[?!]/.test(entry)).map((entry) => entry.slice(3));
    const nested = await this.fromSubmodules((inner, folder) => inner.itemize(pathsInside(folder, paths)));
    return nested.concat(
      paths.flatMap((outer) => {
        const inner = items.filter((item) => covers(outer, item));
        return inner.length > CROWDED ? outer : inner;
      }),
    );
  }

  /** Records the files as they are now, whatever the agent committed, staged or hid. Edits in submodules go beside `ref`. */
  async snapshot(base: string, skip: readonly string[], ref: string): Promise<Snapshot> {
    this.stopProcesses();
    // A submodule's whole folder may be gone, which is for the scope gate to judge.
    mkdirSync(this.workTree, { recursive: true });
    rmSync(`${this.savedIndex}.lock`, { force: true });
    // A submodule that was empty until the agent filled it.
    if (!existsSync(this.savedIndex)) await this.withSavedIndex(['read-tree', base]);
    await this.undoSparseCheckout();
    const links = await this.submodules.listAt(base);
    // Most jobs add only files to folders that are there, and then git need not search for anything else.
    const isPlain = this.commonDir && skip.length === 0 && links.length === 0;
    const entries = isPlain ? looseEntries(this.workTree, await layoutOf(this, base)) : undefined;
    const loose = entries?.some((it) => it.endsWith('/') || isUnrecordable(it)) ? undefined : entries;
    const refused = loose ? [] : (await this.flattenNestedRepositories(skip)).filter(isUnrecordable);
    const listIgnored = () => this.listWithSavedIndex([...OTHERS, '--ignored', '--exclude-standard']);
    // `add` refuses a pathspec that names an ignored path or one in a submodule, even to exclude it.
    let ignored = loose ? [] : await listIgnored();
    const unnameable = [...ignored, ...links.map((link) => `${link.path}/`)];
    const excluded = [...skip, ...refused]
      .filter((it) => !unnameable.some((outer) => covers(outer, it)))
      .map((it) => `:(exclude,literal)${it}`);
    const add = ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'];
    // Matching even "." against every path takes a fifth of the time.
    const pathspecs = excluded.length > 0 ? ['.', ...excluded] : [];
    await despiteObstacles(this.workTree, () =>
      this.withSavedIndex(['-c', 'core.safecrlf=false', ...add], pathspecs.join('\0')),
    );
    if (links.length > 0) await this.recordSubmodules(links, skip, ref);
    let tree = await this.withSavedIndex(['write-tree']);
    let files = await changedFiles(this, base, tree);
    const recorded = new Set(files.map((file) => file.path));
    if (loose?.some((it) => !recorded.has(it))) ignored = await listIgnored();
    const phantoms = files.filter((file) => this.isUntouched(file)).map((file) => file.path);
    if (phantoms.length > 0) {
      tree = await revertPaths(this, base, tree, phantoms);
      files = files.filter((file) => !phantoms.includes(file.path));
    }
    const left = [...ignored, ...refused].filter((it) => !skip.some((skipped) => covers(it, skipped)));
    return { tree, files, ignored: left };
  }

  private async recordSubmodules(links: TreeEntry[], skip: readonly string[], ref: string): Promise<void> {
    const staged = await this.listWithSavedIndex(['ls-files', '-z', '--stage']);
    const stillLinks = staged.filter((entry) => entry.startsWith(GITLINK));
    for (const [n, link] of links.entries()) {
      const left = stillLinks.find((entry) => entry.endsWith(`\t${link.path}`))?.split(' ')[1];
      if (!left) continue;
      const commit = await this.submodules.snapshot(link, left, skip, `${ref}-submodule-${n + 1}`);
      if (commit !== left)
        await this.withSavedIndex(['update-index', '--cacheinfo', GITLINK, commit, link.path]);
    }
  }

  private async fromSubmodules(
    list: (inner: Worktree, folder: string) => Promise<string[]>,
  ): Promise<string[]> {
    const lists = [...this.submodules.present].map(async ([folder, inner]) =>
      (await list(inner, folder)).map((it) => `${folder}/${it}`),
    );
    return (await Promise.all(lists)).flat();
  }

  private withSavedIndex(args: string[], input?: string): Promise<string> {
    return gitLine(this, [...WHOLE_TREE, ...args], { env: { GIT_INDEX_FILE: this.savedIndex }, input });
  }

  private listWithSavedIndex(args: string[]): Promise<string[]> {
    return gitFields(this, args, { env: { GIT_INDEX_FILE: this.savedIndex } });
  }

  /** Undoes what an agent did to git's own files, and puts HEAD at `commit`. */
  private async restoreGitFolder(commit: string): Promise<void> {
    const link = path.join(this.workTree, '.git');
    const permanent = this.origin.path === '.' ? PERMANENT : PERMANENT_IN_SUBMODULE;
    const passing = [...listFolder(this.gitDir).filter((name) => !permanent.includes(name)), ...PRIVATE_REFS];
    const leftovers = [link, `${this.savedIndex}.lock`, ...passing.map((it) => path.join(this.gitDir, it))];
    for (const leftover of leftovers) rmSync(leftover, { recursive: true, force: true });
    mkdirSync(this.workTree, { recursive: true });
    writeFileSync(link, `gitdir: ${this.gitDir}\n`);
    // The agent may have left HEAD on a branch, or as a file that git cannot read.
    if (existsSync(path.join(this.gitDir, 'reftable'))) await setRef(this, 'HEAD', commit);
    else writeAtomically(path.join(this.gitDir, 'HEAD'), `${commit}\n`);
  }

  /** Gives the agent's git a copy of the saved index. */
  private shareIndex(): void {
    const index = path.join(this.gitDir, 'index');
    // A kill in the middle of the copy must not leave half an index.
    const draft = `${index}.draft`;
    copyFileSync(this.savedIndex, draft, constants.COPYFILE_FICLONE);
    // Git re-reads files as new as the index. A copy with a later time would miss a same-size edit.
    const second = Math.floor(statSync(this.savedIndex).mtimeMs / 1000);
    utimesSync(draft, second, second);
    renameOver(draft, index);
  }

  /** The files that an agent's sparse checkout took off the disk were not deleted. */
  private async undoSparseCheckout(): Promise<void> {
    if (!existsSync(path.join(this.gitDir, 'info', 'sparse-checkout'))) return;
    const hidden = (await gitFields(this, ['ls-files', '-z', '-t']))
      .filter((entry) => entry.startsWith('S ') && !existsSync(path.join(this.workTree, entry.slice(2))))
      .map((entry) => `${entry.slice(2)}\0`);
    const args = ['checkout-index', '--ignore-skip-worktree-bits', '-z', '--stdin'];
    // It exits with 1 where the agent has put something else in a file's way, which then stands.
    await runGit(this, args, { input: hidden.join(''), accept: [1] });
  }

  /**
   * Project generators run `git init`. Git would then refuse the folder, or record a link and none of its files.
   * Gives the new files.
   */
  private async flattenNestedRepositories(skip: readonly string[]): Promise<string[]> {
    const added = await this.listWithSavedIndex(['ls-files', '-z', '--others', '--exclude-standard']);
    const nested = added
      .filter((it) => it.endsWith('/') && !skip.some((skipped) => covers(skipped, it)))
      .map((folder) => path.join(this.workTree, folder, '.git'))
      .filter((gitDir) => existsSync(gitDir));
    for (const gitDir of nested) rmSync(gitDir, { recursive: true });
    return nested.length > 0 ? this.flattenNestedRepositories(skip) : added;
  }

  /** A CRLF blob under a `text` attribute looks edited to git even when nobody touched it. */
  private isUntouched({ path: file, before, after }: ChangedFile): boolean {
    if (!isRegularFile(before) || before.mode !== after?.mode) return false;
    const bytes = unlessMissing(() => readFileSync(path.join(this.workTree, file)));
    const hash = createHash(before.oid.length === 40 ? 'sha1' : 'sha256');
    return !!bytes && hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === before.oid;
  }
}

/** Git ends a folder's name with a slash. */
const covers = (outer: string, inner: string) =>
  outer.endsWith('/') ? inner.startsWith(outer) : inner === outer;

const sparing = (paths: readonly string[]) =>
  paths.flatMap((kept) => ['-e', `/${kept.replace(/[\\*?[ ]/g, '\\$&')}`]);
