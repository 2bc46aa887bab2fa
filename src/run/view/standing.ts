import type { Job } from '../../plan/manifest';
import { openChildren } from '../model/family';
import { awaitsWorker } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { takenOnTrust } from '../model/reviews';
import { isAdded } from '../model/spec';
import { isDispatched, jobState, perEvent, type RunState } from '../model/state';
import type { Wait } from '../schedule/admission';
import { conflictAhead, heldLocks, isHalted, unmetNeeds } from '../schedule/readiness';
import { schedule } from '../schedule/scheduler';
import { hasExcusedFailure } from './unchecked';
import { isUnwatched } from './waiting';

/** A job's status, with the kinds of "pending" told apart. */
export type Standing =
  | {
      is:
        | 'needsYou'
        | 'failed'
        | 'sent'
        | 'running'
        | 'checking'
        | 'interrupted'
        | 'unwatched'
        | 'paused'
        | 'takenOver'
        | 'done'
        | 'unchecked'
        | 'skipped'
        | 'unselected'
        | 'cancelled';
    }
  /** It starts once these running jobs have landed or, with none, once there is room. */
  | { is: 'next'; jobs: string[] }
  /** For `jobs` or, with none, for the user, a backend or the budget. */
  | { is: 'waiting'; jobs: string[]; wait?: Wait | { on: 'decision' | 'dispatch' } };

const waitsOf = perEvent((state: RunState) =>
  isDispatched(state) ? schedule(state, Date.now()).waits : undefined,
);

const onTrust = perEvent((state: RunState) => new Set(takenOnTrust(state).map(({ id }) => id)));

/** `live` is whether a runner holds the run. The journal still says "running" after its runner was killed. */
export function standingOf(state: RunState, job: Job, live: boolean): Standing {
  const { status, takenOver, halt, violations, next } = jobState(state, job.id);
  if (takenOver) return { is: 'takenOver' };
  if (status === 'blocked' || violations.length > 0) return { is: 'needsYou' };
  if (isUnwatched(jobState(state, job.id), live)) return { is: 'unwatched' };
  if (awaitsWorker(jobState(state, job.id))) return { is: 'sent' };
  if (status === 'running') return { is: !live ? 'interrupted' : next === 'gates' ? 'checking' : 'running' };
  if (status === 'done' && isUnchecked(state, job.id)) return { is: 'unchecked' };
  if (status !== 'pending') return { is: status };
  if (state.spec?.only?.includes(job.id) === false && !isAdded(job)) return { is: 'unselected' };
  if (halt ?? state.paused) return { is: 'paused' };
  const jobs = jobsAhead(state, job);
  const isAtWork = (id: string) => live && jobState(state, id).status === 'running';
  if (jobs.length > 0) return { is: jobs.every(isAtWork) ? 'next' : 'waiting', jobs };
  const wait = isHalted(state) ? ({ on: 'decision' } as const) : waitsOf(state)?.get(jobAccount(job.id));
  return wait || !live ? { is: 'waiting', jobs, wait: wait ?? { on: 'dispatch' } } : { is: 'next', jobs };
}

const isUnchecked = (state: RunState, id: string) =>
  hasExcusedFailure(jobState(state, id)) || onTrust(state).has(id);

function jobsAhead(state: RunState, job: Job): string[] {
  const needs = [...unmetNeeds(state, job), ...openChildren(state, job.id)];
  if (needs.length > 0) return needs;
  const locks = job.locks && heldLocks(state);
  const holder = conflictAhead(state, job.id) ?? job.locks?.map((it) => locks?.get(it)).find(Boolean);
  return holder === undefined ? [] : [holder];
}
