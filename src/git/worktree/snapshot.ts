import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { changedFiles, isRegularFile, revertPaths, type ChangedFile } from '../objects';
import { runGit } from '../plumbing';
import { isReachable } from '../pool/included';
import { asText, GITLINK, layoutOf, rememberTree, type TreeEntry } from '../trees';
import { despiteObstacles, isUnrecordable, openFolders, removeFolder } from './leftovers';
import { respelled } from './letter-case';
import { looseEntries } from './listings';
import { coveredBy, without } from './path-sets';
import { EXACT_MODES, OTHERS, type SavedIndex } from './saved-index';
import type { Checkout, Submodules } from './submodules';
import { canBeNamed, identityOf, rememberTouched } from './touched';

export interface Snapshot {
  tree: string;
  /** Against the base. */
  files: ChangedFile[];
  /** New paths that git ignores or refuses, which are not in the tree. */
  ignored: string[];
}

const LENIENT = ['-c', 'core.safecrlf=false'];

/** Turns the files of a worktree, in which nothing runs any more, into a tree. */
export class Snapshotter {
  constructor(
    private readonly place: Checkout,
    private readonly index: SavedIndex,
    private readonly submodules: Pick<Submodules<Checkout>, 'listAt' | 'snapshot'>,
  ) {}

  async take(base: string, skip: readonly string[], ref: string): Promise<Snapshot> {
    // A submodule's whole folder may be gone, which is for the scope gate to judge.
    mkdirSync(this.place.workTree, { recursive: true });
    this.index.unlock();
    // A submodule that was empty until the agent filled it.
    if (!existsSync(this.index.file)) await this.index.git(['read-tree', base]);
    await this.place.privateGit.undoSparseCheckout();
    const isFresh = this.index.commit === base;
    this.index.commit = undefined;
    const wasRespelled = await this.untrackRespelled();
    const links = await this.submodules.listAt(base);
    // Most jobs add only files to folders that are there, and then git need not search for anything else.
    const isPlain = this.place.commonDir && skip.length === 0 && links.length === 0;
    const entries = isPlain ? looseEntries(this.place.workTree, await layoutOf(this.place, base)) : undefined;
    const loose = entries?.some((it) => it.endsWith('/') || isUnrecordable(it)) ? undefined : entries;
    if (!loose) await this.openNewFolders(base, skip);
    const refused = loose ? [] : (await this.flattenNestedRepositories(skip)).filter(isUnrecordable);
    const listIgnored = () => this.index.list([...OTHERS, '--ignored', '--exclude-standard']);
    let ignored = loose ? [] : await listIgnored();
    const isStaged = loose && isFresh && !wasRespelled && (await this.stageTouched(loose).catch(() => false));
    if (!isStaged) await despiteObstacles(this.place.workTree, () => this.stageAllBut([...skip, ...refused]));
    if (links.length > 0) await this.recordSubmodules(links, skip, ref);
    let tree = await this.index.git(['write-tree']);
    rememberTree(this.place, tree);
    let files = await changedFiles(this.place, base, tree);
    const recorded = new Set(files.map((file) => file.path));
    if (loose?.some((it) => !recorded.has(it))) ignored = await listIgnored();
    const untouched = files.filter((file) => this.isUntouched(file)).map((file) => file.path);
    if (untouched.length > 0) {
      tree = await revertPaths(this.place, base, tree, untouched);
      files = files.filter((file) => !untouched.includes(file.path));
    }
    const left = () => without(this.place.workTree, [...ignored, ...refused], skip);
    return { tree, files, ignored: await despiteObstacles(this.place.workTree, left) };
  }

