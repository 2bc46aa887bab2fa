import { blocksApply } from '../../base/finding';
import { count, listSome } from '../../base/text';
import { formatGateProblem } from '../../gates/gate';
import { finishedReviews } from '../model/panel';
import { testCommands } from '../model/spec';
import {
  isDispatched,
  jobState,
  judgementOn,
  openJobs,
  panelOf,
  panelsOf,
  partitionStop,
  perEvent,
  verdictOn,
  type RunState,
} from '../model/state';
import { ciBlockers, isReviewDropped } from '../model/ci';
import { awaitsTracing } from '../schedule/readiness';
import { awaitsIntegration, quorumOf, uncheckedFindings } from '../model/reviews';
import { hasWork } from '../schedule/scheduler';
import { describeBlames } from './blames';
import { runFindings, unreviewedFixes, type RunFinding } from '../model/findings';
import { unreadCaveats, wasShown } from './unread';

export type Verdict = 'pass' | 'blocked' | 'incomplete' | 'pending' | 'unreviewed';

const SPEC_TYPES = ['spec_gap', 'contract_mismatch'];

export const quorumsOf = perEvent((state: RunState) =>
  panelsOf(state).map(([id]) => ({ id, ...quorumOf(state, id) })),
);

type Pass = 'spec' | 'quality' | 'integration';

const passOf = (state: RunState, { job, type }: RunFinding): Pass =>
  state.integrations.has(job) ? 'integration' : SPEC_TYPES.includes(type) ? 'spec' : 'quality';

/** What all three passes are judged by. */
const factsOf = (state: RunState) => ({
  isWorking: isDispatched(state) && hasWork(state),
  blocking: runFindings(state).filter(blocksApply),
  unchecked: [...uncheckedFindings(state), ...unreviewedFixes(state)],
  quorums: quorumsOf(state),
});

function verdictOfPass(state: RunState, pass: Pass, facts: ReturnType<typeof factsOf>): Verdict {
  const { isWorking, blocking, unchecked, quorums } = facts;
  const isLast = pass === 'integration';
  const has = (findings: RunFinding[]) => findings.some((it) => passOf(state, it) === pass);
  // Findings stand even if review is switched off afterwards.
  if (has(blocking) || (isLast && verdictOn(state, 'acceptance') === 'fail')) return 'blocked';
  const panels = quorums.filter(({ id }) => state.integrations.has(id) === isLast);
  const isWhole = panels.every((it) => it.met) && !has(unchecked) && !(isLast && awaitsIntegration(state));
  if (!state.spec?.reviewers.length) return isWhole ? 'unreviewed' : 'incomplete';
  if (isWorking || (panels.some((it) => it.open) && !isReviewDropped(state))) return 'pending';
  const wasAccepted = isLast && verdictOn(state, 'acceptance') === 'pass';
  const wasAsked =
    wasAccepted || panels.some(({ id }) => finishedReviews(panelOf(state, id)).some(([, it]) => !it.unread));
  const owesCriteria =
    isLast && !wasAsked && state.tip !== state.base && state.manifest.acceptance_criteria.length > 0;
  if (!isWhole || owesCriteria) return 'incomplete';
  return wasAccepted || panels.some(({ id }) => wasShown(panelOf(state, id))) ? 'pass' : 'unreviewed';
}

export const passVerdicts = perEvent((state: RunState): Record<Pass, Verdict> => {
  const facts = factsOf(state);
  const of = (pass: Pass) => verdictOfPass(state, pass, facts);
  return { spec: of('spec'), quality: of('quality'), integration: of('integration') };
});

export function verdictOf(state: RunState): Verdict {
  const verdicts = Object.values(passVerdicts(state));
  return (
    (['blocked', 'pending', 'incomplete', 'pass'] as const).find((it) => verdicts.includes(it)) ??
    'unreviewed'
  );
}

