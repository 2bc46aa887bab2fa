import type { Job } from '../../../plan/manifest';
import { isDrop, isRework, revertedBy } from '../spec';
import { jobState, landings, type RunState } from '../state';
import { removalOf } from './lineage';

/* A job that changes the ground under finished jobs lands only if their commands still pass. */

const shiftsGround = (state: RunState, job: Job) =>
  isDrop(job) || isRework(job) || state.lateJobs.has(job.id);

/**
 * The other jobs' commands that such a job runs on top of `base`. Later work may have outdated one,
 * so each is excused if it fails on the commit `passedOn` as well.
 */
export function rechecksOf(state: RunState, job: Job, base: string) {
  if (!shiftsGround(state, job)) return [];
  const commandsOf = (isMeant: (id: string) => boolean, passedOn: string) =>
    state.manifest.jobs
      .filter(({ id, done }) => !done && isMeant(id))
      .flatMap(({ verify = [], timeout_sec: timeoutSec }) =>
        verify.map((step) => ({ ...step, timeoutSec, passedOn })),
      );
  const absent = new Set([...revertedBy(job), ...landings(state, base).map((it) => it.job)]);
  const removal = isDrop(job) && job.restores ? removalOf(state, job.restores) : undefined;
  const returning = removal ? revertedBy(removal) : [];
  const beforeRemoval = removal && jobState(state, removal.id).landed?.parent;
  return [
    ...commandsOf((id) => returning.includes(id), beforeRemoval ?? base),
    ...commandsOf((id) => jobState(state, id).status === 'done' && !absent.has(id), base),
  ];
}

/** Whether such a job and another ran side by side, so that neither's gates saw the other's work. */
export function missedAShift(state: RunState, job: Job, base: string): boolean {
  const { parent, worktree } = jobState(state, job.id);
  const shifting = state.manifest.jobs.filter((it) => shiftsGround(state, it));
  if (parent !== undefined || worktree || shifting.length === 0) return false;
  const since = new Set(landings(state, base).map((it) => it.job));
  return shifting.includes(job) ? since.size > 0 : shifting.some(({ id }) => since.has(id));
}
