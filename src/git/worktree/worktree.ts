import { createHash } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { renameInBackground, unlessMissing } from '../../base/files';
import { killMarked } from '../../base/process-tree';
import { backdate } from './file-times';
import { unsmudgedLfsStore } from './filters';
import { isReachable } from '../pool/included';
import { despiteObstacles, isUnrecordable, openFolders, removeFolder, sweepFolders } from './leftovers';
import { respellings, type Respelling } from './letter-case';
import { looseEntries } from './listings';
import { changedFiles, isRegularFile, revertPaths, type ChangedFile } from '../objects';
import { coveredBy, without } from './path-sets';
import { gitLine, runGit, type GitPlace } from '../plumbing';
import { PrivateGit } from './private-git';
import { pathsInside, Submodules, type Origin } from './submodules';
import {
  canBeNamed,
  forgetTouched,
  identityOf,
  rememberTouched,
  replaceTouched,
  takeTouched,
} from './touched';
import { asText, GITLINK, layoutOf, rememberTree, type TreeEntry } from '../trees';
import { ignoresCase, withoutNamedHooks } from '../user-settings';

export interface Snapshot {
  tree: string;
  /** Against the base. */
  files: ChangedFile[];
  /** New paths that git ignores or refuses, which are not in the tree. */
  ignored: string[];
}

const MARKER = 'SHARDYARD_WORKTREE';
/** What is installed there is never a job's work, even where git does not ignore it. */
const INSTALLED = /^(.*?\/)??(node_modules|\.?venv|__pycache__)\//;

const CHECK_OUT = ['read-tree', '--reset', '-u', '--no-recurse-submodules'];
const CHECK_OUT_CHANGES = ['read-tree', '-m', '-u', '--no-recurse-submodules'];
const LENIENT = ['-c', 'core.safecrlf=false'];
const OTHERS = ['ls-files', '-z', '--others', '--directory'];

// The user's sparse checkout would hide files from agents, and their `ignoreStat` would hide edits from us.
export const WHOLE_TREE = ['-c', 'core.sparseCheckout=false', '-c', 'core.ignoreStat=false'];
// With the user's `fileMode` off, a reset would leave an agent's chmod in place.
const EXACT_MODES = process.platform === 'win32' ? [] : ['-c', 'core.fileMode=true'];

/**
 * One pooled worktree. Programs that run in it find a private repository, and may do anything to that. Shardyard's own
 * commands use the user's repository, never its HEAD, and an index of their own that was saved before the agent ran.
 */
