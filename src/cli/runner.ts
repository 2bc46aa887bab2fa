import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run';
import { driveRun } from '../run/engine';
import { untilInterrupted } from './signals';

// A front holds the lock for a moment to journal a decision. One that holds it longer is a runner.
const TRIES = 20;
const RETRY_MS = 100;

/** The runner that the editor starts: it asks nothing and prints nothing, and the journal says what happened. */
export function runDetached(run: Run): Promise<void> {
  return untilInterrupted(async (stop) => {
    for (let tries = 0; tries < TRIES && !(await driveRun(run, stop)); tries++) await sleep(RETRY_MS);
  });
}
