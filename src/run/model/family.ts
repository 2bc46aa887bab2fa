import type { JobEvent } from './events';
import { settleHalt } from './job-fold';
import { isSettled, type JobState } from './job-state';
import { addJobs, jobState, type DispatchedState, type RunState } from './state';
import { syncJobOf } from './syncs';

/* Delegation: children start from their parent's snapshot and merge back into it. Only the parent lands. */

/** A failure that is no agent's fault is no result: the next dispatch goes on with that child. */
const hasReturned = (child: JobState) =>
  isSettled(child) || (child.status === 'failed' && child.failure?.cause !== 'setup');

/** Those that the job waits for. */
export const openChildren = (state: RunState, id: string): string[] =>
  jobState(state, id).children.filter((child) => !hasReturned(jobState(state, child)));

/** Nearest first. */
export function ancestorsOf(state: RunState, id: string): string[] {
  const { parent } = jobState(state, id);
  return parent === undefined ? [] : [parent, ...ancestorsOf(state, parent)];
}

export const descendantsOf = (state: RunState, id: string): string[] =>
  jobState(state, id).children.flatMap((child) => [child, ...descendantsOf(state, child)]);

const workOf = ({ work, attempts }: JobState) =>
  work ?? { base: attempts.at(-1)?.base ?? '', commit: attempts.at(-1)?.base ?? '' };

/** What a job starts from and is merged into: the run branch, its parent's work, or the merge that it finishes. */
export function tipFor(state: DispatchedState, id: string): string {
  const { parent } = jobState(state, id);
  if (parent !== undefined) return workOf(jobState(state, parent)).commit;
  return syncJobOf(state, id)?.syncs.commit ?? state.tip;
}

export function foldFamily(state: RunState, event: JobEvent): void {
  const job = jobState(state, event.job);
  if (event.type === 'attempt-finished' && event.children) {
    addJobs(state, event.children);
    if (event.undone) job.feedback = { ...job.feedback, undone: event.undone };
    job.children.push(...event.children.map((child) => child.id));
  }
  if (event.type === 'child-merged' && job.parent !== undefined) {
    const parent = jobState(state, job.parent);
    parent.work = { base: workOf(parent).base, commit: event.commit };
    parent.approved.push(...job.approved);
    parent.granted.push(...job.granted);
  }
  const family = descendantsOf(state, event.job).map((id) => jobState(state, id));
  for (const child of family.filter((it) => !hasReturned(it))) {
    if (event.type === 'job-controlled') child.halt = event.control === 'unpause' ? undefined : event.control;
    if (event.type === 'decided' && event.choice === 'retry' && child.status === 'cancelled')
      child.status = 'pending';
    settleHalt(child);
  }
  // From here on, what a child left undone is its parent's to do.
  if (event.type === 'attempt-started' || event.type === 'handed-back' || job.status === 'skipped')
    family.forEach(giveUp);
  if (ancestorsOf(state, event.job).some((id) => jobState(state, id).status === 'skipped')) giveUp(job);
}

function giveUp(child: JobState): void {
  if (child.status === 'running') child.halt = 'cancel';
  else if (!isSettled(child)) Object.assign(child, { status: 'skipped', violations: [], halt: undefined });
}
