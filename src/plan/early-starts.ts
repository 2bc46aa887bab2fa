import type { Job } from './manifest';
import { describeClash } from './partition';
import { Precedence, type JobSet } from './precedence';
import { ScopeIndex } from './scope-index';

/**
 * Keeps each job from starting ahead of one that can write the same path, or that checks the work before it,
 * whatever `only_uses` says.
 */
export function limitEarlyStarts(jobs: readonly Job[]): void {
  if (!jobs.some((job) => job.only_uses)) return;
  const precedence = new Precedence(jobs);
  const scopes = new ScopeIndex();
  let checks: JobSet = 0n;
  for (const job of precedence.walk()) {
    if (job.done) continue;
    const near = scopes.add(job, precedence.only(job));
    for (const other of precedence.overtaken(job, near | checks)) {
      const clash = describeClash(scopes, other, job);
      if (clash) precedence.orderStrictly(job, other, `the two ${clash}`);
      else if (isCheck(other)) precedence.orderStrictly(job, other, `${other.id} checks the work before it`);
    }
    if (isCheck(job)) checks |= precedence.only(job);
  }
}

const isCheck = (job: Job) => !!job.check || job.write_allowed.length === 0;

/** The needs that the job may start before. It must have commands of its own, which would show a wrong guess. */
export const onlyUsed = (job: Job): string[] =>
  isCheck(job) || !job.verify?.length
    ? []
    : (job.only_uses?.filter((id) => job.depends_on.includes(id)) ?? []);
