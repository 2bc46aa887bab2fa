import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import path from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { readOwnJson, writeAtomically } from '../../base/files';
import { isReachable } from './included';
import { ancestors } from '../trees';
import type { Worktree } from '../worktree/worktree';

/** Python checks these against their sources, and making them again is slow. */
const SELF_CHECKING = '__pycache__';
/** What tools rewrite as they run, and make again when it is missing. */
const CACHE =
  /(^|\/)(\.(cache|vite|vite-temp|vitest|tmp|lock|eslintcache|(pytest|mypy|ruff)_cache)|install-state\.gz|[^/]+\.tsbuildinfo)(\/|$)/;
/** Synchronous calls are several times quicker, so the walk pauses for the other jobs after this many. */
const BATCH = 2000;
/** With more new or changed files than this, a folder is named in their place. */
const CROWDED = 100;

type Stamps = Map<string, string>;
type Listing = [root: string, stamps: [file: string, stamp: string][]];

/**
 * No tool can set a file's change time back. But it also moves when another install links the same file from a
 * store, as pnpm and uv do, so it is left out for such a file.
 */
function stampOf(stats: Stats): string {
  if (stats.isDirectory()) return String(stats.mode);
  return `${stats.ino} ${stats.mode} ${stats.size} ${Math.round(stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs)}`;
}

const isFolder = (stamp: string) => !stamp.includes(' ');

/** Every file that set-up made in a worktree. Git does not see them, so this is how a job's edits there are found. */
export class Inventory {
  constructor(
    private readonly worktree: Worktree,
    private readonly file: string,
  ) {}

  async take(made: readonly string[]): Promise<void> {
    const listings: Listing[] = [];
    for (const root of made) listings.push([root, [...(await this.walk([root]))]]);
    writeAtomically(this.file, JSON.stringify(listings));
  }

  /** Removes what was added to these paths, and caches that changed. False when only set-up can put them right. */
  async restore(made: readonly string[]): Promise<boolean> {
    if (made.length === 0) return true;
    const listings = new Map(readOwnJson(this.file) as Listing[] | undefined);
    if (!made.every((root) => listings.has(root))) return false;
    const before = new Map(made.flatMap((root) => listings.get(root) ?? []));
    // A job's own files may lie among set-up's. They are gated, and resets take care of them.
    const tracked = await this.trackedIn(made);
    try {
      const now = await this.walk(made);
      const differs = (file: string) => before.get(file) !== now.get(file) && !tracked.has(file);
      if ([...before.keys()].some((file) => differs(file) && !CACHE.test(file))) return false;
      for (const file of [...now.keys()].filter(differs))
        rmSync(path.join(this.worktree.workTree, file), { recursive: true, force: true });
      return true;
    } catch {
      // What a job has made unreadable or read-only has changed.
      return false;
    }
  }

  /** The files that are new or changed in these folders of set-up's, apart from caches. */
  async written(folders: readonly string[]): Promise<string[]> {
    if (folders.length === 0) return [];
    const before = new Map(
      (readOwnJson(this.file) as Listing[] | undefined)?.flatMap(([, stamps]) => stamps),
    );
    const written: string[] = [];
    for (const folder of folders) {
      // What a job has made unreadable has changed.
      const now = await this.walk([folder]).catch(() => undefined);
      const files = [...(now ?? [])]
        .filter(([file, stamp]) => !isFolder(stamp) && stamp !== before.get(file) && !CACHE.test(file))
        .map(([file]) => file);
      written.push(...(now && files.length <= CROWDED ? files : [folder]));
    }
    return written;
  }

  /** The tracked files there, with the folders that hold them. */
  private async trackedIn(made: readonly string[]): Promise<Set<string>> {
    // Thousands of paths would not fit a command line.
    const tops = new Set(made.map((it) => `:(literal)${it.split('/')[0] ?? ''}`));
    const files = await this.worktree.tracked(tops.size > 100 ? [] : [...tops]);
    return new Set(files.flatMap((file) => [file.path, ...ancestors(file.path)]));
  }

  /** Follows no link, so nothing outside the worktree is ever listed or removed. */
  private async walk(made: readonly string[]): Promise<Stamps> {
    const { workTree } = this.worktree;
    const stamps: Stamps = new Map();
    const queue = made
      .map((it) => it.replace(/\/$/, ''))
      .filter((it) => path.basename(it) !== SELF_CHECKING && isReachable(workTree, it));
    for (const file of queue) {
      const stats = lstatSync(`${workTree}/${file}`, { throwIfNoEntry: false });
      if (!stats) continue;
      stamps.set(file, stampOf(stats));
      for (const name of stats.isDirectory() ? readdirSync(`${workTree}/${file}`) : [])
        if (name !== SELF_CHECKING) queue.push(`${file}/${name}`);
      if (stamps.size % BATCH === 0) await yieldToOthers();
    }
    return stamps;
  }
}
