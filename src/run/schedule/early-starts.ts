import { needsToOvertake } from '../../plan/early-starts';
import { sortByDependencies } from '../../plan/graph';
import type { Job } from '../../plan/manifest';
import { jobState, selectedJobs, type DispatchedState, type RunState } from '../model/state';
import { conflictAhead, holdsJobs, inStartingOrder, isHalted, unmetNeeds } from './readiness';

/* A job may start before the jobs that it only uses. It is gated after they have landed, like any other. */

/** Each miss costs a call, and two suggest that this plan's text is not enough to work from. */
const MAX_MISSES = 2;
/** A miss at the bottom can undo all the work on top of it. */
const MAX_BUILT_ON = 8;

export const earlyStartsEnded = ({ jobs }: RunState): boolean =>
  [...jobs.values()].filter((job) => job.missed).length >= MAX_MISSES;

/** The jobs that `next` leads to from this one, nearest first. */
function reachedFrom({ manifest }: RunState, job: Job, next: (job: Job) => string[]): Job[] {
  const byId = new Map(manifest.jobs.map((it) => [it.id, it]));
  const found = new Set([job]);
  for (const it of found) for (const id of next(it)) found.add(byId.get(id) ?? job);
  return [...found].slice(1);
}

/** What an early start lacks: the jobs whose waiting work it starts from, in order, and those still to come, nearest first. */
export function unlandedNeeds(state: RunState, job: Job): { builtOn: Job[]; toCome: Job[] } {
  const all = reachedFrom(state, job, (it) => unmetNeeds(state, it));
  const under = reachedFrom(state, job, ({ builds_on = [] }) =>
    builds_on.filter((id) => state.jobs.get(id)?.status !== 'done'),
  );
  return {
    builtOn: sortByDependencies(all).filter((it) => under.includes(it)),
    toCome: all.filter((it) => !under.includes(it)),
  };
}

/** The jobs that may take a place that would stand idle, best first. Each gets one early attempt. */
export function* earlyJobs(state: DispatchedState): Generator<Job> {
  if (!state.spec.startEarly || holdsJobs(state) || isHalted(state) || earlyStartsEnded(state)) return;
  const isOnItsWay = ({ id }: Job) => {
    const { status, halt } = jobState(state, id);
    return !halt && (status === 'pending' || status === 'running');
  };
  const hasWaitingWork = (id: string) => {
    const { status, halt, ahead, next, work, missed } = jobState(state, id);
    return status === 'pending' && !halt && ahead === 'unmoved' && next === 'gates' && !!work && !missed;
  };
  const possible = selectedJobs(state).filter((job) => {
    const { status, halt, ahead, attempts } = jobState(state, job.id);
    if (status !== 'pending' || halt || ahead || attempts.length > 0) return false;
    const loose = needsToOvertake(job).filter((id) => !job.builds_on?.includes(id) || hasWaitingWork(id));
    if (loose.length === 0 || unmetNeeds(state, job).length === 0) return false;
    const strict = job.depends_on.filter((id) => !loose.includes(id));
    return unmetNeeds(state, { ...job, depends_on: strict }).length === 0;
  });
  for (const job of inStartingOrder(state, possible)) {
    const { builtOn, toCome } = unlandedNeeds(state, job);
    const isFirm = builtOn.length <= MAX_BUILT_ON && builtOn.every(({ id }) => hasWaitingWork(id));
    if (isFirm && toCome.length > 0 && toCome.every(isOnItsWay) && !conflictAhead(state, job.id)) yield job;
  }
}
