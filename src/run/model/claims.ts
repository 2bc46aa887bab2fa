import { refusalBy } from '../../gates/scope';
import type { Job } from '../../plan/manifest';
import { ancestorsOf } from './family';
import { approvedScope, isSettled } from './job-state';
import { grantOf } from './scopes';
import { jobState, landings, selectedJobs, type DispatchedState } from './state';

/* Which out-of-scope paths an unattended job may take for itself. */

/** The job, those that delegated it, and all that land only after them. */
function inLineWith(state: DispatchedState, id: string): Set<string> {
  const line = new Set([id, ...ancestorsOf(state, id)]);
  for (const next of line)
    for (const job of state.manifest.jobs)
      if ([...job.depends_on, ...jobState(state, job.id).awaited].includes(next)) line.add(job.id);
  return line;
}

/** Gives the jobs that may write a path and can run beside `job`, or that did so since it started from `base`. */
export function contenders(state: DispatchedState, job: Job, base: string): (path: string) => string[] {
  const line = inLineWith(state, job.id);
  const since = landings(state, jobState(state, job.id).parent ? state.tip : base);
  const open = selectedJobs(state)
    .filter(({ id }) => !line.has(id) && !isSettled(jobState(state, id)))
    .map((other) => {
      const progress = jobState(state, other.id);
      // A job that has stopped makes its claims anew when it goes on.
      const isActive = progress.status === 'running' || progress.status === 'pending';
      const scope = approvedScope(other, isActive ? progress : { ...progress, claims: [], lent: [] });
      return { id: other.id, refusal: refusalBy({ ...grantOf(state, other), ...scope }) };
    });
  return (path) => [
    ...open.filter(({ refusal }) => !refusal(path)).map(({ id }) => id),
    ...since.filter(({ files }) => files.includes(path)).map((it) => it.job),
  ];
}
