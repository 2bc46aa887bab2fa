import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { cleanText } from '../../base/text';
import { decisionEvent } from '../model/decisions';
import type { RunEvent } from '../model/events';
import { isSettled, needsAgent, type JobState } from '../model/job-state';
import { isDrop } from '../model/spec';
import { jobState, requireJob, type DispatchedState, type RunState } from '../model/state';
import { reworksFor } from '../model/rework/requests';

/* A message to a job's agent. It is also how the user answers what the agent raised. */

const MAX_MESSAGE = 20_000;

export const messageSchema = z.object({
  choice: z.literal('tell'),
  job: z.string(),
  text: z.string(),
  /** What `askedIn` gave when the user began to write, so that a message answers only what they have seen. */
  answers: z.int().optional(),
});

export type Message = z.infer<typeof messageSchema>;

/** The attempt whose question or escalation waits for the user. Zero when none does. */
export const askedIn = (job: JobState | undefined): number =>
  job?.status === 'blocked' && job.escalation ? job.attempts.length : 0;

/** Why no agent could ever get a message to this job, if none could. */
function obstacleTo(state: RunState, id: string): string | undefined {
  const job = state.manifest.jobs.find((it) => it.id === id);
  const progress = jobState(state, id);
  if (isSettled(progress))
    return job && reworksFor(state, job).includes('redo')
      ? `it is ${progress.status}. To have it done again with your words: shardyard retry ${state.id} ${id} --note TEXT`
      : `it is ${progress.status}.`;
  const hasAgent =
    job &&
    needsAgent(job, { ...progress, next: 'agent' }) &&
    (!isDrop(job) || progress.next === 'agent' || progress.attempts.length > 0 || progress.failure);
  return hasAgent ? undefined : 'it has no agent.';
}

export const mayTell = (state: RunState, id: string): boolean => obstacleTo(state, id) === undefined;

/** Throws a SetupError when a message to this job would reach nobody. */
export function requireAgent(state: DispatchedState, id: string): void {
  requireJob(state, id);
  const obstacle = obstacleTo(state, id);
  if (obstacle) throw new SetupError(`Job ${id} takes no message: ${obstacle}`);
}

/** Throws a SetupError when the message does not fit the job as it is now. */
export function messageEvent(state: DispatchedState, request: string, message: Message): RunEvent {
  const { job: id, answers = 0 } = message;
  requireAgent(state, id);
  const job = jobState(state, id);
  const text = cleanText(message.text).trim();
  const refuse = (why: string) => new SetupError(`Nothing was sent to job ${id}: ${why}`);
  if (!text) throw refuse('the message is empty.');
  if (text.length > MAX_MESSAGE)
    throw refuse(`the message has over ${MAX_MESSAGE} characters. Put it in a file, and name that file.`);
  if (answers > 0 && answers !== askedIn(job)) throw refuse('what it asked has been settled meanwhile.');
  if (job.status === 'failed') return decisionEvent(state, request, { choice: 'retry', job: id, note: text });
  const isAnswer = answers > 0 || undefined;
  const options = (isAnswer && job.escalation?.options) || [];
  const chosen = /^\d+$/.test(text) && !options.includes(text) ? options[Number(text) - 1] : undefined;
  return { type: 'told', request, job: id, text: chosen ?? text, isAnswer };
}
