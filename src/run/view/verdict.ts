import { blocksApply } from '../../base/finding';
import { listSome } from '../../base/text';
import { readsJobs } from '../model/batches';
import { runFindings, unreviewedFixes, type RunFinding } from '../model/findings';
import { finishedReviews } from '../model/panel';
import { awaitsIntegration, quorumsOf, uncheckedFindings } from '../model/reviews';
import { resultTests } from '../model/own-scripts';
import { testsFailed } from '../model/stages/checks';
import { ciBlockers, isReviewDropped } from '../model/stages/ci';
import {
  isDispatched,
  jobState,
  panelOf,
  panelsOf,
  partitionStop,
  perEvent,
  type RunState,
} from '../model/state';
import { hasWork } from '../schedule/scheduler';
import { uncheckedCaveats } from './unchecked';
import { unreadCaveats, wasShown } from './unread';
import { isSync } from '../model/syncs';
import { sidesTakenNotes } from './drift';
import { isSettled } from '../model/job-state';
import { skippedJobs } from '../model/rework/lineage';

export type Verdict = 'pass' | 'blocked' | 'incomplete' | 'pending' | 'unreviewed';

const SPEC_TYPES = ['spec_gap', 'contract_mismatch'];

type Pass = 'spec' | 'quality' | 'integration';

const passOf = (state: RunState, { job, type }: RunFinding): Pass =>
  state.integrations.has(job) ? 'integration' : SPEC_TYPES.includes(type) ? 'spec' : 'quality';

function verdictOfPass(state: RunState, pass: Pass): Verdict {
  const isLast = pass === 'integration';
  const has = (findings: RunFinding[]) => findings.some((it) => passOf(state, it) === pass);
  // Findings stand even if review is switched off afterwards.
  if (has(runFindings(state).filter(blocksApply))) return 'blocked';
  const panels = quorumsOf(state).filter(({ id }) =>
    isLast ? state.integrations.has(id) : readsJobs(state, id),
  );
  const unchecked = [...uncheckedFindings(state), ...unreviewedFixes(state)];
  const isWorking = isDispatched(state) && hasWork(state);
  const isWhole = panels.every((it) => it.met) && !has(unchecked) && !(isLast && awaitsIntegration(state));
  if (!state.spec?.reviewers.length) return isWhole ? 'unreviewed' : 'incomplete';
  if (isWorking || (panels.some((it) => it.open) && !isReviewDropped(state))) return 'pending';
  const wasAsked = panels.some(({ id }) => finishedReviews(panelOf(state, id)).some(([, it]) => !it.unread));
  const owesCriteria =
    isLast && !wasAsked && state.tip !== state.base && state.manifest.acceptance_criteria.length > 0;
  if (!isWhole || owesCriteria) return 'incomplete';
  return panels.some(({ id }) => wasShown(panelOf(state, id))) ? 'pass' : 'unreviewed';
}

export const passVerdicts = perEvent((state: RunState): Record<Pass, Verdict> => {
  const of = (pass: Pass) => verdictOfPass(state, pass);
  return { spec: of('spec'), quality: of('quality'), integration: of('integration') };
});

export function verdictOf(state: RunState): Verdict {
  const verdicts = Object.values(passVerdicts(state));
  return (
    (['blocked', 'pending', 'incomplete', 'pass'] as const).find((it) => verdicts.includes(it)) ??
    'unreviewed'
  );
}

/** Whether a review or the tests failed, which the next dispatch runs again. */
export function mayPassOnResume(state: RunState): boolean {
  return (
    !!partitionStop(state) ||
    (!!state.ci?.outcome && ciBlockers(state).length > 0) ||
    testsFailed(state) ||
    state.crossChecks.size > 0 ||
    quorumsOf(state).some((it) => !it.met) ||
    panelsOf(state).some(([, panel]) => finishedReviews(panel).some(([, it]) => it.error !== undefined))
  );
}

/** Nothing ran the merged result, so Apply says so. */
export const isUntested = (state: RunState): boolean => !!state.spec && resultTests(state).length === 0;

export const UNTESTED = 'The result is untested: no test command ran on it.';

/** With those that `--only` left out. */
const openJobsOfAll = (state: RunState) =>
  state.manifest.jobs.filter((job) => {
    const progress = jobState(state, job.id);
    return !isSettled(progress) && !progress.parent && !isSync(job);
  });

/** What the user should know of a result that nothing blocks. */
export function caveatsOf(state: RunState): string[] {
  const absent = [...openJobsOfAll(state), ...skippedJobs(state)].map(({ id }) => id);
  return [
    ...(absent.length > 0 ? [`The result lacks the work of ${listSome(absent)}.`] : []),
    ...(isUntested(state) ? [UNTESTED] : []),
    ...sidesTakenNotes(state),
    ...uncheckedCaveats(state),
    ...unreadCaveats(state),
  ];
}
