import type { Job } from '../../../plan/manifest';
import { isSettled, type JobState } from '../job-state';
import { amendedBy, isAdded, isDrop, revertedBy } from '../spec';
import { isSync } from '../syncs';
import { jobState, landings, type RunState } from '../state';

/* Whose work is whose once it has landed, and what rests on it. */

/** Its commit is in the run's history, and a later one has taken the work out again. */
export const isRemoved = ({ status, landed }: JobState): boolean => status === 'skipped' && !!landed;

/** The landed job, and all that fixed, redid or trimmed its work and have not been given up. */
export function lineageOf(state: RunState, id: string): Job[] {
  const ids = new Set([id]);
  // A job is listed after the one that it amends.
  return state.manifest.jobs.filter((job) => {
    const belongs = ids.has(amendedBy(job) ?? '') && jobState(state, job.id).status !== 'skipped';
    if (belongs) ids.add(job.id);
    return ids.has(job.id);
  });
}

/** The jobs of the plan that need this one, directly or not. */
export function dependentsOf(state: RunState, id: string): Job[] {
  const planned = state.manifest.jobs.filter((job) => !isAdded(job) && !job.done);
  const found = new Set([id]);
  for (const need of found)
    for (const job of planned)
      if ([...job.depends_on, ...jobState(state, job.id).awaited].includes(need)) found.add(job.id);
  return planned.filter((job) => job.id !== id && found.has(job.id));
}

/** The jobs that need this one or changed its files after it: those that are done, and those that are not yet. */
export function builtOn(state: RunState, id: string): { done: Job[]; open: Job[] } {
  const own = new Set(lineageOf(state, id).map((job) => job.id));
  const needing = dependentsOf(state, id);
  const files = new Set<string>();
  const later = new Set<string>();
  for (const { job, files: changed } of landings(state))
    if (own.has(job)) changed.forEach((file) => files.add(file));
    else if (changed.some((file) => files.has(file))) later.add(job);
  return {
    done: state.manifest.jobs.filter(
      (job) =>
        jobState(state, job.id).status === 'done' &&
        (needing.includes(job) || (later.has(job.id) && !isDrop(job) && !isSync(job))),
    ),
    open: needing.filter((job) => !isSettled(jobState(state, job.id))),
  };
}

/** The job that takes or took this one's work out, unless that has been undone. */
export function removalOf(state: RunState, id: string) {
  const by = jobState(state, id).removal?.by;
  return by === undefined ? undefined : state.manifest.jobs.filter(isDrop).find((job) => job.id === by);
}

/** Says so if the job's work is out, or on its way out. */
export function whyOut(state: RunState, id: string): string | undefined {
  const rejected = removalOf(state, id)?.drops.job;
  const stands = isRemoved(jobState(state, id)) ? 'has been' : 'is being';
  return (
    rejected &&
    `The work of ${id} ${stands} taken out. To have it back: shardyard undo ${state.id} ${rejected}`
  );
}

/** The jobs whose work the user has rejected since it landed, without the fixes that go with them. */
export const rejectedJobs = (state: RunState): Job[] =>
  state.manifest.jobs.filter(({ id }) => removalOf(state, id)?.drops.job === id);

/** The jobs that the user went on without. Only a job with work of its own counts. */
export const skippedJobs = (state: RunState): Job[] =>
  state.manifest.jobs.filter((job) => {
    const { status, parent } = jobState(state, job.id);
    if (status !== 'skipped' || parent !== undefined || isDrop(job) || isSync(job)) return false;
    return (removalOf(state, job.id)?.drops.job ?? job.id) === job.id;
  });

/** Of these jobs, in the order of landing, those that neither revert others among them nor stay reverted by one. */
export function lastingJobs(state: RunState, landed: string[]): Set<string> {
  const lasting = new Set(landed);
  const reverts = new Map(state.manifest.jobs.map((job) => [job.id, revertedBy(job)]));
  for (const id of landed.toReversed()) {
    const reverted = lasting.has(id) ? (reverts.get(id) ?? []) : [];
    if (reverted.length > 0 && reverted.every((it) => lasting.has(it)))
      for (const gone of [id, ...reverted]) lasting.delete(gone);
  }
  return lasting;
}

/** All that landed has been taken out again, and the user's branch never had it. */
export function isEmptied(state: RunState): boolean {
  const isGone = (job: Job) => {
    const progress = jobState(state, job.id);
    return !progress.landed || isRemoved(progress) || revertedBy(job).length > 0 || isSync(job);
  };
  return !state.applied && [...state.jobs.values()].some(isRemoved) && state.manifest.jobs.every(isGone);
}