export class Worktree implements GitPlace {
  /** The part of `env` that nothing may override. */
  readonly marker: Record<string, string>;
  /** Why set-up fails with the job's own files. No gate that runs a program here passes meanwhile. */
  setupFailure?: string;
  /** The commit of the last reset. To Shardyard's own commands here, `HEAD` is the user's. */
  head = '';
  readonly gitDir: string;
  readonly commonDir?: string;
  readonly privateGit: PrivateGit;
  /** The commit of the last reset, for as long as the saved index has just its files. */
  private indexed?: string;
  private readonly variables: NodeJS.ProcessEnv;
  private readonly savedIndex: string;
  private readonly untouchedIndex: string;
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
    this.savedIndex = path.join(stateFolder, 'index');
    this.untouchedIndex = path.join(stateFolder, 'index-untouched');
    this.submodules = new Submodules<Worktree>(
      this,
      path.join(stateFolder, 'modules'),
      (...inner) => new Worktree(...inner),
    );
  }

  /** Give this to every program run here, so that `stopProcesses` finds its descendants. */
  get env(): NodeJS.ProcessEnv {
    // That program may touch any file.
    forgetTouched(this.workTree);
    return this.variables;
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
    this.head = commit;
    if (existsSync(this.untouchedIndex)) await renameInBackground(this.untouchedIndex, this.savedIndex);
    // Renaming does nothing when both names are still one file.
    this.unwatchFiles();
    // A power cut can leave an empty index. Git refuses that, but rebuilds a missing one.
    if (unlessMissing(() => statSync(this.savedIndex).size) === 0) rmSync(this.savedIndex);
    const isFirst = !existsSync(this.savedIndex);
    const hookless = await withoutNamedHooks(this.origin.repo);
    mkdirSync(this.workTree, { recursive: true });
    const { links } = await despiteObstacles(this.workTree, async () => {
      rmSync(`${this.savedIndex}.lock`, { force: true });
      await this.privateGit.reset(commit);
      await this.spellAsTracked(commit);
      const checkOut = (how: string[]) => this.withSavedIndex([...hookless, ...EXACT_MODES, ...how, commit]);
      const touched = takeTouched(this.workTree, identityOf(this.savedIndex));
      const isDone =
        touched && (await replaceTouched(this.workTree, touched, () => checkOut(CHECK_OUT_CHANGES)));
      if (!isDone) await checkOut(CHECK_OUT);
      this.indexed = commit;
      const layout = await layoutOf(this, commit);
      if (isFirst && backdate(this.workTree, layout, this.savedIndex))
        await this.withSavedIndex(['update-index', '-q', '--ignore-submodules', '--refresh']);
      if (looseEntries(this.workTree, layout)?.every((it) => keep.includes(it))) return layout;
      await this.withSavedIndex(['clean', '-ffdxq', ...sparing(keep)]);
      sweepFolders(
        this.workTree,
        layout.folders.map((folder) => folder.path),
      );
      return layout;
    });
    const lfsStore = await unsmudgedLfsStore(this.origin.repo, this.origin.gitDirs);
    // `git lfs checkout` goes by HEAD, which only the private repository has at `commit`.
    if (lfsStore) {
      const env = { GIT_INDEX_FILE: this.savedIndex };
      await runGit(this.privateGit, ['-c', `lfs.storage=${lfsStore}`, 'lfs', 'checkout'], { env });
    }
    this.privateGit.takeIndex(this.savedIndex);
    if (links.length === 0) await this.privateGit.forgetSubmodules();
    await this.submodules.fill(links, (inner, at, folder) => inner.reset(at, pathsInside(folder, keep)));
  }

  /** Makes the tracked files those of `revision`, and leaves HEAD and ignored files as they are. */
  async show(revision: string): Promise<void> {
    forgetTouched(this.workTree);
    this.indexed = undefined;
    await this.spellAsTracked(revision);
    await despiteObstacles(this.workTree, () => this.withSavedIndex([...CHECK_OUT, revision]));
    await this.submodules.fill(await this.submodules.listAt(revision), async (inner, commit) => {
      await despiteObstacles(inner.workTree, () => inner.privateGit.reset(commit));
      await inner.show(commit);
      inner.privateGit.takeIndex(inner.savedIndex);
    });
  }

  /** Removes what tools left since the last snapshot, so that the next one does not blame the agent. */
  async removeLitter(keep: readonly string[], { ignored = false } = {}): Promise<void> {
    const clean = ['clean', ignored ? '-ffdxq' : '-fdq', ...sparing(keep)];
    await despiteObstacles(this.workTree, () => this.withSavedIndex(clean));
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
    const entries = await this.listWithSavedIndex(args);
    const items = entries.filter((entry) => /^[?!]/.test(entry)).map((entry) => entry.slice(3));
    const nested = await this.fromSubmodules((inner, folder) => inner.itemize(pathsInside(folder, paths)));
    const own = items.filter(coveredBy(paths)).map((item) => INSTALLED.exec(item)?.[0] ?? item);
    return [...nested, ...new Set(own)];
  }

  /** Records the files as they are now, whatever the agent committed, staged or hid. Edits in submodules go beside `ref`. */
  async snapshot(base: string, skip: readonly string[], ref: string): Promise<Snapshot> {
    this.stopProcesses();
    // A submodule's whole folder may be gone, which is for the scope gate to judge.
    mkdirSync(this.workTree, { recursive: true });
    rmSync(`${this.savedIndex}.lock`, { force: true });
    // A submodule that was empty until the agent filled it.
    if (!existsSync(this.savedIndex)) await this.withSavedIndex(['read-tree', base]);
    await this.privateGit.undoSparseCheckout();
    const isFresh = this.indexed === base;
    this.indexed = undefined;
    const wasRespelled = await this.untrackRespelled();
    const links = await this.submodules.listAt(base);
    // Most jobs add only files to folders that are there, and then git need not search for anything else.
    const isPlain = this.commonDir && skip.length === 0 && links.length === 0;
    const entries = isPlain ? looseEntries(this.workTree, await layoutOf(this, base)) : undefined;
    const loose = entries?.some((it) => it.endsWith('/') || isUnrecordable(it)) ? undefined : entries;
    if (!loose) await this.openNewFolders(base, skip);
    const refused = loose ? [] : (await this.flattenNestedRepositories(skip)).filter(isUnrecordable);
    const listIgnored = () => this.listWithSavedIndex([...OTHERS, '--ignored', '--exclude-standard']);
    let ignored = loose ? [] : await listIgnored();
    const isStaged = loose && isFresh && !wasRespelled && (await this.stageTouched(loose).catch(() => false));
    if (!isStaged) await despiteObstacles(this.workTree, () => this.stageAllBut([...skip, ...refused]));
    if (links.length > 0) await this.recordSubmodules(links, skip, ref);
    let tree = await this.withSavedIndex(['write-tree']);
    rememberTree(this, tree);
    let files = await changedFiles(this, base, tree);
    const recorded = new Set(files.map((file) => file.path));
    if (loose?.some((it) => !recorded.has(it))) ignored = await listIgnored();
    const untouched = files.filter((file) => this.isUntouched(file)).map((file) => file.path);
    if (untouched.length > 0) {
      tree = await revertPaths(this, base, tree, untouched);
      files = files.filter((file) => !untouched.includes(file.path));
    }
    const left = () => without(this.workTree, [...ignored, ...refused], skip);
    return { tree, files, ignored: await despiteObstacles(this.workTree, left) };
  }

  private async respelled(revision: () => Promise<string> | string): Promise<Respelling[]> {
    if (!(await ignoresCase(this.origin.repo))) return [];
    const layout = await layoutOf(this, await revision());
    return despiteObstacles(this.workTree, () => respellings(this.workTree, layout));
  }

  /** A checkout would leave a name in the letter case that an earlier job gave it. */
  private async spellAsTracked(revision: string): Promise<void> {
    for (const { onDisk, tracked } of await this.respelled(() => revision))
      renameSync(onDisk, path.join(onDisk, '..', path.basename(tracked)));
  }

  /** Once the old name is out of the index, git adds the file under its new one. */
  private async untrackRespelled(): Promise<boolean> {
    const old = (await this.respelled(() => this.withSavedIndex(['write-tree']))).map((it) => it.tracked);
    if (old.length === 0) return false;
    const remove = ['rm', '-rfq', '--cached', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await this.withSavedIndex(['--literal-pathspecs', ...remove], Buffer.from(old.join('\0')));
    return true;
  }

  private async openNewFolders(base: string, skip: readonly string[]): Promise<void> {
    for (const folder of (await layoutOf(this, base)).folders)
      if (isReachable(this.workTree, folder.path)) openFolders(path.join(this.workTree, folder.path));
    const isSkipped = coveredBy(skip);
    for (const it of await this.listWithSavedIndex([...OTHERS, '--exclude-standard']))
      if (it.endsWith('/') && !isSkipped(it)) openFolders(path.join(this.workTree, it), { deep: true });
  }

  /** False, or a failure, when git must search for them itself: it refuses a named file that is ignored. */
  private async stageTouched(added: string[]): Promise<boolean> {
    const index = identityOf(this.savedIndex);
    const tracked = await this.listWithSavedIndex([...EXACT_MODES, 'diff-files', '--name-only', '-z']);
    if (!index || !canBeNamed({ tracked, added })) return false;
    const add = ['--literal-pathspecs', ...LENIENT, 'add', '--sparse', '--all', '--', ...tracked, ...added];
    if (tracked.length + added.length > 0) await this.withSavedIndex(add);
    rememberTouched(this.workTree, index, { tracked, added });
    return true;
  }

  /** Names the new files itself, since git would match each excluded path against every file. */
  private async stageAllBut(excluded: readonly string[]): Promise<void> {
    await this.withSavedIndex([...LENIENT, 'add', '--sparse', excluded.length > 0 ? '--update' : '--all']);
    if (excluded.length === 0) return;
    const isExcluded = coveredBy(excluded);
    const env = { GIT_INDEX_FILE: this.savedIndex };
    const { stdout } = await runGit(this, ['ls-files', '-z', '--others', '--exclude-standard'], { env });
    const added = stdout
      .toString('latin1')
      .split('\0')
      .filter((it) => it && !isExcluded(asText(it)));
    if (added.length === 0) return;
    const add = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await this.withSavedIndex([...LENIENT, ...add], Buffer.from(`${added.join('\0')}\0`, 'latin1'));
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

  private withSavedIndex(args: string[], input?: Buffer): Promise<string> {
    return gitLine(this, [...WHOLE_TREE, ...args], { env: { GIT_INDEX_FILE: this.savedIndex }, input });
  }

  private async listWithSavedIndex(args: string[]): Promise<string[]> {
    return (await this.withSavedIndex(args)).split('\0').slice(0, -1);
  }

  /**
   * Project generators run `git init`. Git would then refuse the folder, or record a link and none of its files.
   * Gives the new files.
   */
  private async flattenNestedRepositories(skip: readonly string[]): Promise<string[]> {
    const added = await this.listWithSavedIndex(['ls-files', '-z', '--others', '--exclude-standard']);
    const isSkipped = coveredBy(skip);
    const nested = added
      .filter((it) => it.endsWith('/') && !isSkipped(it))
      .map((folder) => path.join(this.workTree, folder, '.git'))
      .filter((gitDir) => existsSync(gitDir));
    for (const gitDir of nested) await removeFolder(gitDir);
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

const sparing = (paths: readonly string[]) =>
  paths.flatMap((kept) => ['-e', `/${kept.replace(/[\\*?[ ]/g, '\\$&')}`]);
