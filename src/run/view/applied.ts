import { jobState, openJobs, type RunState } from '../model/state';

/**
 * Whether the result is in the user's branch, as git last said, and no job has taken a turn since that needs their
 * eye. A job that was skipped afterwards is not open, and so changes nothing.
 */
export function isApplied(state: RunState): boolean {
  const { applied, tip } = state;
  return (
    !!applied &&
    applied.commit === tip &&
    openJobs(state).every(({ id }) => applied.statuses.get(id) === jobState(state, id).status)
  );
}
