import { remainingPathLengths } from '../../plan/graph';
import type { Job, Manifest } from '../../plan/manifest';
import { ancestorsOf, openChildren } from '../model/family';
import { awaitsWorker, isSettled } from '../model/job-state';
import { jobState, selectedJobs, type DispatchedState, type RunState } from '../model/state';

/* Which jobs the graph, the locks and the user's decisions let go ahead. */

const USUAL_PRIORITY = 5;
const pathLengths = new WeakMap<Manifest, Map<string, number>>();

/** Manifests leave out edges that others imply, so a job that never ran passes its own needs on. */
export function unmetNeeds(state: RunState, job: Job): string[] {
  const needs = new Set([...job.depends_on, ...jobState(state, job.id).awaited]);
  for (const id of needs) {
    if (jobState(state, id).status !== 'skipped') continue;
    for (const next of state.manifest.jobs.find((it) => it.id === id)?.depends_on ?? []) needs.add(next);
  }
  return [...needs].filter((id) => !isSettled(jobState(state, id)));
}

export const blockedJobs = (state: RunState): Job[] =>
  selectedJobs(state).filter((job) => jobState(state, job.id).status === 'blocked');

/** Escalations that put other jobs' work in doubt too. */
const PAUSING = ['CONTRACT_REVISION_REQUIRED', 'PLAN_REVISION_REQUIRED', 'SECURITY_ESCALATION'];

export const isHalted = (state: RunState): boolean =>
  state.spec?.onViolation === 'halt' &&
  blockedJobs(state).some(({ id }) => {
    const { escalation } = jobState(state, id);
    return !escalation || PAUSING.includes(escalation.type);
  });

/** The conflicting job that a job gives way to. One that has failed, is not selected or waits for its needs holds nobody up. */
export function conflictAhead(state: RunState, id: string): string | undefined {
  const { conflicts, after } = jobState(state, id);
  return [...conflicts].find((other) => {
    const status = state.jobs.get(other)?.status;
    const isDue = after.has(other) && (status === 'pending' || status === 'blocked');
    return (
      isAtWork(state, other) ||
      (isDue && selectedJobs(state).some((job) => job.id === other && unmetNeeds(state, job).length === 0))
    );
  });
}

/** A job that waits for its children is at work through them. */
const isAtWork = (state: RunState, id: string) =>
  state.jobs.get(id)?.status === 'running' ||
  (state.jobs.get(id)?.status === 'pending' && openChildren(state, id).length > 0);

/** Each lock that a job holds, with that job. A blocked job keeps its locks, since its work may yet land. */
export function heldLocks(state: RunState): Map<string, string> {
  const holders = state.manifest.jobs.filter(
    (job) => job.locks && (jobState(state, job.id).status === 'blocked' || isAtWork(state, job.id)),
  );
  return new Map(holders.flatMap(({ id, locks = [] }) => locks.map((lock) => [lock, id])));
}

/** A review with no plan has no agents or gates for its fix jobs until those have been confirmed. */
export const holdsJobs = ({ reviewOnly, spec }: RunState): boolean =>
  reviewOnly || (!!spec?.change && spec.assignments.length === 0);

const isBegun = (state: RunState, { id }: Job) =>
  jobState(state, id).attempts.length > 0 || jobState(state, id).parent !== undefined;

/** Jobs that were begun come first, then by priority, then the one with the longest way still to go. */
export function inStartingOrder(state: RunState, jobs: Job[]): Job[] {
  const lengths = pathLengths.get(state.manifest) ?? remainingPathLengths(state.manifest.jobs);
  pathLengths.set(state.manifest, lengths);
  return jobs.toSorted(
    (a, b) =>
      Number(isBegun(state, b)) - Number(isBegun(state, a)) ||
      (a.priority ?? USUAL_PRIORITY) - (b.priority ?? USUAL_PRIORITY) ||
      (lengths.get(b.id) ?? 0) - (lengths.get(a.id) ?? 0),
  );
}

/** As much of that order as a queue can keep: 1 goes first, and 3 is usual. */
export const rankInQueue = (state: RunState, job: Job): number =>
  isBegun(state, job) ? 1 : 3 + Math.sign((job.priority ?? USUAL_PRIORITY) - USUAL_PRIORITY);

/** Its attempt waits for a worker, but would not be started now. */
export const mustLeaveQueue = (state: RunState, job: Job): boolean =>
  awaitsWorker(jobState(state, job.id)) && (state.paused || (!isBegun(state, job) && isHalted(state)));

export function readyJobs(state: DispatchedState): Job[] {
  if (holdsJobs(state)) return [];
  const halted = isHalted(state);
  const isHeld = ({ id }: Job) =>
    [id, ...ancestorsOf(state, id)]
      .map((it) => jobState(state, it))
      .some((job) => job.halt ?? job.status !== 'pending');
  const ready = selectedJobs(state)
    .filter((job) => jobState(state, job.id).status === 'pending' && unmetNeeds(state, job).length === 0)
    .filter(
      (job) =>
        (!halted || isBegun(state, job)) &&
        !isHeld(job) &&
        openChildren(state, job.id).length === 0 &&
        conflictAhead(state, job.id) === undefined,
    );
  return inStartingOrder(state, ready);
}

/** Whether the user has paused the run or one of its jobs. */
export const isPaused = ({ paused, jobs }: RunState): boolean =>
  paused || [...jobs.values()].some((job) => job.halt === 'pause');