  /** Once the old name is out of the index, git adds the file under its new one. */
  private async untrackRespelled(): Promise<boolean> {
    const old = (
      await respelled(this.place, this.place.origin.repo, () => this.index.git(['write-tree']))
    ).map((it) => it.tracked);
    if (old.length === 0) return false;
    const remove = ['rm', '-rfq', '--cached', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await this.index.git(['--literal-pathspecs', ...remove], Buffer.from(old.join('\0')));
    return true;
  }

  private async openNewFolders(base: string, skip: readonly string[]): Promise<void> {
    for (const folder of (await layoutOf(this.place, base)).folders)
      if (isReachable(this.place.workTree, folder.path))
        openFolders(path.join(this.place.workTree, folder.path));
    const isSkipped = coveredBy(skip);
    for (const it of await this.index.list([...OTHERS, '--exclude-standard']))
      if (it.endsWith('/') && !isSkipped(it)) openFolders(path.join(this.place.workTree, it), { deep: true });
  }

  /** False, or a failure, when git must search for them itself: it refuses a named file that is ignored. */
  private async stageTouched(added: string[]): Promise<boolean> {
    const index = identityOf(this.index.file);
    const tracked = await this.index.list([...EXACT_MODES, 'diff-files', '--name-only', '-z']);
    if (!index || !canBeNamed({ tracked, added })) return false;
    const add = ['--literal-pathspecs', ...LENIENT, 'add', '--sparse', '--all', '--', ...tracked, ...added];
    if (tracked.length + added.length > 0) await this.index.git(add);
    rememberTouched(this.place.workTree, index, { tracked, added });
    return true;
  }

  /** Names the new files itself, since git would match each excluded path against every file. */
  private async stageAllBut(excluded: readonly string[]): Promise<void> {
    await this.index.git([...LENIENT, 'add', '--sparse', excluded.length > 0 ? '--update' : '--all']);
    if (excluded.length === 0) return;
    const isExcluded = coveredBy(excluded);
    const { env } = this.index;
    const { stdout } = await runGit(this.place, ['ls-files', '-z', '--others', '--exclude-standard'], {
      env,
    });
    const added = stdout
      .toString('latin1')
      .split('\0')
      .filter((it) => it && !isExcluded(asText(it)));
    if (added.length === 0) return;
    const add = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await this.index.git([...LENIENT, ...add], Buffer.from(`${added.join('\0')}\0`, 'latin1'));
  }

  private async recordSubmodules(links: TreeEntry[], skip: readonly string[], ref: string): Promise<void> {
    const staged = await this.index.list(['ls-files', '-z', '--stage']);
    const stillLinks = staged.filter((entry) => entry.startsWith(GITLINK));
    for (const [n, link] of links.entries()) {
      const left = stillLinks.find((entry) => entry.endsWith(`\t${link.path}`))?.split(' ')[1];
      if (!left) continue;
      const commit = await this.submodules.snapshot(link, left, skip, `${ref}-submodule-${n + 1}`);
      if (commit !== left) await this.index.git(['update-index', '--cacheinfo', GITLINK, commit, link.path]);
    }
  }

  /**
   * Project generators run `git init`. Git would then refuse the folder, or record a link and none of its files.
   * Gives the new files.
   */
  private async flattenNestedRepositories(skip: readonly string[]): Promise<string[]> {
    const added = await this.index.list(['ls-files', '-z', '--others', '--exclude-standard']);
    const isSkipped = coveredBy(skip);
    const nested = added
      .filter((it) => it.endsWith('/') && !isSkipped(it))
      .map((folder) => path.join(this.place.workTree, folder, '.git'))
      .filter((gitDir) => existsSync(gitDir));
    for (const gitDir of nested) await removeFolder(gitDir);
    return nested.length > 0 ? this.flattenNestedRepositories(skip) : added;
  }

  /** A CRLF blob under a `text` attribute looks edited to git even when nobody touched it. */
  private isUntouched({ path: file, before, after }: ChangedFile): boolean {
    if (!isRegularFile(before) || before.mode !== after?.mode) return false;
    const bytes = unlessMissing(() => readFileSync(path.join(this.place.workTree, file)));
    const hash = createHash(before.oid.length === 40 ? 'sha1' : 'sha256');
    return !!bytes && hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === before.oid;
  }
}
