import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf, SetupError } from '../../base/errors';
import { listFolder, toJson, writeAtomically } from '../../base/files';
import { memberKey } from '../../base/finding';
import { CHOICES } from '../../gates/gate';
import { controlEvent, requireControl } from '../schedule/controls';
import { askedIn, messageEvent, messageSchema } from '../schedule/telling';
import { decisionEvent, decisionSchema, type Decision } from '../model/decisions';
import { fixJobs } from '../model/fixes/fix-jobs';
import { CONTROLS, type RunEvent } from '../model/events';
import type { JournalWriter } from './journal';
import { readState } from './reader';
import { jobState, type DispatchedState } from '../model/state';
import { asWriter } from './writer';
import { findingsNamed } from '../model/findings';
import type { Run } from './run';
import { syncRequest } from '../model/stages/sync';
import { commentSchema } from '../model/rework/comments';
import { reworkEvent, reworkSchema } from '../model/rework/requests';

/* Decisions and cancels reach the holder of the run's lock as files, and it alone puts them in the journal. */

const objectId = z.string().regex(/^[0-9a-f]+$/);

const requestSchema = z.union([
  /** For the whole run, when no job is named. */
  z.object({ choice: z.enum(CONTROLS), job: z.string().optional() }),
  z.object({ choice: z.literal('take-over'), job: z.string(), folder: z.string(), base: z.string() }),
  z.object({ choice: z.literal('hand-back'), job: z.string(), commit: objectId, base: objectId.optional() }),
  z.object({ choice: z.literal('sync'), branch: z.string(), commit: objectId }),
  decisionSchema,
  reworkSchema,
  messageSchema,
  z.object({
    choice: z.literal('pushed'),
    commit: z.string(),
    remote: z.string(),
    pull: z.object({ number: z.number(), url: z.string() }).optional(),
  }),
  /** With no findings or comments: the failing tests and every finding that blocks. */
  z.object({
    choice: z.literal('fix'),
    findings: z.array(z.string()).optional(),
    comments: z.array(commentSchema).optional(),
    note: z.string().optional(),
  }),
  z.object({ choice: z.literal('dismiss'), findings: z.array(z.string()), reason: z.string() }),
]);

export type Request = z.infer<typeof requestSchema>;

const isDecision = (request: Request): request is Decision => CHOICES.some((it) => it === request.choice);

const REQUEST_VERSION = 1;
const POLL_MS = 20;

/** Throws a SetupError when the request does not fit the run as it is now. */
export function toEvent(state: DispatchedState, id: string, request: Request): RunEvent {
  switch (request.choice) {
    case 'cancel':
    case 'pause':
    case 'unpause':
      return controlEvent(state, id, request.choice, request.job);
    case 'take-over': {
      const { job, folder, base } = request;
      requireControl(state, 'takeOver', job);
      if (jobState(state, job).status === 'running')
        throw new SetupError(`Job ${job} has started again. Take it over anew.`);
      return { type: 'taken-over', request: id, job, folder, base };
    }
    case 'hand-back': {
      const { job, commit, base } = request;
      requireControl(state, 'handBack', job);
      return { type: 'handed-back', request: id, job, commit, base };
    }
    case 'tell':
      return messageEvent(state, id, request);
    case 'sync':
      return syncRequest(state, id, request);
    case 'redo':
    case 'remove':
    case 'undo':
      return reworkEvent(state, id, request);
    case 'pushed': {
      const { commit, remote, pull } = request;
      return { type: 'pushed', request: id, commit, remote, pull };
    }
    case 'fix':
      return { type: 'jobs-added', request: id, jobs: fixJobs(state, request) };
    case 'dismiss': {
      const reason = request.reason.trim();
      if (!reason) throw new SetupError("Give a reason for the dismissal. It goes on the run's record.");
      const members = findingsNamed(state, request.findings).flatMap((it) => it.members.map(memberKey));
      return { type: 'dismissed', request: id, members, reason };
    }
    default:
      return decisionEvent(state, id, request);
  }
}

export const pendingRequests = (run: Run): string[] =>
  listFolder(run.inbox).filter((name) => name.endsWith('.json'));

/** Journals each waiting request exactly once. */
export function takeRequests(journal: JournalWriter, state: DispatchedState): void {
  for (const name of pendingRequests(journal.run)) {
    const file = path.join(journal.run.inbox, name);
    if (!state.requests.has(name)) journal.append(readRequest(state, name, file));
    rmSync(file, { force: true });
  }
}

function readRequest(state: DispatchedState, id: string, file: string): RunEvent {
  try {
    return toEvent(state, id, requestSchema.parse(JSON.parse(readFileSync(file, 'utf8'))));
  } catch (error) {
    return { type: 'request-refused', request: id, reason: messageOf(error) };
  }
}

/** An agent must not approve its own work. Only a sandbox could make this binding. */
export function refuseInsideJob(action: string): void {
  if (process.env.SHARDYARD_JOB === undefined) return;
  throw new SetupError(
    `"${action}" is for the user, and cannot be run from inside job ${process.env.SHARDYARD_JOB}.`,
  );
}

export function requireState(run: Run): DispatchedState {
  const state = readState(run);
  if (state) return state;
  throw new SetupError(`Run ${run.id} has not been dispatched. Run "shardyard dispatch ${run.id}" first.`);
}

/** A decision or an answer is about what its job shows now, unless the request says what the user saw. */
function boundTo({ jobs }: DispatchedState, wish: Request): Request {
  if (wish.choice === 'tell') return { ...wish, answers: wish.answers ?? askedIn(jobs.get(wish.job)) };
  return isDecision(wish) ? { ...wish, tree: wish.tree ?? jobs.get(wish.job)?.blockedTree } : wish;
}

/** The run's state. Throws a SetupError if `submit` would refuse the request now. */
export function requireFit(run: Run, wish: Request): DispatchedState {
  refuseInsideJob(wish.choice);
  const state = requireState(run);
  toEvent(state, '', boundTo(state, wish));
  return state;
}

/** Returns once the request is in the journal, whether a runner is live or not. */
export async function submit(run: Run, wish: Request): Promise<DispatchedState> {
  const request = boundTo(requireFit(run, wish), wish);
  const id = `${Date.now()}-${randomUUID()}.json`;
  const file = path.join(run.inbox, id);
  writeAtomically(file, toJson({ version: REQUEST_VERSION, ...request }), { fsync: true });
  while (existsSync(file)) {
    if (!(await asWriter(run, (journal) => journal.state && takeRequests(journal, journal.state))))
      await sleep(POLL_MS);
  }
  const state = requireState(run);
  const refusal = state.requests.get(id);
  if (refusal !== undefined) throw new SetupError(refusal);
  return state;
}
