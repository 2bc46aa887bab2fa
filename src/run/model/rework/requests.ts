import * as z from 'zod';
import { SetupError } from '../../../base/errors';
import type { Job } from '../../../plan/manifest';
import type { RunEvent } from '../events';
import { amendedBy, isDrop } from '../spec';
import { isSync } from '../syncs';
import { jobState, openJobs, requireJob, type DispatchedState, type RunState } from '../state';
import { isRemoved, removalOf } from './lineage';
import { redoJob, removalJob, restoringJob, whyNoRework } from './rework-jobs';

/* Second thoughts: about work that has landed, and about a Reject or a Skip. */

export const reworkSchema = z.object({
  choice: z.enum(['redo', 'remove', 'undo']),
  job: z.string(),
  /** For redo. */
  note: z.string().optional(),
});

export type Rework = z.infer<typeof reworkSchema>;

function whyNotBack(state: RunState, job: Job): string | undefined {
  const amended = amendedBy(job);
  const removal = amended === undefined ? undefined : removalOf(state, amended);
  if (removal) return `Job ${job.id} belongs to the work of ${removal.drops.job}. Undo that job instead.`;
  const { status, failure, undoable, parent, removal: own } = jobState(state, job.id);
  if (own) {
    const restoring = openJobs(state).find((it) => isDrop(it) && it.restores === job.id);
    if (restoring) return `Job ${restoring.id} is to put the work of ${job.id} back already.`;
    return jobState(state, own.by).status === 'running'
      ? `Job ${own.by} is taking the work of ${job.id} out just now. Undo it once that has ended.`
      : undefined;
  }
  if (undoable.length === 0 || (status !== 'skipped' && failure?.cause !== 'rejected'))
    return `Job ${job.id} is ${status}. Only a reject or a skip of yours can be undone.`;
  if (isDrop(job) || isSync(job))
    return `Job ${job.id} only carried out a request of yours. Make that again.`;
  const waiting = parent === undefined ? undefined : jobState(state, parent);
  const isAwaited = waiting?.attempts.at(-1)?.result?.children?.some((it) => it.id === job.id);
  return waiting && !(isAwaited && waiting.status === 'pending')
    ? `Job ${parent ?? ''} has gone on without ${job.id}, which was a part of it.`
    : undefined;
}

export function reworksFor(state: RunState, job: Job): Rework['choice'][] {
  return [
    ...(whyNoRework(state, job) ? [] : (['redo', 'remove'] as const)),
    ...(whyNotBack(state, job) ? [] : (['undo'] as const)),
  ];
}

/** Throws a SetupError when the request does not fit the job as it is now. */
export function reworkEvent(
  state: DispatchedState,
  request: string,
  { choice, job: id, note }: Rework,
): RunEvent {
  if (choice !== 'undo') {
    const added = choice === 'redo' ? redoJob(state, id, note) : removalJob(state, id);
    return { type: 'jobs-added', request, jobs: [added] };
  }
  const job = requireJob(state, id);
  const refusal = whyNotBack(state, job);
  if (refusal) throw new SetupError(refusal);
  const removal = removalOf(state, id);
  if (!removal) return { type: 'undone', request, job: id };
  return isRemoved(jobState(state, id))
    ? { type: 'jobs-added', request, jobs: [restoringJob(state, job, removal)] }
    : {
        type: 'decided',
        request,
        job: removal.id,
        choice: 'skip',
        paths: jobState(state, removal.id).violations.map((it) => it.path),
      };
}
