import { listSome } from '../../../base/text';
import { refusalBy } from '../../../gates/scope';
import type { Job } from '../../../plan/manifest';
import { contenders } from '../../model/claims';
import type { Violation } from '../../model/events';
import { grantOf } from '../../model/scopes';
import { droppedBy, isReadOnly } from '../../model/spec';
import { jobState, type DispatchedState } from '../../model/state';

/** Parts the violations that an unattended job may go on with from those that stop it. Pure. */
export function sortViolations(state: DispatchedState, job: Job, base: string, found: Violation[]) {
  const sorted = { claimed: [] as Violation[], refused: [] as Violation[] };
  if (!state.spec.options.unattended || isReadOnly(job) || found.length === 0)
    return { ...sorted, refused: found };
  const grant = grantOf(state, job);
  const [refusal, refusedAlways] = [refusalBy(grant), refusalBy({ ...grant, allow: ['**'] })];
  const contendersFor = contenders(state, job, base);
  // Each loan costs a call, so an agent that asks a second time waits for the user.
  const mayBorrow = jobState(state, job.id).lent.length === 0 && droppedBy(job).length === 0;
  for (const violation of found) {
    const { path, reason, change } = violation;
    // Any other reason is a fault of the file itself, such as a link that leaves the repository.
    const isPlain = change === 'requested' ? mayBorrow && !path.endsWith('/') : reason === refusal(path);
    const rivals = contendersFor(path);
    if (!isPlain || refusedAlways(path)) sorted.refused.push(violation);
    else if (rivals.length === 0) sorted.claimed.push(violation);
    else
      sorted.refused.push({
        ...violation,
        reason: `${reason}, and contested by ${listSome([...new Set(rivals)], 3)}`,
      });
  }
  return sorted;
}
