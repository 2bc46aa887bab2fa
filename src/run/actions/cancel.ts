import { setTimeout as sleep } from 'node:timers/promises';
import { controlsFor } from '../schedule/controls';
import { requireState, submit } from '../store/requests';
import type { Run } from '../store/run';
import { driveRun } from '../runner/runner';

const POLL_MS = 50;

/** Returns once the run's agents have ended and their work is saved. False when there was nothing to cancel. */
export async function cancelRun(run: Run): Promise<boolean> {
  const state = requireState(run);
  if (!controlsFor(state).includes('cancel')) return false;
  await submit(run, { choice: 'cancel' });
  // With its signal aborted a runner starts nothing, but still ends the agents that a killed one left.
  while (!(await driveRun(run, AbortSignal.abort()))) await sleep(POLL_MS);
  return true;
}
