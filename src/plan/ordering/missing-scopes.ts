import type { Problem } from '../../base/errors';
import { plain } from '../markdown/blocks';
import { mergeScopes } from '../merged-scope';
import type { Task } from './task';

const EVERYWHERE = '**';
/** Past this a list of files tells the user nothing, and copying it to each check would take quadratic time. */
export const MAX_INHERITED = 300;
const REWORKS = /^(tidy|clean[- ]?up|code clean-?up|polish|simplify)\b/i;

/**
 * Gives a scope to each task that names no files, and says which. `tasks` are in running order, and those
 * without files already run alone. `where` tells the user where a task lists its files.
 */
export function scopeTasksWithoutFiles(
  tasks: readonly Task[],
  changesNothing: (task: Task) => boolean,
  where: string,
  finished: readonly string[] = [],
): Problem[] {
  const earlier = new Set<string>();
  const denied = new Set<string>();
  const notes: Problem[] = [];
  for (const task of tasks) {
    const { job } = task;
    for (const glob of job.write_allowed) earlier.add(glob);
    for (const glob of job.deny) denied.add(glob);
    if (job.done || job.write_allowed.length > 0) continue;
    const warn = (outcome: string) => {
      const message = `${job.id} ${outcome}. To change that, list its files ${where}.`;
      notes.push({ severity: 'warning', line: job.line, message });
    };
    const verifies = !job.check && changesNothing(task);
    if (verifies) job.type = 'verification';
    const before = earlier.size > 0 ? earlier : new Set(finished);
    // Only an agent that may write something has a shell, so one that comes first gets the plan's files.
    const known =
      verifies && before.size === 0 ? new Set(tasks.flatMap((it) => it.job.write_allowed)) : before;
    const inherits = job.check ?? ((verifies || REWORKS.test(plain(job.title))) && known.size > 0);
    const isWide = !inherits || known.has(EVERYWHERE) || known.size > MAX_INHERITED;
    const kept = task.readOnly ?? [];
    job.write_allowed = isWide ? [EVERYWHERE] : [...known].filter((glob) => !kept.includes(glob));
    job.deny = kept.filter((glob) => !/\/$|\*/.test(glob));
    if (inherits && denied.size > 0) {
      const { deny } = mergeScopes([
        { write_allowed: [...known], deny: [] },
        { write_allowed: [], deny: [...denied] },
      ]);
      job.deny = [...new Set([...job.deny, ...deny])];
    }
    if (isWide) {
      earlier.add(EVERYWHERE);
      warn(
        `does not name the files it will write. It runs alone, and may write anywhere in the repository (${EVERYWHERE})`,
      );
    } else if (!job.check && !verifies) {
      warn('names no files to write. It runs alone, and may write the files of the tasks before it');
    }
  }
  return notes;
}
