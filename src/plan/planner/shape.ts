import { addToList } from '../../base/values';
import { needsToOvertake } from '../early-starts';
import { sortByDependencies } from '../graph';
import type { Job } from '../manifest';

/**
 * The fewest steps in which agents can get through `jobs`, if each job takes one. A job that only runs commands
 * takes none, and a need that is not among `jobs` is met.
 */
export function fewestSteps(jobs: readonly Job[], maxParallel: number, startsEarly = false): number {
  const ends = new Map<string, number>();
  const holders = new Map<string, Job[]>();
  let steps = Math.ceil(jobs.filter((job) => !job.check).length / maxParallel);
  for (const job of sortByDependencies(jobs)) {
    const work = job.check ? 0 : 1;
    const overtaken = startsEarly ? needsToOvertake(job) : [];
    const end = job.depends_on.reduce(
      (latest, id) => Math.max(latest, (ends.get(id) ?? 0) + (overtaken.includes(id) ? 0 : work)),
      work,
    );
    ends.set(job.id, end);
    steps = Math.max(steps, end);
    for (const lock of job.check ? [] : (job.locks ?? [])) addToList(holders, lock, job);
  }
  return [...holders.values()].reduce((most, { length }) => Math.max(most, length), steps);
}
