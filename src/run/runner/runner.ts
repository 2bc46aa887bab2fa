import { messageOf } from '../../base/errors';
import { keepProcessesStanding } from '../../git/standing-process';
import { recallSecrets } from '../jobs/secrecy';
import { localContext, type RunContext } from '../jobs/context';
import { noteReviewedChange } from '../jobs/gates/content';
import type { DispatchedState } from '../model/state';
import { hasWork } from '../schedule/scheduler';
import type { JournalWriter } from '../store/journal';
import { requireTrueResults } from '../store/record';
import { pendingRequests, takeRequests } from '../store/requests';
import type { Run } from '../store/run';
import { asWriter } from '../store/writer';
import { Loop } from './loop';
import { notify } from './notify';
import { preflight, startCheckouts } from './preflight';
import { reportSideEffects } from './side-effects';

const POLL_MS = 50;

/**
 * Drives a run until it ends or only a person can move it on, and says whether it did:
 * false means that another process holds the run.
 */
export async function driveRun(run: Run, stop: AbortSignal, onlyRecalls = false): Promise<boolean> {
  keepProcessesStanding();
  do {
    const turn = await asWriter(
      run,
      (journal) => journal.state && drive(journal, journal.state, stop, onlyRecalls),
    );
    if (!turn) return false;
    // A request written while the lock was being released has seen a live runner, and counts on it.
  } while (!stop.aborted && pendingRequests(run).length > 0);
  return true;
}

/** Starts nothing, but ends the agents that a killed runner left here, and those on workers that the user has stopped. False as above. */
export const driveToStop = (run: Run): Promise<boolean> => driveRun(run, AbortSignal.abort(), true);

async function drive(journal: JournalWriter, state: DispatchedState, stop: AbortSignal, onlyRecalls = false) {
  journal.append({ type: 'runner-started' });
  const loop = new Loop(localContext(journal, state, stop), {
    start: (context) => start(journal, context),
    takeRequests: () => takeRequests(journal, state),
    onlyRecalls,
  });
  try {
    await runPolled(loop);
  } catch (error) {
    if (!stop.aborted && !state.cancelled && !loop.wasCancelled) {
      journal.append({ type: 'runner-stopped', error: messageOf(error) });
      notify(journal.run, state, false);
      throw error;
    }
  }
  journal.append({ type: 'runner-stopped' });
  // A retry can come while the cancelled agents are still ending.
  if (loop.wasCancelled && !state.cancelled && !stop.aborted) await drive(journal, state, stop);
  else notify(journal.run, state, false);
}

async function start(journal: JournalWriter, context: RunContext): Promise<void> {
  const { run, state, signal } = context;
  await noteReviewedChange(context, await recallSecrets(run.repo, state));
  takeRequests(journal, state);
  const isWanted = () => !signal.aborted && hasWork(state);
  const steps = await Promise.allSettled([
    reportSideEffects(context, 'start'),
    isWanted() && startCheckouts(context),
  ]);
  for (const step of steps) if (step.status === 'rejected') throw step.reason;
  takeRequests(journal, state);
  if (isWanted()) await preflight(context);
}

/** Wakes the loop when a wait ends or a request arrives, passes on its news, and tidies up after it. */
async function runPolled(loop: Loop): Promise<void> {
  const { run, state, signal, pool, executor } = loop.context;
  let told = state.events;
  const poll = setInterval(() => {
    // A decision that waits among the requests is no news.
    if (told < state.events && pendingRequests(run).length === 0) {
      told = state.events;
      notify(run, state, true);
    }
    const isDue = Date.now() >= loop.alarm || (signal.aborted && loop.alarm < Infinity);
    if (isDue || pendingRequests(run).length > 0) loop.wake();
  }, POLL_MS);
  try {
    await loop.run();
  } finally {
    clearInterval(poll);
    await executor.close?.();
    await pool.releaseSpares();
    await reportSideEffects(loop.context, 'end');
  }
  await requireTrueResults(run, state);
}
