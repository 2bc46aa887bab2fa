import { count, listSome } from '../../base/text';
import type { Job } from '../../plan/manifest';
import type { Choice } from '../model/events';
import { openChildren } from '../model/family';
import type { JobState } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { isAdded } from '../model/spec';
import { isDispatched, isRunning, jobState, openJobs, type RunState } from '../model/state';
import { ciBlockers } from '../model/stages/ci';
import { heldLocks, isHalted, conflictAhead, unmetNeeds } from '../schedule/readiness';
import { schedule } from '../schedule/scheduler';
import { describeEditorWait } from './editor-waits';
import { describeBlock } from './inbox';
import { situationOf, type Situation } from './next-actions';
import { isUntested, verdictOf } from './verdict';
import { trustedWord } from '../model/reviews';
import { hasExcusedFailure } from './unchecked';
import { describeWait, describeWorkerWait, waitingJobs } from './waiting';
import { awaitsPartitionReview } from '../model/stages/reviews';
import { awaitsSync } from '../model/stages/sync';
import type { Drift } from './drift';
import { skippedClause } from './rework';

/* The words for a run and its jobs that the terminal and the editor share. Each escapes them itself. */

export const DECIDED: Record<Choice, string> = {
  approve: 'approved',
  drop: 'dropped',
  retry: 'to be retried',
  reject: 'rejected',
  skip: 'skipped',
};

/** Where a run stands, in a few words. `live` is whether a runner holds it. */
export function describeRun(state: RunState, live: boolean, drift?: Drift): string {
  const verdict = () => verdictOf(state);
  const words: Record<Situation, string | (() => string)> = {
    undispatched: 'not dispatched',
    applied: `applied to ${state.applied?.into ?? ''}`,
    cancelled: 'cancelled',
    paused: live ? 'pausing' : 'paused',
    needsDecision: 'waiting for your decision',
    needsBudget: 'paused for more budget',
    working: () => describeWork(state),
    interrupted: 'stopped; dispatch it to go on',
    planRefused: 'stopped by the review of its plan',
    failed: 'failed',
    notReady: () => describeObstacle(state),
    nothingToApply: () =>
      !state.spec?.change
        ? `finished with no changes${skippedClause(state)}`
        : verdict() === 'pass'
          ? 'review passed'
          : 'nothing was reviewed',
    ready: () =>
      `ready to apply${skippedClause(state)}${verdict() === 'unreviewed' ? ', not reviewed' : ''}${isUntested(state) ? ', untested' : ''}`,
  };
  const situation = situationOf(state, live);
  if (situation === 'ready' && drift?.conflicts.length) return `conflicts with ${drift.branch}`;
  const text = words[situation];
  return typeof text === 'string' ? text : text();
}

function describeWork(state: RunState): string {
  if (!isDispatched(state)) return '';
  const { waits } = schedule(state, Date.now());
  const wait = state.ledger.holds.size === 0 && [...waits.values()].find((it) => it.on === 'clock');
  if (wait) return describeWait(wait);
  const editorWait = describeEditorWait(state);
  if (awaitsSync(state)) return `updating from ${state.syncWish?.branch ?? ''}`;
  if (awaitsPartitionReview(state)) return editorWait ?? 'checking how the plan is split into jobs';
  if (openJobs(state).length > 0) return 'running';
  if (isRunning(state, 'ci'))
    return state.spec.change || state.pushed?.commit === state.tip
      ? 'waiting for CI'
      : 'waiting for a pull request and its CI';
  if (isRunning(state, 'bisect'))
    return `finding the job that broke the tests${state.bisecting ? `, ${state.bisecting.suspects} left` : ''}`;
  return isRunning(state, 'tests') ? 'testing' : (editorWait ?? 'in review');
}

function describeObstacle(state: RunState): string {
  const verdict = verdictOf(state);
  if (verdict === 'blocked') return 'review found problems';
  if (state.tracing?.problems.length) return 'its contracts are not met';
  return verdict !== 'incomplete' && ciBlockers(state).length > 0 ? 'CI has not passed' : 'review incomplete';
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
      const early = progress.ahead && progress.attempts.at(-1)?.early ? 'started early, ' : '';
      if (needs.length > 0) return `${early}waits for ${listSome(needs, 3)}`;
      const conflicting = conflictAhead(state, job.id);
      if (conflicting)
        return `waits for ${conflicting}: ${progress.after.get(conflicting) ?? 'the two may not run together'}`;
      const locks = job.locks && heldLocks(state);
      const lock = job.locks?.find((it) => locks?.has(it));
      if (lock) return `waits for ${locks?.get(lock) ?? ''} to release ${lock}`;
      return isHalted(state) && progress.attempts.length === 0
        ? 'waits for your decision'
        : (waitingJobs(state).get(job.id) ?? '');
    }
    case 'running': {
      const worker = progress.away?.worker;
      const waiting = describeWorkerWait(progress);
      return (worker === undefined ? '' : `on ${worker}: `) + (waiting ?? describeRunning(state, job.id));
    }
    case 'blocked':
      return describeBlock(progress);
    case 'failed':
      return progress.failure?.message ?? '';
    case 'done':
      if (progress.removal) return `to be taken out by ${progress.removal.by}`;
      if (progress.violations.length > 0) return `landed provisionally; ${describeBlock(progress)}`;
      if (hasExcusedFailure(progress)) return 'unchecked: a command fails, as it did before';
      if (trustedWord(state, job) !== undefined) return "unchecked: on its agent's word";
      if (progress.parent) return `merged into ${progress.parent}`;
      if (progress.attempts.length === 0 && progress.landed)
        return count(progress.landed.files.length, 'file');
      if (progress.attempts.length === 0) return progress.checks ? 'its commands passed' : 'not run here';
      return describeAttempts(progress);
    case 'skipped':
      return progress.removal ? `taken out by ${progress.removal.by}` : '';
    default:
      return '';
  }
}

function describeAttempts({ attempts }: JobState): string {
  const worker = attempts.at(-1)?.worker;
  return [attempts.length > 1 && count(attempts.length, 'attempt'), worker && `on ${worker}`]
    .filter(Boolean)
    .join(', ');
}

function describeRunning(state: RunState, id: string): string {
  const { next, ahead, attempts } = jobState(state, id);
  if (next === 'gates') return 'being checked';
  return (
    state.ledger.accounts.get(jobAccount(id))?.live?.text ??
    (ahead === 'unmoved' && attempts.at(-1)?.early
      ? 'started early'
      : `attempt ${Math.max(1, attempts.length)}`)
  );
}
