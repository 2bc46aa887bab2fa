import { isDeepStrictEqual } from 'node:util';
import { blocksApply } from '../../base/finding';
import { isSettled } from '../model/job-state';
import type { Source } from '../model/spec';
import { blockersOf } from '../model/stages';
import {
  isDispatched,
  isRunning,
  openJobs,
  type DispatchedState,
  type RunState,
  jobState,
} from '../model/state';
import { blockedJobs, holdsJobs, isPaused } from '../schedule/readiness';
import { hasWork, spentCap } from '../schedule/scheduler';
import { closedFindings, runFindings } from '../model/findings';
import { awaitedModels } from './editor-waits';
import { inboxOf, jobsToDecide } from './inbox';
import { jobReport, type RunNames } from './result';
import { acceptanceOf, criteriaOf, reviewersHeard } from './review-report';
import { spendingByJob, totalSpending } from './spending';
import { isUntested, passVerdicts, verdictOf } from './verdict';
import { describeWorkerWait, waitingJobs } from './waiting';
import { applyBlockers } from './blockers';
import { testsFailed } from '../model/stages/checks';

const STATUS_VERSION = 1;

/** Compound V's phases, with FAILED, PAUSED and CANCELLED added. */
export function phaseOf(state: RunState) {
  if (!isDispatched(state)) return 'PARTITION_VERIFIED';
  const working = hasWork(state);
  if (isApplied(state) && !(working && openJobs(state).length > 0)) return 'MERGED';
  if (state.cancelled) return 'CANCELLED';
  if (blockedJobs(state).length > 0 || spentCap(state)) return 'BLOCKED';
  if (state.paused) return 'PAUSED';
  if (jobsToDecide(state).length > 0) return 'BLOCKED';
  if (openJobs(state).length > 0)
    return working ? 'DISPATCHED' : holdsJobs(state) || isPaused(state) ? 'PAUSED' : 'FAILED';
  if (testsFailed(state)) return 'FAILED';
  return working || state.spec.reviewers.length === 0 ? 'COLLECTED' : 'REVIEWED';
}

/** Applying the jobs of an `--only` leaves the run open for the rest. */
export function isClosed(state: DispatchedState): boolean {
  return phaseOf(state) === 'MERGED' && (!state.spec.only || [...state.jobs.values()].every(isSettled));
}

/** Nothing is left for the user to do: the run was applied, or it ended well with no change to apply. */
export function isFinished(state: DispatchedState): boolean {
  const hasEnded = ['REVIEWED', 'COLLECTED'].includes(phaseOf(state)) && !hasWork(state);
  return isClosed(state) || (hasEnded && state.tip === state.base && applyBlockers(state).length === 0);
}

/** What `status --json` prints and state.json holds. Fields are only ever added. */
export function statusReport(
  run: RunNames,
  state: RunState,
  source: Source | undefined = state.spec?.source,
) {
  const routes = new Map(state.spec?.assignments.map(({ job, ...route }) => [job, route]));
  const spending = spendingByJob(state);
  const waiting = waitingJobs(state);
  return {
    shardyard_version: STATUS_VERSION,
    run_id: run.id,
    phase: phaseOf(state),
    branch: run.branch,
    base: state.base ?? null,
    head: state.tip ?? null,
    source: source ?? null,
    updated_at: state.updatedAt ?? null,
    only: state.spec?.only ?? null,
    jobs: Object.fromEntries(
      state.manifest.jobs.map(({ id, title, depends_on }) => [
        id,
        {
          title,
          depends_on,
          route: routes.get(id) ?? null,
          parent_job: state.jobs.get(id)?.parent ?? null,
          paused: state.jobs.get(id)?.halt === 'pause',
          taken_over: state.jobs.get(id)?.takenOver?.folder ?? null,
          waiting: waiting.get(id) ?? describeWorkerWait(jobState(state, id)) ?? null,
          worker: state.jobs.get(id)?.away?.worker ?? state.jobs.get(id)?.attempts.at(-1)?.worker ?? null,
          usage: spending.get(id) ?? null,
          ...jobReport(run, state, id),
        },
      ]),
    ),
    usage: totalSpending(state),
    budget: {
      ...state.spec?.budget,
      charged: state.ledger.charged,
      spent_cap: (isDispatched(state) ? spentCap(state) : undefined) ?? null,
    },
    checklist: state.manifest.checklist ?? [],
    partition: state.partition ?? null,
    acceptance: acceptanceOf(state) ?? null,
    criteria: criteriaOf(state),
    passes: passVerdicts(state),
    reviewers: reviewersHeard(state),
    awaited_models: awaitedModels(state),
    verdict: verdictOf(state),
    findings: runFindings(state),
    closed_findings: closedFindings(state),
    tests: isRunning(state, 'tests')
      ? { commit: state.tip, running: true, problems: [] }
      : state.tests
        ? { ...state.tests, running: false }
        : null,
    untested: isUntested(state),
    blames: state.blames ?? [],
    requirements: state.tracing?.requirements ?? [],
    pushed: state.pushed ?? null,
    ci: state.ci ? { ...state.ci, running: isRunning(state, 'ci') } : null,
    inbox: inboxOf(state),
    blockers: isDispatched(state) ? applyBlockers(state) : [],
    overrides: state.overrides,
    notices: state.notices,
    error: state.error ?? null,
  };
}

/**
 * Whether the result is in the user's branch, as git last said, and no unfinished job has changed its status since.
 * Skipping a job afterwards changes nothing.
 */
export function isInCheckout(state: RunState): boolean {
  const { applied, tip } = state;
  return (
    !!applied &&
    applied.commit === tip &&
    openJobs(state).every(({ id }) => applied.statuses.get(id) === jobState(state, id).status)
  );
}

/** Taking a review's only fix brings in all that has landed, and settles none of its other findings. */
export function isApplied(state: RunState): boolean {
  if (!isInCheckout(state)) return false;
  return !state.spec?.change || !!state.applied?.blockers.length || !runFindings(state).some(blocksApply);
}

/** Whether the run has a blocker, other than those that the user overrode to apply it. */
export function hasOpenBlocker(state: RunState): boolean {
  const overridden = isApplied(state) && state.applied?.blockers.length ? state.overridden : [];
  return blockersOf(state).some((blocker) => !overridden?.some((it) => isDeepStrictEqual(it, blocker)));
}
