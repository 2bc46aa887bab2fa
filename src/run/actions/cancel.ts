import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import { choicesFor } from '../model/decisions';
import { jobsToRecall } from '../model/sent';
import { jobState, type DispatchedState } from '../model/state';
import { controlsFor } from '../schedule/controls';
import { requireState, submit, type Request } from '../store/requests';
import type { Run } from '../store/run';
import { driveToStop } from '../runner/runner';

const POLL_MS = 50;
const STOPS: Request['choice'][] = ['pause', 'cancel', 'skip'];

type JobRequest = Request & { job?: string };

/** Returns once the run's agents have ended and their work is saved. False when there was nothing to cancel. */
export async function cancelRun(run: Run): Promise<boolean> {
  const state = requireState(run);
  if (!controlsFor(state).includes('cancel')) return false;
  if (!state.cancelled) await submit(run, { choice: 'cancel' });
  while (!(await windDown(run))) await sleep(POLL_MS);
  return true;
}

/** As `submit`, and what the request stops is stopped even if the runner was killed. */
export async function submitAndStop(run: Run, request: JobRequest): Promise<DispatchedState> {
  const before = requireState(run);
  const state = isRepeated(before, request) ? before : await submit(run, request);
  const isHaltedInVain = [...state.jobs.values()].some((job) => job.halt && job.status === 'running');
  if (isHaltedInVain || awaitsRecall(state, request)) await windDown(run);
  return state;
}

const awaitsRecall = (state: DispatchedState, { choice, job }: JobRequest) =>
  STOPS.includes(choice) && jobsToRecall(state).some((id) => id === (job ?? id));

/** It is in the journal already, but has not reached the workers. */
function isRepeated(state: DispatchedState, request: JobRequest): boolean {
  if (!awaitsRecall(state, request)) return false;
  const { choice, job } = request;
  const choices = job === undefined ? [] : choicesFor(jobState(state, job));
  return ![...controlsFor(state, job), ...choices].some((it) => it === choice);
}

/** Ends what the user has stopped, or throws if workers may go on with it. False when a live runner sees to that. */
export async function windDown(run: Run): Promise<boolean> {
  if (!(await driveToStop(run))) return false;
  const state = requireState(run);
  const left = jobsToRecall(state);
  if (left.length === 0) return true;
  const reasons = new Set(left.flatMap((id) => jobState(state, id).sent?.waiting ?? []));
  throw new SetupError(
    `Workers could not be told to stop ${listSome(left)}. ${[...reasons].join(' ')} Fix that, then try again.`,
  );
}
