import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { listFolder, unlessMissing } from '../base/files';
import { killMarked } from '../base/process-tree';
import { changedFiles, isRegularFile, revertPaths, type ChangedFile } from './objects';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';
import { setRef } from './refs';

export interface Snapshot {
  tree: string;
  /** Against the base. */
  files: ChangedFile[];
  /** New ignored paths, which are not in the tree. */
  ignored: string[];
}

const MARKER = 'SHARDYARD_WORKTREE';
const CROWDED = 100;
const FOLDER_MODE = '040000';

/** What makes a worktree's git folder. All else there is an agent's lock, setting or unfinished merge. */
const PERMANENT = ['HEAD', 'commondir', 'gitdir', 'locked', 'modules', 'refs', 'reftable'];

// The user's sparse checkout would hide files from agents, and their `ignoreStat` would hide edits from us.
const WHOLE_TREE = ['-c', 'core.sparseCheckout=false', '-c', 'core.ignoreStat=false'];

/**
 * One pooled worktree. The agent may do anything to its index and HEAD, so snapshots use a private copy
 * of the index, saved before the agent ran.
 */
export class Worktree implements GitPlace {
  /** Give this to every program run here, so that `stopProcesses` finds its descendants. */
  readonly env: Record<string, string>;
  /** The part of `env` that nothing may override. */
  readonly marker: Record<string, string>;
  private readonly savedIndex: string;

  constructor(
    readonly workTree: string,
    readonly gitDir: string,
    stateFolder: string,
  ) {
    this.marker = { [MARKER]: workTree };
    this.env = { ...this.marker };
    this.savedIndex = path.join(stateFolder, 'index');
  }

  stopProcesses(): void {
    killMarked(MARKER, this.workTree);
  }

  /** Makes this a clean checkout of `commit`. Untracked paths in `keep` stay. */
  async reset(commit: string, keep: readonly string[] = []): Promise<void> {
    const index = path.join(this.gitDir, 'index');
    const link = path.join(this.workTree, '.git');
    const passing = listFolder(this.gitDir).filter((name) => !PERMANENT.includes(name));
    const leftovers = [link, `${this.savedIndex}.lock`, ...passing.map((it) => path.join(this.gitDir, it))];
    for (const leftover of leftovers) rmSync(leftover, { recursive: true, force: true });
    mkdirSync(this.workTree, { recursive: true });
    writeFileSync(link, `gitdir: ${this.gitDir}\n`);
    // The agent may have left HEAD on a branch, or as a file that git cannot read.
    if (existsSync(path.join(this.gitDir, 'reftable'))) await setRef(this, 'HEAD', commit);
    else writeFileSync(path.join(this.gitDir, 'HEAD'), `${commit}\n`);
    copyIndex(this.savedIndex, index);
    await runGit(this, [...WHOLE_TREE, 'read-tree', '--reset', '-u', '--no-recurse-submodules', commit]);
    await Promise.all([
      runGit(this, ['clean', '-ffdxq', ...sparing(keep)]),
      this.removeInnerGitFolders(commit),
    ]);
    copyIndex(index, this.savedIndex);
  }

  /** Makes the tracked files those of `revision`, and leaves HEAD and ignored files as they are. */
  async show(revision: string): Promise<void> {
    await this.withSavedIndex(['read-tree', '--reset', '-u', '--no-recurse-submodules', revision]);
  }

  /** Removes what tools left since the last snapshot, so that the next one does not blame the agent. */
  async removeLitter(keep: readonly string[]): Promise<void> {
    await this.withSavedIndex(['clean', '-fdq', ...sparing(keep)]);
  }

  /** The tracked files that match these git pathspecs, each with its object id. */
  fingerprint(pathspecs: readonly string[]): Promise<string> {
    return this.withSavedIndex(['ls-files', '--stage', '--', ...pathspecs]);
  }

