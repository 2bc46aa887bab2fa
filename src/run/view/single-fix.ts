import { Refusal } from '../../base/errors';
import { blocksApply } from '../../base/finding';
import { count, listSome } from '../../base/text';
import { closedFindings, isNamed, runFindings, type RunFinding } from '../model/findings';
import { fixJobsFor } from '../model/fixes/fix-outcomes';
import { quorumOf, uncheckedFindings } from '../model/reviews';
import { isAdded } from '../model/spec';
import { jobState, landings, perEvent, type RunState } from '../model/state';

/* One finding's fix as something that can leave the run by itself, whatever else blocks the run. */

export type FixedFinding = RunFinding & { fix: string };

/** The findings that a fix has closed, by the word of its reviewers. */
export const fixedFindings = perEvent((state: RunState) =>
  closedFindings(state).filter(
    (it): it is FixedFinding => it.fix !== undefined && it.dismissal === undefined,
  ),
);

export const fixedFindingNamed = (state: RunState, name: string): FixedFinding | undefined =>
  fixedFindings(state).find((it) => it.fix === name.toLowerCase() || isNamed(it, name));

const isFixJob = ({ manifest }: RunState, id: string) =>
  manifest.jobs.some((job) => job.id === id && isAdded(job) && job.mends.length > 0);

/** The jobs that make up a fix, oldest first: each try at it, and the fixes of what their own reviews found. */
export function jobsOfFix(state: RunState, finding: RunFinding): string[] {
  const jobs = new Set(fixJobsFor(state, finding));
  if (isFixJob(state, finding.job)) jobs.add(finding.job);
  for (const job of jobs)
    for (const later of fixedFindings(state).filter((it) => it.job === job))
      for (const id of fixJobsFor(state, later)) jobs.add(id);
  return landings(state).flatMap(({ job }) => (jobs.has(job) ? job : []));
}

/** Why these jobs cannot be taken without the rest of the run. Undefined when they can. */
export function obstacleTo(state: RunState, jobs: readonly string[]): string | undefined {
  const own = (findings: RunFinding[]) => findings.filter((it) => jobs.includes(it.job));
  const faults = own(runFindings(state)).filter(blocksApply);
  if (faults.length > 0)
    return `The fix has ${count(faults.length, 'finding')} of its own. Fix or dismiss ${listSome(faults.map((it) => it.id))} first.`;
  const undecided = jobs.filter((id) => jobState(state, id).violations.length > 0);
  if (undecided.length > 0)
    return `Approve or drop the out-of-scope changes of ${listSome(undecided)} first.`;
  const isRead = (id: string) => quorumOf(state, id).met && !quorumOf(state, id).open;
  if (!jobs.every(isRead) || own(uncheckedFindings(state)).length > 0)
    return 'The review of the fix is not complete. Let the run finish, or dispatch it again.';
  return undefined;
}

/** The jobs of a fix that can be taken. Throws a Refusal that says why not. */
export function requireTakeable(state: RunState, finding: RunFinding): string[] {
  const jobs = jobsOfFix(state, finding);
  const obstacle = obstacleTo(state, jobs);
  if (obstacle) throw new Refusal(`Nothing was changed. ${obstacle}`);
  return jobs;
}
