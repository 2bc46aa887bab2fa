import type { FailureClass } from '../../base/agent-call';
import { awaitsWorker, needsAgent, type JobState } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { isDispatched, jobState, perEvent, type RunState } from '../model/state';
import { Admissions, isWait, type Wait } from '../schedule/admission';
import { readyJobs } from '../schedule/readiness';
import { backendsOf } from '../schedule/scheduler';

export const CAUSES: Record<FailureClass, string> = {
  rate_limited: 'a rate limit',
  usage_limit: 'a usage limit',
  overloaded: 'an overloaded provider',
  network: 'a network error',
  auth: 'a failed sign-in',
  out_of_credits: 'no credit',
  context_length: 'a task too long for the model',
  timeout: 'a timeout',
  turns: 'the turn limit',
  budget: 'a used-up budget reservation',
  other: 'an error',
};

export function clockTime(time: number): string {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString('en-GB')
    : date.toLocaleString('en-GB');
}

export function describeWait(wait: Wait): string {
  switch (wait.on) {
    case 'clock':
      return `waiting until ${clockTime(wait.until)} after ${CAUSES[wait.cause]} on ${wait.backend}`;
    case 'probe':
      return `waiting until ${wait.backend} answers another job`;
    case 'hold':
      return 'waiting for a running job to free the budget that it reserved';
    case 'budget':
      return wait.cap === 'job' ? 'waiting for more budget: it has spent its cap' : 'waiting for more budget';
    case 'backend':
      return `waiting until ${wait.backend} can be used`;
  }
}

/** What a job's attempt or check on workers waits for. The runner finds out why it is queued only after some seconds. */
export const describeWorkerWait = (job: JobState): string | undefined =>
  job.away?.waiting ?? (awaitsWorker(job) ? 'sent, waiting for a worker' : undefined);

/** Its runner has gone, but an attempt that was sent to workers goes on, and costs money. */
export const isUnwatched = ({ sent }: JobState, live: boolean): boolean => !live && !!sent;

/** Only a runner can find out whether the attempt has ended. */
export const UNWATCHED = 'workers may still be on it';

/** Why each job that could otherwise start cannot call its agent. */
export const waitingJobs = perEvent((state: RunState): Map<string, string> => {
  const waits = new Map<string, string>();
  if (!isDispatched(state) || state.cancelled) return waits;
  for (const job of readyJobs(state)) {
    if (!needsAgent(job, jobState(state, job.id))) continue;
    const answer = new Admissions(state, Date.now()).admit(jobAccount(job.id), backendsOf(state, job));
    if (isWait(answer)) waits.set(job.id, describeWait(answer));
  }
  return waits;
});
