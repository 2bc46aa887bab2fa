import { escapeGlob, globMatcher } from '../../base/glob';
import type { TrackedFiles } from '../tracked-files';
import type { Instructions } from './directions';
import type { NamedPath } from './file-list';
import { removedFolders, writtenByCommands } from './step-writes';

interface TaskScope {
  writes: NamedPath[];
  reads: string[];
}

/** A path with a star or alternatives is a glob already. Any other is meant letter for letter. */
export function toGlob(path: string, tracked: TrackedFiles): string {
  return /\*|\{[^{}]*,[^{}]*\}/.test(path) && !tracked.has(path) ? path : escapeGlob(path);
}

/** Never throws: a pattern that cannot be parsed matches nothing here, and the check reports it. */
export function pathMatcher(paths: readonly string[], tracked: TrackedFiles): (path: string) => boolean {
  try {
    return globMatcher(paths.map((path) => toGlob(path, tracked)));
  } catch {
    return () => false;
  }
}

const endsIn = (path: string, ending: string) =>
  path.endsWith(ending) && (path === ending || path.endsWith(`/${ending}`));

/** What a task lists or else names, and what its commands write besides. `line` is the task's. */
export function scopeOfTask(
  listed: NamedPath[],
  named: NamedPath[],
  { work, delivery }: Instructions,
  line: number,
  tracked: TrackedFiles,
): TaskScope {
  const writes = listed.filter(({ access }) => access !== 'read');
  const reads = listed.filter(({ access }) => access === 'read').map(({ path }) => path);
  const isListed = pathMatcher(
    writes.map(({ path }) => path),
    tracked,
  );
  const add = (path: string) => {
    if (isListed(path) || writes.some((write) => endsIn(write.path, path))) return;
    writes.push({ path, access: 'write', line });
  };

  // `git add src/` is short for the task's files there, and no leave to write the whole folder.
  const staged = writtenByCommands(work, delivery, tracked);
  const isWide = (path: string) => /\/$|\*|(^|\/)[^.]*$/.test(path) && !tracked.has(path);
  const removed = removedFolders(work, tracked);
  staged.filter((path) => !isWide(path) || removed.includes(path)).forEach(add);
  for (const { path } of named) if (!reads.some((read) => endsIn(read, path))) add(path);
  for (const path of staged.filter(isWide)) {
    const isWithin = pathMatcher([path, `${path}/`], tracked);
    if (!writes.some((write) => isWithin(write.path))) add(path);
  }
  const written = new Set(writes.map(({ path }) => path));
  return { writes, reads: [...new Set(reads)].filter((path) => !written.has(path)) };
}
