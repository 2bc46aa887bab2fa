import {
  hasOpenBlocker,
  hasSetupFailure,
  isPaused,
  jobsToDecide,
  partitionStop,
  spentCap,
  stalls,
  type DispatchedState,
} from '../run';

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3, interrupted: 130 } as const;

export function exitCodeOf(state: DispatchedState): number {
  if (jobsToDecide(state).length > 0 || spentCap(state) || (isPaused(state) && !state.cancelled))
    return EXIT.waiting;
  if (
    hasSetupFailure(state) ||
    stalls(state).length > 0 ||
    partitionStop(state)?.verdict === 'error' ||
    state.error !== undefined ||
    state.tests?.error !== undefined
  )
    return EXIT.badInput;
  return hasOpenBlocker(state) ? EXIT.failed : EXIT.done;
}
