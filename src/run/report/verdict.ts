import type { Backend } from '../../agents/backends';
import { blocksApply } from '../../base/finding';
import { count, listSome } from '../../base/text';
import { formatGateProblem } from '../../gates/gate';
import { isSettled, vendorsHeard, type JobState } from '../journal/job-state';
import { testCommands } from '../journal/spec';
import {
  isDispatched,
  jobState,
  partitionStop,
  selectedJobs,
  verdictOn,
  type RunState,
} from '../journal/state';
import { awaitsAcceptance, awaitsTracing } from '../schedule/readiness';
import { hasWork } from '../schedule/scheduler';
import { describeBlames } from './blames';
import { runFindings } from './findings';

export type Verdict = 'pass' | 'blocked' | 'incomplete' | 'pending' | 'unreviewed';

const QUORUM = 2;

export const quorumFor = (reviewers: readonly Backend[]): number =>
  Math.min(QUORUM, new Set(reviewers.map((it) => it.vendor)).size);

/** How many vendors have reviewed a landed job. Taking reviewers away does not lower a quorum that was missed. */
function quorumOf(state: RunState, job: JobState) {
  const reviewers = state.spec?.reviewers ?? [];
  const asked = new Set([...job.vendors.values(), ...reviewers.map((it) => it.vendor)]);
  const received = vendorsHeard(job);
  return {
    received,
    asked: asked.size,
    met: received >= Math.max(job.quorum, quorumFor(reviewers)),
    open: reviewers.some(({ name }) => (job.reviews.get(name) ?? 'running') === 'running'),
  };
}

function reviewed(state: RunState) {
  return [...state.jobs]
    .filter(([, job]) => job.landed)
    .map(([id, job]) => ({ id, ...quorumOf(state, job) }));
}

const isUnjudged = (state: RunState) =>
  awaitsAcceptance(state) && !['pass', 'fail'].includes(verdictOn(state, 'acceptance') ?? '');

export function verdictOf(state: RunState): Verdict {
  // Findings stand even if review is switched off afterwards.
  if (runFindings(state).some(blocksApply) || verdictOn(state, 'acceptance') === 'fail') return 'blocked';
  const jobs = reviewed(state);
  if (!state.spec?.reviewers.length) return jobs.every((job) => job.met) ? 'unreviewed' : 'incomplete';
  if (jobs.some((job) => job.open) || (isDispatched(state) && hasWork(state))) return 'pending';
  if (jobs.length === 0) return 'unreviewed';
  return jobs.every((job) => job.met) && !isUnjudged(state) ? 'pass' : 'incomplete';
}

/** Why the run should not be applied as it stands, in words for the user. Empty when it can be. */
export function applyBlockers(state: RunState): string[] {
  const blockers: string[] = [];
  const open = selectedJobs(state).filter((job) => !isSettled(jobState(state, job.id)));
  if (open.length > 0) {
    const names = open.map(({ id }) => `${id} (${jobState(state, id).status})`);
    blockers.push(`${count(open.length, 'job is', 'jobs are')} not done: ${listSome(names)}.`);
  }
  const blocking = runFindings(state).filter(blocksApply).length;
  if (blocking > 0)
    blockers.push(`${count(blocking, 'review finding blocks', 'review findings block')} the run.`);
  const short = reviewed(state).filter((job) => job.open || !job.met);
  if (short.length > 0) {
    const names = short.map((job) => `${job.id} (${job.received} of ${job.asked} vendors)`);
    blockers.push(`The review is incomplete for ${listSome(names)}.`);
  }
  const { tests, acceptance, tracing } = state;
  const reasons = typeof acceptance === 'object' ? acceptance.reasons.map((it) => ` ${it}`).join('') : '';
  if (verdictOn(state, 'acceptance') === 'fail')
    blockers.push(`The acceptance criteria are not met.${reasons}`);
  if (isUnjudged(state)) blockers.push(`The acceptance criteria have not been judged.${reasons}`);
  if (testCommands(state.spec).length > 0 && open.length === 0 && state.tip !== state.base) {
    if (!tests || tests.commit !== state.tip || tests.running)
      blockers.push('The tests have not run on the result.');
    else if (tests.error !== undefined) blockers.push(`The tests could not run: ${tests.error}`);
    else if (tests.problems.length > 0)
      blockers.push(['The tests fail on the result.', ...describeBlames(state)].join(' '));
  }
  if (awaitsTracing(state)) blockers.push('The requirements have not been traced.');
  else if (typeof tracing === 'object' && tracing.error !== undefined)
    blockers.push(`The requirements could not be traced: ${tracing.error}`);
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
  const { tests, jobs } = state;
  const reviews = [...jobs.values()].flatMap((job) => [...job.reviews.values()]);
  return (
    !!partitionStop(state) ||
    verdictOn(state, 'acceptance') === 'error' ||
    !!tests?.error ||
    !!tests?.problems.length ||
    reviews.some((it) => it !== 'running' && it.error !== undefined)
  );
}

/** Whether the result is in the user's branch, and all that blocks it now was overridden then. */
export function isApplied(state: RunState): boolean {
  const excused = state.applied?.blockers ?? [];
  return (
    !!state.applied &&
    state.applied.commit === state.tip &&
    applyBlockers(state).every((it) => excused.includes(it))
  );
}

/** Nothing ran the merged result, so Apply says so. */
export const isUntested = ({ spec }: RunState): boolean => !!spec && testCommands(spec).length === 0;

export const UNTESTED = 'The result is untested: no test command ran on it.';
