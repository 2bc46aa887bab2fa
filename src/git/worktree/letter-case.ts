import { readdirSync } from 'node:fs';
import path from 'node:path';
import type { GitPlace } from '../plumbing';
import type { Repository } from '../repository';
import { asText, layoutOf, type Layout } from '../trees';
import { ignoresCase } from '../user-settings';
import { despiteObstacles } from './leftovers';

/** A tracked file or folder whose name on disk differs from git's in letter case alone. */
export interface Respelling {
  tracked: string;
  /** An absolute path. */
  onDisk: string;
}

/** Where the disk ignores case, git sees no change in such a name. The deepest come first. */
function respellings(workTree: string, { folders }: Layout): Respelling[] {
  const found: Respelling[] = [];
  const places = new Map([['', workTree]]);
  for (const { path: folder, names } of folders) {
    const place = places.get(folder);
    if (place === undefined) continue;
    const tracked = names.split('\0').map(asText);
    const present = new Map(
      readdirSync(place, { withFileTypes: true }).map((entry) => [
        `${entry.name.normalize()}${entry.isDirectory() ? '/' : ''}`,
        entry.name,
      ]),
    );
    const known = new Set(tracked.map((name) => name.normalize()));
    const loose = new Map(
      [...present].flatMap(([key, name]) => (known.has(key) ? [] : [[key.toLowerCase(), name]])),
    );
    for (const name of tracked) {
      const same = present.get(name.normalize());
      const spelling = same ?? loose.get(name.normalize().toLowerCase());
      if (spelling === undefined) continue;
      const [inGit, onDisk] = [path.posix.join(folder, name.replace(/\/$/, '')), path.join(place, spelling)];
      if (name.endsWith('/')) places.set(inGit, onDisk);
      if (same === undefined) found.push({ tracked: inGit, onDisk });
    }
  }
  return found.reverse();
}

/** The respellings in a worktree of `repo`, if its disk ignores case. */
export async function respelled(
  place: GitPlace,
  repo: Repository,
  revision: () => Promise<string> | string,
): Promise<Respelling[]> {
  if (!(await ignoresCase(repo))) return [];
  const layout = await layoutOf(place, await revision());
  return despiteObstacles(place.workTree, () => respellings(place.workTree, layout));
}
