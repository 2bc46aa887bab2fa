import { readsPrompts, type Backend } from '../../agents/backends';
import { needsUser, outlivedFix } from '../../base/finding';
import type { Job } from '../../plan/manifest';
import { isSettled } from './job-state';
import { vendorsHeard } from './panel';
import { isAdded, isRework, isVerification, judgesOf, usableReviewers } from './spec';
import { landings, panelOf, panelsOf, perEvent, type RunState } from './state';
import { runFindings, type RunFinding } from './findings';
import { isEmptied } from './rework/lineage';

/* Which reviews a run still owes. */

const QUORUM = 2;

/** Stands for a job's id when lone findings are checked. */
export const CROSS_CHECK = 'cross-check';

/** A tool that joined because it was on PATH can help to make the quorum, and never raises it. */
export const quorumFor = (reviewers: readonly Backend[]): number =>
  Math.min(QUORUM, new Set(reviewers.filter(readsPrompts).map((it) => it.vendor)).size || reviewers.length);

export const reviewersOf = ({ spec, integrations }: RunState, panel: string): Backend[] =>
  integrations.has(panel) ? judgesOf(spec) : usableReviewers(spec);

/** How many vendors have reviewed a change. Taking reviewers away does not lower a quorum that was missed. */
export function quorumOf(state: RunState, id: string) {
  const panel = panelOf(state, id);
  const reviewers = reviewersOf(state, id);
  const received = vendorsHeard(panel);
  const needed = Math.max(panel.quorum, quorumFor(reviewers));
  return {
    received,
    needed,
    asked: new Set([...panel.vendors.values(), ...reviewers.map((it) => it.vendor)]).size,
    met: received >= needed,
    open: reviewers.some(({ name }) => (panel.reviews.get(name) ?? 'running') === 'running'),
  };
}

export const quorumsOf = perEvent((state: RunState) =>
  panelsOf(state).map(([id]) => ({ id, ...quorumOf(state, id) })),
);

/** The last round, if it has seen the present criteria and every job but the fixes. */
export function standingRound(state: RunState) {
  const round = [...state.integrations.values()].at(-1);
  if (!round || String(round.criteria) !== String(state.manifest.acceptance_criteria)) return undefined;
  const fixes = new Set(
    state.manifest.jobs.filter((job) => isAdded(job) && !isRework(job)).map((job) => job.id),
  );
  return landings(state, round.landed?.commit).every((it) => fixes.has(it.job)) ? round : undefined;
}

/** What the agent of a verification job said, if the job passed on that alone. */
export function trustedWord({ jobs }: RunState, job: Job): string | undefined {
  const progress = jobs.get(job.id);
  const isTrusted = progress?.status === 'done' && isVerification(job) && !job.verify?.length;
  return isTrusted ? progress.attempts.at(-1)?.result?.summary : undefined;
}

/** The verification jobs that passed on their agent's word alone, with that word. */
export const takenOnTrust = (state: RunState): { id: string; said: string }[] =>
  state.manifest.jobs.flatMap((job) => {
    const said = trustedWord(state, job);
    return said === undefined ? [] : { id: job.id, said };
  });

/**
 * The pass is for the whole plan, so it waits for every job, selected or not. One job with no criteria has had it
 * already, unless another's word on it is to be checked. After a fix it is repeated only for a criterion that was unmet.
 */
export function awaitsIntegration(state: RunState): boolean {
  const { spec, manifest, jobs, tip, base } = state;
  if (!spec || judgesOf(spec).length === 0 || tip === base || ![...jobs.values()].every(isSettled))
    return false;
  if (isEmptied(state)) return false;
  const round = standingRound(state);
  if (round) return round.landed?.commit !== tip && round.findings.some((it) => it.criterion !== undefined);
  const landed = spec.manifest.jobs.filter((job) => !job.done && jobs.get(job.id)?.landed).length;
  const hasClaims = manifest.acceptance_criteria.length > 0 || takenOnTrust(state).length > 0;
  return hasClaims || landed > (spec.ci?.holdsReview && !spec.change ? 0 : 1);
}

/** A finding that is for a person to decide goes to the user instead. */
const isLoneAndSerious = (it: RunFinding) =>
  it.status === 'unconfirmed' &&
  it.criterion === undefined &&
  !needsUser(it) &&
  (it.criticality === 'high' || it.criticality === 'critical');

/** The serious lone findings that nobody has confirmed or refuted. */
export const uncheckedFindings = (state: RunState): RunFinding[] =>
  runFindings(state).filter((it) => isLoneAndSerious(it) && !it.votes && !it.fix);

/** Each other vendor checks a lone finding once. With no other, its own vendor does, in a fresh conversation. */
export function findingsToCheck(state: RunState, reviewer: Backend): RunFinding[] {
  const judges = judgesOf(state.spec);
  if (judges.find((it) => it.vendor === reviewer.vendor) !== reviewer) return [];
  return runFindings(state).filter((finding) => {
    const { members, votes, fix } = finding;
    if (fix || outlivedFix(finding)) return false;
    // One vendor's vote must not keep the next from being asked.
    if (!(votes ?? isLoneAndSerious(finding)) || votes?.some((it) => it.vendor === reviewer.vendor))
      return false;
    const isOwn = ({ vendor }: Backend) => members.some((it) => it.vendor === vendor);
    return !isOwn(reviewer) || judges.every(isOwn);
  });
}
