import { posix } from 'node:path';
import { onlyVerifies } from '../ordering/roles';
import { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';
import type { Instructions } from './directions';
import { listsNoFiles, readFileList, type NamedPath } from './file-list';
import { namedPathsOfEach } from './named-paths';
import { baseOf, pathCompleter } from './short-paths';
import { scopeOfTask } from './task-scope';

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
  const base = baseOf(
    background,
    texts.flatMap(({ list }) => list),
    tracked,
  );
  const complete = pathCompleter(base, tracked);
  const named = namedPathsOfEach(texts, posix.dirname(file), tracked);
  const listed = new TrackedFiles([...new Set(texts.flatMap(({ list }) => list.map(({ path }) => path)))]);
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
