import { count, listSome } from '../../base/text';
import type { RunState } from '../model/state';

/** How the user's branch has moved away from the run. Git knows this, and the journal does not. */
export interface Drift {
  branch: string;
  commit: string;
  /** How many of its commits the run lacks. */
  commits: number;
  /** It has lost commits that the run stands on, as after a rebase or an amend. */
  rewritten: boolean;
  conflicts: string[];
}

export function describeDrift({ branch, commits, rewritten, conflicts }: Drift): string {
  const moved = rewritten
    ? `${branch} was rewritten under the run`
    : `${branch} has ${count(commits, 'commit')} that the run lacks`;
  return conflicts.length > 0 ? `${moved}, and conflicts with it in ${listSome(conflicts, 5)}.` : `${moved}.`;
}

/** A sentence for each side that lost a whole file to the other in a sync. */
export function sidesTakenNotes({ syncs, sidesTaken }: RunState): string[] {
  return syncs.flatMap(({ job = '', branch }) => {
    const { ours = [], theirs = [] } = sidesTaken?.[job] ?? {};
    return [
      ours.length > 0 && `Job ${job} kept the run's version of ${listSome(ours)}, not that of ${branch}.`,
      theirs.length > 0 &&
        `Job ${job} kept the version of ${listSome(theirs)} from ${branch}, not the run's.`,
    ].filter((it) => it !== false);
  });
}
