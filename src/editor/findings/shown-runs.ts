import { isApplied, isDispatched, verdictOf } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';

/** How much of a run is in the Problems panel. */
export type Extent = 'all' | 'blocking';

/** Whether a later review has read the same branch anew, and so answers for it. */
function replaces({ state: later }: FollowedRun, { state: earlier }: FollowedRun): boolean {
  const [now, then] = [later?.spec?.change, earlier?.spec?.change];
  if (!later || !now || now.name !== then?.name) return false;
  const covers = now.parent === then.parent || then.files.every((it) => now.files.includes(it));
  const isNewer = (later.dispatchedAt ?? '') > (earlier?.dispatchedAt ?? '');
  return covers && isNewer && ['pass', 'blocked'].includes(verdictOf(later));
}

/** All findings of the newest, the live and the selected runs of a repository, and what still blocks the others. */
export function shownRuns(runs: readonly FollowedRun[], selected?: FollowedRun): [FollowedRun, Extent][] {
  const dispatched = runs.filter((run) => isDispatched(run.state));
  return dispatched.flatMap((run, at): [FollowedRun, Extent][] => {
    const { state, live } = run;
    if (live || at === 0 || run === selected) return [[run, 'all']];
    const isOver =
      !state || state.cancelled || isApplied(state) || dispatched.some((it) => replaces(it, run));
    return isOver ? [] : [[run, 'blocking']];
  });
}
