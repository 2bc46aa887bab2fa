import { onlyUsed } from '../../plan/early-starts';
import type { Job } from '../../plan/manifest';
import { jobState, selectedJobs, type DispatchedState, type RunState } from '../model/state';
import { conflictAhead, holdsJobs, inStartingOrder, isHalted, unmetNeeds } from './readiness';

/* A job may start before the jobs that it only uses. It is gated after they have landed, like any other. */

/** Each miss costs a call, and two suggest that this plan's text is not enough to work from. */
const MAX_MISSES = 2;

export const earlyStartsEnded = ({ jobs }: RunState): boolean =>
  [...jobs.values()].filter((job) => job.missed).length >= MAX_MISSES;

/** All that the job needs, directly or not, and that has not landed. Nearest first. */
export function needsToCome(state: RunState, job: Job): Job[] {
  const byId = new Map(state.manifest.jobs.map((it) => [it.id, it]));
  const found = new Set([job]);
  for (const next of found) for (const id of unmetNeeds(state, next)) found.add(byId.get(id) ?? job);
  return [...found].slice(1);
}

/** The jobs that may take a place that would stand idle, best first. Each gets one early attempt. */
export function* earlyJobs(state: DispatchedState): Generator<Job> {
  if (!state.spec.startEarly || holdsJobs(state) || isHalted(state) || earlyStartsEnded(state)) return;
  const isOnItsWay = ({ id }: Job) => {
    const { status, halt } = jobState(state, id);
    return !halt && (status === 'pending' || status === 'running');
  };
  const possible = selectedJobs(state).filter((job) => {
    const { status, halt, ahead, attempts } = jobState(state, job.id);
    if (!job.only_uses || status !== 'pending' || halt || ahead || attempts.length > 0) return false;
    const used = onlyUsed(job);
    const strict = { ...job, depends_on: job.depends_on.filter((id) => !used.includes(id)) };
    return unmetNeeds(state, job).length > 0 && unmetNeeds(state, strict).length === 0;
  });
  for (const job of inStartingOrder(state, possible))
    if (!conflictAhead(state, job.id) && needsToCome(state, job).every(isOnItsWay)) yield job;
}