  /** The paths that git does not track here, with a folder standing for all it holds. */
  untracked({ ignored = false } = {}): Promise<string[]> {
    const filter = ignored ? ['--ignored', '--exclude-standard'] : [];
    const env = { GIT_INDEX_FILE: this.savedIndex };
    return gitFields(this, ['ls-files', '-z', '--others', '--directory', ...filter], { env });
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
    ];
    const entries = await gitFields(this, args, { env: { GIT_INDEX_FILE: this.savedIndex } });
    const items = entries.filter((entry) => /^[?!]/.test(entry)).map((entry) => entry.slice(3));
    return paths.flatMap((outer) => {
      const inner = items.filter((item) => covers(outer, item));
      return inner.length > CROWDED ? outer : inner;
    });
  }

  /** Records the files as they are now, whatever the agent committed, staged or hid. */
  async snapshot(base: string, skip: readonly string[] = []): Promise<Snapshot> {
    this.stopProcesses();
    // An agent that deleted its whole folder has deleted every file, which is for the scope gate to judge.
    mkdirSync(this.workTree, { recursive: true });
    rmSync(`${this.savedIndex}.lock`, { force: true });
    await this.flattenNestedRepositories(skip);
    // `add` refuses a pathspec that names an ignored path, even to exclude it.
    const ignored = await this.untracked({ ignored: true });
    const excluded = skip
      .filter((it) => !ignored.some((outer) => covers(outer, it)))
      .map((it) => `:(exclude,literal)${it}`);
    await this.withSavedIndex([
      '-c',
      'core.safecrlf=false',
      'add',
      '--all',
      '--sparse',
      '--',
      '.',
      ...excluded,
    ]);
    let tree = await this.withSavedIndex(['write-tree']);
    let files = await changedFiles(this, base, tree);
    const phantoms = files.filter((file) => this.isUntouched(file)).map((file) => file.path);
    if (phantoms.length > 0) {
      tree = await revertPaths(this, base, tree, phantoms);
      files = files.filter((file) => !phantoms.includes(file.path));
    }
    return { tree, files, ignored: ignored.filter((it) => !skip.some((skipped) => covers(it, skipped))) };
  }

  private withSavedIndex(args: string[]): Promise<string> {
    return gitLine(this, [...WHOLE_TREE, ...args], { env: { GIT_INDEX_FILE: this.savedIndex } });
  }

  /** `clean` never looks at a .git in a tracked folder, where it would capture the next agent's git commands. */
  private async removeInnerGitFolders(commit: string): Promise<void> {
    for (const entry of await gitFields(this, ['ls-tree', '-r', '-d', '-z', commit])) {
      const inner = path.join(this.workTree, entry.slice(entry.indexOf('\t') + 1), '.git');
      if (entry.startsWith(FOLDER_MODE) && existsSync(inner)) rmSync(inner, { recursive: true });
    }
  }

  /** Project generators run `git init`. Git would then refuse the folder, or record a link and none of its files. */
  private async flattenNestedRepositories(skip: readonly string[]): Promise<void> {
    const env = { GIT_INDEX_FILE: this.savedIndex };
    const added = await gitFields(this, ['ls-files', '-z', '--others', '--exclude-standard'], { env });
    const nested = added
      .filter((it) => it.endsWith('/') && !skip.some((skipped) => covers(skipped, it)))
      .map((folder) => path.join(this.workTree, folder, '.git'))
      .filter((gitDir) => existsSync(gitDir));
    for (const gitDir of nested) rmSync(gitDir, { recursive: true });
    if (nested.length > 0) await this.flattenNestedRepositories(skip);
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

/** Git re-reads files as new as the index. A copy with a later time would miss a same-size edit. */
function copyIndex(from: string, to: string): void {
  const stats = unlessMissing(() => statSync(from));
  if (!stats) return;
  copyFileSync(from, to);
  const second = Math.floor(stats.mtimeMs / 1000);
  utimesSync(to, second, second);
}
