import { blocksApply } from '../../base/finding';
import { choicesFor, mayRunToTheEnd } from '../model/decisions';
import { runFindings } from '../model/findings';
import { isFixable } from '../model/fixes/fix-jobs';
import { isSettled } from '../model/job-state';
import { uncheckedFindings } from '../model/reviews';
import {
  hasSetupFailure,
  isDispatched,
  jobState,
  partitionStop,
  requireJob,
  selectedJobs,
  type RunState,
} from '../model/state';
import { controlsFor } from '../schedule/controls';
import { holdsJobs } from '../schedule/readiness';
import { hasWork, stalls } from '../schedule/scheduler';
import { mayTell } from '../schedule/telling';
import { jobsToDecide } from './inbox';
import { questionOf } from './remarks';
import { isInCheckout, phaseOf } from './status';
import { mayPassOnResume } from './verdict';
import { applyBlockers, provisionalHold } from './blockers';
import { isEmptied } from '../model/rework/lineage';
import { reworksFor } from '../model/rework/requests';

/* What the user can do next. The terminal, the editor and MCP only put this into their own words. */

export type Situation = ReturnType<typeof situationOf>;

/** Where a run stands. `live` is whether a runner holds it. */
export function situationOf(state: RunState, live: boolean) {
  if (!isDispatched(state)) return 'undispatched';
  const phase = phaseOf(state);
  if (phase === 'MERGED') return 'applied';
  if (phase === 'CANCELLED') return 'cancelled';
  if (phase === 'PAUSED') return 'paused';
  if (phase === 'BLOCKED') return jobsToDecide(state).length > 0 ? 'needsDecision' : 'needsBudget';
  if (hasWork(state)) return live ? 'working' : 'interrupted';
  if (partitionStop(state)) return 'planRefused';
  if (phase === 'FAILED') return 'failed';
  if (applyBlockers(state).length > 0) return 'notReady';
  return state.tip === state.base || isEmptied(state) ? 'nothingToApply' : 'ready';
}

export function nextActions(state: RunState, live: boolean) {
  const situation = situationOf(state, live);
  const is = (...some: Situation[]) => some.includes(situation);
  const dispatched = isDispatched(state);
  const working = dispatched && hasWork(state);
  const waits = dispatched ? stalls(state) : [];
  const spentCap = waits.find((wait) => wait.on === 'budget')?.cap;
  const unusable = waits.find((wait) => wait.on === 'backend');
  const controls = controlsFor(state);
  const jobs = selectedJobs(state).map(({ id }) => ({ id, job: jobState(state, id) }));
  const retriable = jobs
    .filter(({ job }) => ['failed', 'cancelled'].includes(job.status))
    .map(({ id }) => id);
  const idle = dispatched && !live && !working;
  const hasResult = state.tip !== state.base && !isEmptied(state) && !provisionalHold(state);
  const recheck = mayPassOnResume(state);
  const goesOn =
    !dispatched ||
    working ||
    state.cancelled ||
    state.error !== undefined ||
    !!unusable ||
    recheck ||
    hasSetupFailure(state) ||
    (!!state.spec.only && jobs.every(({ job }) => isSettled(job))) ||
    (is('paused') && holdsJobs(state));
  const can = {
    dispatch: goesOn && !live && !controls.includes('unpause'),
    /** A dispatch would repeat the reviews and tests that failed. */
    recheck,
    pause: live && controls.includes('pause'),
    unpause: controls.includes('unpause'),
    cancel: controls.includes('cancel'),
    raiseBudget: !!spentCap,
    retry: !is('applied') && retriable.length > 0,
    fix: dispatched && isFixable(state),
    dismiss: runFindings(state).some(blocksApply) || uncheckedFindings(state).length > 0,
    /** With an override, if anything blocks it. */
    apply: idle && hasResult && !isInCheckout(state) && !is('needsDecision', 'needsBudget'),
    openPullRequest: hasResult && !state.spec?.change?.uncommitted,
    continue: idle && !state.spec.change && !state.manifest.fast_path,
  };
  const asking = jobs.filter(({ job }) => questionOf(job)).map(({ id }) => id);
  return { situation, can, spentCap, unusable, retriable, asking } as const;
}

export function jobActions(state: RunState, id: string) {
  if (!isDispatched(state)) return [];
  const job = jobState(state, id);
  return [
    ...choicesFor(job),
    ...reworksFor(state, requireJob(state, id)),
    ...(job.status === 'blocked' || job.violations.length > 0 ? ['decide' as const] : []),
    ...(questionOf(job) ? ['answer' as const] : mayTell(state, id) ? ['tell' as const] : []),
    ...(mayRunToTheEnd(state, id) ? ['runToTheEnd' as const] : []),
    ...controlsFor(state, id).filter((it) => it !== 'takeOver' || !job.takenOver),
  ];
}
