import { memberKey, type Finding, type Vote } from '../../../base/finding';
import { addToList } from '../../../base/values';
import { isAbout } from '../../../review/answers/fix-verdicts';
import type { JobState } from '../job-state';
import { finishedReviews, vendorsHeard } from '../panel';
import { isAdded, usableReviewers } from '../spec';
import { jobState, perEvent, type RunState } from '../state';

/* What became of the fixes for a finding. Only the review of a fix can say that it worked. */

export interface FixOutcome {
  /** The job that fixed it or is to fix it. None when the last one did not help. */
  fix?: string;
  isFixed: boolean;
  /** From the reviewers who found the fault still there after a fix. */
  objections: Vote[];
}

/** By `memberKey`, oldest first. */
const fixJobsByMember = perEvent((state: RunState) => {
  const jobs = new Map<string, string[]>();
  for (const { id, mends } of state.manifest.jobs.filter(isAdded))
    for (const key of mends) addToList(jobs, key, id);
  return jobs;
});

/** Every job that was to fix a finding, oldest first. */
export function fixJobsFor(state: RunState, { members }: Finding): string[] {
  const byMember = fixJobsByMember(state);
  if (byMember.size === 0) return [];
  // A late vendor's words may have been merged in by mistake, so a fix counts only if it was told of them all.
  const [first = [], ...others] = members.map((it) => byMember.get(memberKey(it)) ?? []);
  return first.filter((id) => others.every((it) => it.includes(id)));
}

const isGivenUp = ({ status, landed }: JobState) => status === 'skipped' || (status === 'done' && !landed);

function objectionsTo(state: RunState, fix: string, finding: Finding): Vote[] {
  const panel = jobState(state, fix);
  return finishedReviews(panel).flatMap(([name, { fixes = [] }]) =>
    fixes
      .filter((it) => !it.fixed && isAbout(it, finding))
      .map(({ evidence }) => ({
        vendor: panel.vendors.get(name) ?? name,
        upheld: true,
        reason: `${fix} did not fix it. ${evidence}`,
        after_fix: fix,
      })),
  );
}

function isApproved(state: RunState, fix: string, finding: Finding): boolean {
  const panel = jobState(state, fix);
  const isAwaited = (name: string) => (panel.reviews.get(name) ?? 'running') === 'running';
  return (
    !usableReviewers(state.spec).some(({ name }) => isAwaited(name)) &&
    vendorsHeard(panel) >= panel.quorum &&
    finishedReviews(panel).some(
      // A review that format version 1 stored without `fixes` closed the finding then.
      ([, { error, fixes }]) => error === undefined && (fixes?.some((it) => isAbout(it, finding)) ?? true),
    )
  );
}

const UNTOUCHED: FixOutcome = { isFixed: false, objections: [] };

export function fixOutcome(state: RunState, finding: Finding): FixOutcome {
  const jobs = fixJobsFor(state, finding).filter((id) => !isGivenUp(jobState(state, id)));
  const last = jobs.at(-1);
  if (last === undefined) return UNTOUCHED;
  const objections = jobs.flatMap((id) => objectionsTo(state, id, finding));
  if (objections.some((it) => it.after_fix === last)) return { isFixed: false, objections };
  // The next round of the integration pass judges a criterion anew.
  const isFixed = finding.criterion === undefined && isApproved(state, last, finding);
  return { fix: last, isFixed, objections };
}
