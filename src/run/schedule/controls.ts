import { SetupError } from '../../base/errors';
import type { Control, RunEvent } from '../model/events';
import { openChildren } from '../model/family';
import { isSettled } from '../model/job-state';
import { sentJobs } from '../model/sent';
import {
  isDispatched,
  jobState,
  requireJob,
  selectedJobs,
  type DispatchedState,
  type RunState,
} from '../model/state';
import { blockedJobs, unmetNeeds } from './readiness';
import { hasWork, spentCap } from './scheduler';

/* Pausing, cancelling and taking over: what the user may do to a run or job that has asked for nothing. */

export type Action = Control | 'takeOver' | 'handBack';

export function controlsFor(state: RunState, id?: string): Action[] {
  if (!isDispatched(state)) return [];
  // A cancel that did not reach the workers can be repeated.
  if (state.cancelled) return id === undefined && sentJobs(state).length > 0 ? ['cancel'] : [];
  const possible = id === undefined ? ofRun(state) : ofJob(state, id);
  return (Object.keys(possible) as Action[]).filter((action) => possible[action]);
}

function ofRun(state: DispatchedState): Partial<Record<Action, boolean>> {
  const working = hasWork(state);
  const waits =
    state.paused ||
    blockedJobs(state).length > 0 ||
    !!spentCap(state) ||
    sentJobs(state).length > 0 ||
    [...state.jobs.values()].some((job) => job.halt);
  return { pause: working && !state.paused, unpause: state.paused, cancel: working || waits };
}

function ofJob(state: DispatchedState, id: string): Partial<Record<Action, boolean>> {
  const job = selectedJobs(state).find((it) => it.id === id);
  const progress = jobState(state, id);
  if (!job || isSettled(progress)) return {};
  const { status, halt, worktree } = progress;
  const isActive = status === 'pending' || status === 'running';
  return {
    pause: isActive && !halt,
    unpause: halt === 'pause',
    cancel: (isActive || status === 'blocked') && halt !== 'cancel',
    takeOver:
      job.write_allowed.length > 0 &&
      halt !== 'cancel' &&
      [...unmetNeeds(state, job), ...openChildren(state, id)].length === 0,
    handBack: !!worktree && status !== 'running' && openChildren(state, id).length === 0,
  };
}

const VERBS: Record<Action, string> = {
  pause: 'paused',
  unpause: 'resumed',
  cancel: 'cancelled',
  takeOver: 'taken over',
  handBack: 'handed back',
};

/** Throws a SetupError unless that can be done now. */
export function requireControl(state: DispatchedState, action: Action, id?: string): void {
  if (id !== undefined) requireJob(state, id);
  if (controlsFor(state, id).includes(action)) return;
  const subject = id === undefined ? `Run ${state.id}` : `Job ${id}, which is ${jobState(state, id).status},`;
  const advice = state.cancelled && id !== undefined ? ' The run is cancelled: dispatch it again first.' : '';
  throw new SetupError(`${subject} cannot be ${VERBS[action]} now.${advice}`);
}

export function controlEvent(
  state: DispatchedState,
  request: string,
  control: Control,
  job?: string,
): RunEvent {
  if (job === undefined && control === 'cancel') return { type: 'cancelled', request };
  requireControl(state, control, job);
  return job === undefined
    ? { type: 'paused', request, paused: control === 'pause' }
    : { type: 'job-controlled', request, job, control };
}
