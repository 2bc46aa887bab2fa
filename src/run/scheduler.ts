import type { Backend } from '../agents/backends';
import type { Command } from '../base/process';
import { remainingPathLengths } from '../plan/graph';
import type { Job, Manifest } from '../plan/manifest';
import { isSettled } from './job-state';
import { jobState, selectedJobs, type DispatchedState, type RunState } from './state';

export type Step =
  | { kind: 'partition' }
  | { kind: 'job'; job: Job }
  | { kind: 'review'; job: Job; reviewer: Backend }
  | { kind: 'tests'; command: Command };

const USUAL_PRIORITY = 5;
const pathLengths = new WeakMap<Manifest, Map<string, number>>();

/** Manifests leave out edges that others imply, so a job that never ran passes its own needs on. */
export function unmetNeeds(state: RunState, job: Job): string[] {
  const needs = new Set(job.depends_on);
  for (const id of needs) {
    if (jobState(state, id).status !== 'skipped') continue;
    for (const next of state.manifest.jobs.find((it) => it.id === id)?.depends_on ?? []) needs.add(next);
  }
  return [...needs].filter((id) => !isSettled(jobState(state, id)));
}

export const blockedJobs = (state: RunState): Job[] =>
  selectedJobs(state).filter((job) => jobState(state, job.id).status === 'blocked');

export const isHalted = (state: RunState): boolean =>
  state.spec?.onViolation === 'halt' && blockedJobs(state).length > 0;

/** What can start now. It depends on the state alone, and each step's first event takes it off the list. */
export function nextSteps(state: DispatchedState): Step[] {
  if (state.cancelled) return [];
  if (awaitsPartitionReview(state)) return state.partition ? [] : [{ kind: 'partition' }];
  return [...jobsToStart(state), ...reviewsToStart(state), ...testsToStart(state)];
}

/** The review comes before the first job, and is not repeated once work has begun. */
export function awaitsPartitionReview(state: RunState): boolean {
  const { spec, partition, jobs } = state;
  if (!spec?.reviewPartition || (typeof partition === 'object' && partition.verdict === 'pass')) return false;
  return ![...jobs.values()].some((job) => job.attempts.length > 0 || job.checks);
}

/** Each lock that a job holds, with that job. A blocked job keeps its locks, since its work may yet land. */
export function heldLocks(state: RunState): Map<string, string> {
  const holders = state.manifest.jobs.filter(
    (job) => job.locks && ['running', 'blocked'].includes(jobState(state, job.id).status),
  );
  return new Map(holders.flatMap(({ id, locks = [] }) => locks.map((lock) => [lock, id])));
}

/** Jobs that were begun come first, then by priority, then the one with the longest way still to go. */
function readyJobs(state: DispatchedState): Job[] {
  const lengths = pathLengths.get(state.manifest) ?? remainingPathLengths(state.manifest.jobs);
  pathLengths.set(state.manifest, lengths);
  const halted = isHalted(state);
  const begun = (job: Job) => jobState(state, job.id).attempts.length > 0;
  return selectedJobs(state)
    .filter((job) => jobState(state, job.id).status === 'pending' && unmetNeeds(state, job).length === 0)
    .filter((job) => !halted || begun(job))
    .sort(
      (a, b) =>
        Number(begun(b)) - Number(begun(a)) ||
        (a.priority ?? USUAL_PRIORITY) - (b.priority ?? USUAL_PRIORITY) ||
        (lengths.get(b.id) ?? 0) - (lengths.get(a.id) ?? 0),
    );
}

function jobsToStart(state: DispatchedState): Step[] {
  const room =
    state.spec.maxParallel - [...state.jobs.values()].filter((job) => job.status === 'running').length;
  const locks = heldLocks(state);
  const steps: Step[] = [];
  for (const job of room > 0 ? readyJobs(state) : []) {
    if (job.locks?.some((lock) => locks.has(lock))) continue;
    for (const lock of job.locks ?? []) locks.set(lock, job.id);
    if (steps.push({ kind: 'job', job }) === room) break;
  }
  return steps;
}

/** Reviews have a limit of their own, so they never hold up a job. */
function reviewsToStart(state: DispatchedState): Step[] {
  const { reviewers, maxParallel } = state.spec;
  const steps: Step[] = [];
  let room = Math.max(maxParallel, reviewers.length);
  for (const job of state.manifest.jobs) {
    const { landed, reviews } = jobState(state, job.id);
    for (const reviewer of landed ? reviewers : []) {
      const review = reviews.get(reviewer.name);
      if (review === 'running') room--;
      if (!review) steps.push({ kind: 'review', job, reviewer });
    }
  }
  return steps.slice(0, Math.max(0, room));
}

function testsToStart(state: DispatchedState): Step[] {
  const { spec, tests, tip } = state;
  if (!spec.test || tip === state.base || tests?.running || tests?.commit === tip) return [];
  const allIn = selectedJobs(state).every((job) => isSettled(jobState(state, job.id)));
  return allIn ? [{ kind: 'tests', command: spec.test }] : [];
}

/** True while a runner has something to do or to finish, as opposed to waiting for a person. */
export function hasWork(state: DispatchedState): boolean {
  const busy = [...state.jobs.values()].some(
    (job) => job.status === 'running' || [...job.reviews.values()].includes('running'),
  );
  return (
    !state.cancelled &&
    (busy || state.tests?.running === true || state.partition === 'running' || nextSteps(state).length > 0)
  );
}
