import type { DispatchedState } from '../run/journal/state';
import { describeShortfall } from '../run/report/spending';
import { spentCap, stalls } from '../run/schedule/scheduler';

/** What has stopped a run that is no fault of a job's, and that only the user can mend. */
export function describeStall(state: DispatchedState): string | undefined {
  if (state.error !== undefined) return state.error;
  const cap = spentCap(state);
  if (cap) return describeShortfall(state, cap);
  const wait = stalls(state).find((it) => it.on === 'backend');
  return wait && `${wait.backend} cannot be used: ${wait.message}`;
}
