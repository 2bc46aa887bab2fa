import { existsSync, linkSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { renameInBackground, unlessMissing } from '../../base/files';
import { gitLine, type GitPlace } from '../plumbing';

// The user's sparse checkout would hide files from agents, and their `ignoreStat` would hide edits from us.
export const WHOLE_TREE = ['-c', 'core.sparseCheckout=false', '-c', 'core.ignoreStat=false'];
// With the user's `fileMode` off, a reset would leave an agent's chmod in place.
export const EXACT_MODES = process.platform === 'win32' ? [] : ['-c', 'core.fileMode=true'];
export const OTHERS = ['ls-files', '-z', '--others', '--directory'];

/** Shardyard's own index of a worktree, which the programs that run there do not use. */
export class SavedIndex {
  readonly file: string;
  readonly env: { GIT_INDEX_FILE: string };
  /** The commit of the last reset, for as long as the index has just its files. */
  commit?: string;
  private readonly untouched: string;

  constructor(
    private readonly place: GitPlace,
    stateFolder: string,
  ) {
    this.file = path.join(stateFolder, 'index');
    this.env = { GIT_INDEX_FILE: this.file };
    this.untouched = path.join(stateFolder, 'index-untouched');
  }

  /**
   * Has the next reset rewrite every file that is touched from now on. It would otherwise trust the snapshot,
   * which sees no change in new line ends that git normalizes, or in a file made read-only.
   */
  watchFiles(): void {
    // Git never writes into an index, but puts a new one in its place.
    if (!existsSync(this.untouched)) unlessMissing(() => linkSync(this.file, this.untouched));
  }

  unwatchFiles(): void {
    rmSync(this.untouched, { force: true });
  }

  /** Goes back to the index from before `watchFiles`. */
  async restore(): Promise<void> {
    if (existsSync(this.untouched)) await renameInBackground(this.untouched, this.file);
    // Renaming does nothing when both names are still one file.
    this.unwatchFiles();
    // A power cut can leave an empty index. Git refuses that, but rebuilds a missing one.
    if (unlessMissing(() => statSync(this.file).size) === 0) rmSync(this.file);
  }

  /** A git that was killed leaves its lock. */
  unlock(): void {
    rmSync(`${this.file}.lock`, { force: true });
  }

  git(args: string[], input?: Buffer): Promise<string> {
    return gitLine(this.place, [...WHOLE_TREE, ...args], { env: this.env, input });
  }

  async list(args: string[]): Promise<string[]> {
    return (await this.git(args)).split('\0').slice(0, -1);
  }
}
