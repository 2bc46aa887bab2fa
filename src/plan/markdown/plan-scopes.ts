import { posix } from 'node:path';
import { onlyVerifies } from '../ordering/roles';
import { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';
import type { Instructions } from './directions';
import { listsNoFiles, pathMatcher, readFileList, type NamedPath } from './file-list';
import { namedPathsOfEach } from './named-paths';
import { baseOf, pathCompleter } from './short-paths';
import { removedFolders, writtenByCommands } from './step-writes';

interface TaskText {
  title: string;
  line: number;
  blocks: readonly Block[];
  instructions: Instructions;
  /** Its files in the plan's table of tasks. */
  mapped: NamedPath[];
}

export interface PlannedScope {
  writes: NamedPath[];
  reads: string[];
  /** Files of the user's own, which the task lists and no job may write. */
  outside: NamedPath[];
}

const OUTSIDE = /^(~|\/tmp)\//;
const SAYS_TO_WRITE = /(^\W*|[.:]\W+)(add|create|write|update|extend|edit|modify)\b/im;
const isWritten = ({ access }: NamedPath) => access !== 'read';

/** Gives each task of a plan its scope. `base` is the folder that the plan's paths start from. */
export function scopesOfPlan<T extends TaskText>(
  tasks: readonly T[],
  background: readonly Block[],
  file: string,
  tracked: TrackedFiles,
): { scoped: (T & PlannedScope)[]; base: string } {
  const texts = tasks.map((task) => {
    const own = readFileList(task.blocks, tracked);
    const list = own.some(isWritten) ? own : [...own, ...task.mapped];
    const listLines = new Set(own.some(isWritten) ? own.map(({ line }) => line) : []);
    const steps = task.instructions.work.filter(
      ({ text, start }) => !listLines.has(start + 1) && !/^\W*files?\W*:/im.test(text),
    );
    // A task that verifies names the files that it looks at.
    const verifies = onlyVerifies({ job: task, blocks: steps });
    return { task, list, blocks: verifies ? steps.filter(({ text }) => SAYS_TO_WRITE.test(text)) : steps };
  });
  const allListed = texts.flatMap(({ list }) => list);
  const base = baseOf(background, allListed, tracked);
  const complete = pathCompleter(base, tracked);
  const named = namedPathsOfEach(texts, posix.dirname(file), tracked);
  const listed = new TrackedFiles([...new Set(allListed.map(({ path }) => path))]);
  // A list marks all other files as references, but a file that nobody has made cannot be one.
  const isForgotten = (path: string) =>
    /^[^*]+\/[^*/]+\.\w+$/.test(path) &&
    !tracked.isEmpty &&
    !tracked.complete(path) &&
    !listed.complete(path);
  const scoped = texts.map((text) => {
    const { task, list } = text;
    const { line, instructions } = task;
    const hasList = list.some(isWritten) || listsNoFiles(task.blocks);
    const prose = (named.get(text)?.writes ?? [])
      .filter((path) => !hasList || isForgotten(path))
      .map((path): NamedPath => ({ path, access: 'write', line }));
    const inside = complete(list.filter(({ path }) => !OUTSIDE.test(path)));
    const outside = list.filter((it) => isWritten(it) && OUTSIDE.test(it.path));
    const scope = scopeOfTask(inside, complete(prose), instructions, line, tracked);
    return { ...task, ...scope, outside };
  });
  return { scoped, base };
}

const endsIn = (path: string, ending: string) =>
  path.endsWith(ending) && (path === ending || path.endsWith(`/${ending}`));

/** What a task lists or else names, and what its commands write besides. `line` is the task's. */
function scopeOfTask(
  listed: NamedPath[],
  named: NamedPath[],
  { work, delivery }: Instructions,
  line: number,
  tracked: TrackedFiles,
) {
  const writes = listed.filter(isWritten);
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