function reviewBlockers(state: RunState): string[] {
  const blocking = runFindings(state).filter(blocksApply);
  const defects = blocking.filter((it) => it.criterion === undefined).length;
  const unmet = [
    ...blocking.flatMap((it) => (it.criterion === undefined ? [] : it.description)),
    ...(verdictOn(state, 'acceptance') === 'fail' ? (judgementOn(state, 'acceptance')?.reasons ?? []) : []),
  ];
  const short = quorumsOf(state)
    .filter((it) => it.open || !it.met)
    .map((it) => `${it.id} (${it.received} of ${it.asked} vendors)`);
  const unchecked = uncheckedFindings(state).length;
  const fixes = [...new Set(unreviewedFixes(state).flatMap((it) => it.fix ?? []))];
  return [
    defects > 0 && `${count(defects, 'review finding blocks', 'review findings block')} the run.`,
    short.length > 0 && `The review is incomplete for ${listSome(short)}.`,
    unchecked > 0 &&
      `${count(unchecked, 'serious finding has', 'serious findings have')} been neither confirmed nor refuted.`,
    fixes.length > 0 &&
      `No review has said yet whether ${listSome(fixes)} worked.${state.spec?.reviewers.length ? '' : ' Dispatch the run with review on, or dismiss the findings.'}`,
    unmet.length > 0 && `The acceptance criteria are not met. ${unmet.join(' ')}`,
    awaitsIntegration(state) &&
      (state.manifest.acceptance_criteria.length > 0
        ? 'The acceptance criteria have not been judged.'
        : 'The whole change has not been reviewed.'),
  ].filter((it) => typeof it === 'string');
}

/** Why the run should not be applied as it stands, in words for the user. Empty when it can be. */
export function applyBlockers(state: RunState): string[] {
  const blockers: string[] = [];
  const open = openJobs(state);
  if (open.length > 0) {
    const names = open.map(({ id }) => `${id} (${jobState(state, id).status})`);
    blockers.push(`${count(open.length, 'job is', 'jobs are')} not done: ${listSome(names)}.`);
  }
  blockers.push(...(open.length === 0 ? ciBlockers(state) : []), ...reviewBlockers(state));
  const { tests, tracing } = state;
  if (testCommands(state.spec).length > 0 && open.length === 0 && state.tip !== state.base) {
    if (!tests || tests.commit !== state.tip || tests.running)
      blockers.push('The tests have not run on the result.');
    else if (tests.error !== undefined) blockers.push(`The tests could not run: ${tests.error}`);
    else if (tests.problems.length > 0)
      blockers.push(['The tests fail on the result.', ...describeBlames(state)].join(' '));
  }
  if (awaitsTracing(state)) blockers.push("The result's contracts have not been checked.");
  else if (typeof tracing === 'object' && tracing.error !== undefined)
    blockers.push(`The result's contracts could not be checked: ${tracing.error}`);
  else if (typeof tracing === 'object' && tracing.commit === state.tip)
    blockers.push(...tracing.problems.map(formatGateProblem));
  if (state.manifest.fast_path && open.length === 0) {
    blockers.push(
      ...(typeof state.fastPath === 'object'
        ? state.fastPath.violations
        : ['The fast path has not been checked after review.']),
    );
  }
  return blockers;
}

/** Whether a review or the tests failed, which the next dispatch runs again. */
export function mayPassOnResume(state: RunState): boolean {
  const { tests, crossChecks } = state;
  return (
    !!partitionStop(state) ||
    verdictOn(state, 'acceptance') === 'error' ||
    (!!state.ci?.outcome && ciBlockers(state).length > 0) ||
    !!tests?.error ||
    !!tests?.problems.length ||
    [...crossChecks.values()].some((it) => it !== 'running') ||
    panelsOf(state).some(
      ([id, panel]) =>
        !quorumOf(state, id).met || finishedReviews(panel).some(([, it]) => it.error !== undefined),
    )
  );
}

/** Nothing ran the merged result, so Apply says so. */
export const isUntested = ({ spec }: RunState): boolean => !!spec && testCommands(spec).length === 0;

export const UNTESTED = 'The result is untested: no test command ran on it.';

/** What the user should know of a result that nothing blocks. */
export function caveatsOf(state: RunState): string[] {
  const absent = [...state.jobs].flatMap(([id, job]) => (job.status === 'done' || job.parent ? [] : id));
  return [
    ...(absent.length > 0 ? [`The result lacks the work of ${listSome(absent)}.`] : []),
    ...(isUntested(state) ? [UNTESTED] : []),
    ...unreadCaveats(state),
  ];
}
