import type { Backend } from '../agents/backends';
import type { Command } from '../base/process';
import { remainingPathLengths } from '../plan/graph';
import type { Job, Manifest } from '../plan/manifest';
import { isSettled } from './job-state';
import { jobState, selectedJobs, type DispatchedState, type RunState } from './state';

export type Step =
  | { kind: 'job'; job: Job }
  | { kind: 'review'; job: Job; reviewer: Backend }
  | { kind: 'tests'; command: Command };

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
  return [...jobsToStart(state), ...reviewsToStart(state), ...testsToStart(state)];
}

function jobsToStart(state: DispatchedState): Step[] {
  const lengths = pathLengths.get(state.manifest) ?? remainingPathLengths(state.manifest.jobs);
  pathLengths.set(state.manifest, lengths);
  const halted = isHalted(state);
  const begun = (job: Job) => jobState(state, job.id).attempts.length > 0;
  const running = [...state.jobs.values()].filter((job) => job.status === 'running').length;
  return selectedJobs(state)
    .filter((job) => jobState(state, job.id).status === 'pending' && unmetNeeds(state, job).length === 0)
    .filter((job) => !halted || begun(job))
    .sort(
      (a, b) => Number(begun(b)) - Number(begun(a)) || (lengths.get(b.id) ?? 0) - (lengths.get(a.id) ?? 0),
    )
    .slice(0, Math.max(0, state.spec.maxParallel - running))
    .map((job) => ({ kind: 'job', job }));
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
  return !state.cancelled && (busy || state.tests?.running === true || nextSteps(state).length > 0);
}
