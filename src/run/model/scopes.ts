import { escapeGlob } from '../../base/glob';
import type { Grant } from '../../gates/protected-files';
import { refusalBy } from '../../gates/scope';
import type { Job } from '../../plan/manifest';
import { mergeScopes } from '../../plan/merged-scope';
import { ancestorsOf } from './family';
import { approvedScope, grantedScope, isSettled } from './job-state';
import { droppedBy } from './spec';
import { jobState, landings, selectedJobs, type DispatchedState, type RunState } from './state';

/** What the given jobs could write, with what the user let them and without what the user dropped. */
export const scopeOfAll = (state: RunState, owners: Job[]) =>
  mergeScopes(
    owners.map((job) => ({
      write_allowed: approvedScope(job, jobState(state, job.id)).allow.filter(
        (glob) => !droppedBy(job).map(escapeGlob).includes(glob),
      ),
      deny: job.deny,
    })),
  );

export const grantOf = (state: DispatchedState, job: Job): Grant => ({
  ...grantedScope(job, jobState(state, job.id)),
  locks: job.locks,
  recordFolder: state.spec.recordFolder,
});

/** The job, those that delegated it, and all that land only after them. */
function inLineWith(state: DispatchedState, id: string): Set<string> {
  const line = new Set([id, ...ancestorsOf(state, id)]);
  // After a redo, a removal or an undone skip, a job that needs this one may have gone ahead of it.
  const waiting = state.manifest.jobs.filter((job) => {
    const { status, ahead } = jobState(state, job.id);
    return status !== 'done' && (status !== 'running' || ahead === 'unmoved');
  });
  for (const next of line)
    for (const job of waiting)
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
