import { count, listSome } from '../../base/text';
import type { Job } from '../../plan/manifest';
import type { Choice } from '../model/events';
import { openChildren } from '../model/family';
import { jobAccount } from '../model/ledger';
import { isAdded } from '../model/spec';
import { isDispatched, jobState, partitionStop, type RunState } from '../model/state';
import { ciBlockers } from '../model/ci';
import {
  awaitsPartitionReview,
  blockedJobs,
  heldLocks,
  isHalted,
  rivalAhead,
  unmetNeeds,
} from '../schedule/readiness';
import { hasWork, schedule } from '../schedule/scheduler';
import { describeBlock } from './inbox';
import { phaseOf } from './status';
import { applyBlockers, isUntested, verdictOf } from './verdict';
import { describeWait, waitingJobs } from './waiting';

/* How a run is put into words, the same in the terminal and the editor. None of it is escaped. */

export const DECIDED: Record<Choice, string> = {
  approve: 'approved',
  drop: 'dropped',
  retry: 'to be retried',
  reject: 'rejected',
  skip: 'skipped',
};

/** `live` is whether a runner holds the run. */
export function describeRun(state: RunState, live: boolean, phase = phaseOf(state)): string {
  if (phase === 'PARTITION_VERIFIED') return 'not dispatched';
  if (phase === 'MERGED') return `applied to ${state.applied?.into ?? ''}`;
  if (phase === 'CANCELLED') return 'cancelled';
  if (phase === 'PAUSED') return live ? 'pausing' : 'paused';
  if (phase === 'BLOCKED')
    return blockedJobs(state).length > 0 ? 'waiting for your decision' : 'paused for more budget';
  if (isDispatched(state) && hasWork(state)) {
    if (!live) return 'stopped; dispatch it to go on';
    const { waits } = schedule(state, Date.now());
    const wait = state.ledger.holds.size === 0 && [...waits.values()].find((it) => it.on === 'clock');
    if (wait) return describeWait(wait);
    if (awaitsPartitionReview(state)) return 'checking the partition';
    if (phase === 'DISPATCHED') return 'running';
    if (state.ci?.running)
      return state.spec.change || state.pushed?.commit === state.tip
        ? 'waiting for CI'
        : 'waiting for a pull request and its CI';
    if (state.blames === 'running') return 'finding the job that broke the tests';
    return state.tests?.running ? 'testing' : 'in review';
  }
  if (partitionStop(state)) return 'stopped by the partition review';
  if (phase === 'FAILED') return 'failed';
  const verdict = verdictOf(state);
  if (verdict === 'blocked') return 'review blocks';
  if (typeof state.tracing === 'object' && state.tracing.problems.length > 0)
    return 'its contracts are not met';
  if (verdict !== 'incomplete' && ciBlockers(state).length > 0) return 'CI has not passed';
  if (applyBlockers(state).length > 0) return 'review incomplete';
  if (state.tip === state.base)
    return state.spec?.change
      ? verdict === 'pass'
        ? 'review passed'
        : 'nothing was reviewed'
      : 'finished with no changes';
  return `ready to apply${verdict === 'unreviewed' ? ', not reviewed' : ''}${isUntested(state) ? ', untested' : ''}`;
}

/** What a job is doing, or what it waits for. Empty when its status says it all. */
export function describeJob(state: RunState, job: Job): string {
  const progress = jobState(state, job.id);
  if (progress.takenOver) return 'taken over by you';
  if (progress.halt && progress.status === 'running') return 'stopping';
  if (progress.status === 'pending' && (progress.halt || state.paused)) return 'paused';
  switch (progress.status) {
    case 'pending': {
      if (state.spec?.only?.includes(job.id) === false && !isAdded(job)) return 'not selected';
      const needs = [...unmetNeeds(state, job), ...openChildren(state, job.id)];
      if (needs.length > 0) return `waits for ${listSome(needs, 3)}`;
      const rival = rivalAhead(state, job.id);
      if (rival) return `waits for ${rival}: ${progress.after.get(rival) ?? 'the two may not run together'}`;
      const locks = job.locks && heldLocks(state);
      const lock = job.locks?.find((it) => locks?.has(it));
      if (lock) return `waits for ${locks?.get(lock) ?? ''} to release ${lock}`;
      return isHalted(state) && progress.attempts.length === 0
        ? 'waits for your decision'
        : (waitingJobs(state).get(job.id) ?? '');
    }
    case 'running':
      if (progress.next === 'gates') return 'in the gates';
      return (
        state.ledger.accounts.get(jobAccount(job.id))?.live?.text ??
        `attempt ${Math.max(1, progress.attempts.length)}`
      );
    case 'blocked':
      return describeBlock(progress);
    case 'failed':
      return progress.failure?.message ?? '';
    case 'done':
      if (progress.parent) return `merged into ${progress.parent}`;
      if (progress.attempts.length === 0 && progress.landed)
        return count(progress.landed.files.length, 'file');
      if (progress.attempts.length === 0) return progress.checks ? 'its commands passed' : 'not run here';
      return progress.attempts.length > 1 ? count(progress.attempts.length, 'attempt') : '';
    default:
      return '';
  }
}
