import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf, SetupError } from '../base/errors';
import { listFolder, toJson, writeAtomically } from '../base/files';
import { listSome } from '../base/text';
import { CHOICES, type Choice, type RunEvent } from './journal/events';
import type { JobStatus } from './journal/job-state';
import { readState, type JournalWriter } from './journal/journal';
import type { DispatchedState } from './journal/state';
import { asWriter } from './journal/writer';
import type { Run } from './run';

/* Decisions and cancels reach the holder of the run's lock as files, and it alone puts them in the journal. */

const requestSchema = z.union([
  z.object({ choice: z.literal('cancel') }),
  z.object({
    choice: z.enum(CHOICES),
    job: z.string(),
    /** For approve and drop; all the stray paths when empty. */
    paths: z.array(z.string()).optional(),
    note: z.string().optional(),
    /** The tree that the user looked at. The decision is void for any other. */
    tree: z.string().optional(),
  }),
]);

export type Request = z.infer<typeof requestSchema>;
export type Decision = Exclude<Request, { choice: 'cancel' }>;

const REQUEST_VERSION = 1;
const POLL_MS = 20;

const ALLOWED_WHEN: Record<Choice, JobStatus[]> = {
  approve: ['blocked'],
  drop: ['blocked'],
  reject: ['blocked'],
  retry: ['blocked', 'failed'],
  skip: ['blocked', 'failed', 'pending', 'cancelled'],
};

export const choicesFor = (status: JobStatus): Choice[] =>
  CHOICES.filter((it) => ALLOWED_WHEN[it].includes(status));

/** Throws a SetupError when the request does not fit the run as it is now. */
function toEvent(state: DispatchedState, id: string, request: Request): RunEvent {
  if (request.choice === 'cancel') return { type: 'cancelled', request: id };
  const { choice, job: name, paths = [], note, tree } = request;
  const job = state.jobs.get(name);
  if (!job)
    throw new SetupError(
      `Run ${state.id} has no job ${name}. Its jobs: ${listSome([...state.jobs.keys()])}.`,
    );
  if (!ALLOWED_WHEN[choice].includes(job.status)) {
    const when = ALLOWED_WHEN[choice].join(' or ');
    throw new SetupError(`Job ${name} is ${job.status}, and "${choice}" is for a job that is ${when}.`);
  }
  if (job.status === 'blocked' && tree !== job.blockedTree) {
    throw new SetupError(`The changes of job ${name} are no longer those you saw. Look at them again.`);
  }
  const strays = job.violations.map((violation) => violation.path);
  const unknown = paths.filter((it) => !strays.includes(it));
  if (unknown.length > 0) {
    throw new SetupError(
      `${listSome(unknown)}: not among the stray paths of job ${name} (${listSome(strays) || 'none'}).`,
    );
  }
  const perPath = (choice === 'approve' || choice === 'drop') && paths.length > 0;
  if (!perPath && paths.length > 0 && strays.some((it) => !paths.includes(it))) {
    throw new SetupError(`"${choice}" is for the whole job. Use approve or drop for single paths.`);
  }
  return { type: 'decided', request: id, job: name, choice, paths: perPath ? paths : strays, note };
}

export const pendingRequests = (run: Run): string[] =>
  listFolder(run.inbox).filter((name) => name.endsWith('.json'));

/** Journals each waiting request exactly once, and says whether there were any. */
export function takeRequests(journal: JournalWriter, state: DispatchedState): boolean {
  const names = pendingRequests(journal.run);
  for (const name of names) {
    const file = path.join(journal.run.inbox, name);
    if (!state.requests.has(name)) journal.append(readRequest(state, name, file));
    rmSync(file, { force: true });
  }
  return names.length > 0;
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

/** Returns once the request is in the journal, whether a runner is live or not. */
export async function submit(run: Run, wish: Request): Promise<DispatchedState> {
  refuseInsideJob(wish.choice);
  const before = requireState(run);
  const request =
    wish.choice === 'cancel' ? wish : { ...wish, tree: wish.tree ?? before.jobs.get(wish.job)?.blockedTree };
  const id = `${Date.now()}-${randomUUID()}.json`;
  toEvent(before, id, request);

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
