import type { Job } from './manifest';
import { describeClash } from './partition';
import { looseNeeds, Precedence, type JobSet } from './precedence';
import { ScopeIndex } from './scope-index';

const isCheck = (job: Job) => !!job.check || job.write_allowed.length === 0;

/** The needs that may land after the job starts. It must have commands of its own, which would show a wrong guess. */
export const needsToOvertake = (job: Job): string[] =>
  isCheck(job) || !job.verify?.length ? [] : looseNeeds(job);

export const mayStartEarly = (job: Job): boolean => needsToOvertake(job).length > 0;

/**
 * Whatever `only_uses` says, a job never starts before a check of earlier work, nor without the finished work of a job
 * that can write the same path. If that job may itself start early, its work can be had before it lands.
 */
export function limitEarlyStarts(jobs: readonly Job[]): void {
  if (!jobs.some(mayStartEarly)) return;
  const precedence = new Precedence(jobs);
  const scopes = new ScopeIndex();
  /** For each job that may start early, the jobs whose work is there whenever its own is. */
  const broughtBy = new Map<Job, JobSet>();
  let checks: JobSet = 0n;
  for (const job of precedence.walk()) {
    if (job.done) continue;
    const near = scopes.add(job, precedence.only(job));
    if (isCheck(job)) checks |= precedence.only(job);
    if (!mayStartEarly(job)) continue;
    const named = (job.builds_on ?? []).reduce((set, id) => set | precedence.only({ id }), 0n);
    let brought = precedence.only(job);
    for (const other of precedence.overtaken(job, near | checks | named)) {
      if (brought & precedence.only(other)) continue;
      const clash = describeClash(scopes, other, job);
      if (!clash && !isCheck(other) && !job.builds_on?.includes(other.id)) continue;
      const reason = clash ? `the two ${clash}` : `${other.id} checks the work before it`;
      precedence.orderStrictly(job, other, reason);
      if (broughtBy.has(other)) job.builds_on = [...(job.builds_on ?? []), other.id].sort();
      brought |= broughtBy.get(other) ?? 0n;
    }
    if (mayStartEarly(job)) broughtBy.set(job, brought | precedence.landedBeforeStart(job));
  }
}
