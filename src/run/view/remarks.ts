import { clip, oneLine } from '../../base/text';
import type { Escalation } from '../model/events';
import type { JobState } from '../model/job-state';
import { isQuestion, unheardMessages } from '../model/remarks';
import { jobState, type RunState } from '../model/state';

/* What passes between the user and a job's agent: questions, messages and assumptions. */

const MAX_QUOTED = 300;

/** The question that the job waits on, if it waits on one. */
export const questionOf = ({ status, escalation }: JobState): Escalation | undefined =>
  status === 'blocked' && isQuestion(escalation) ? escalation : undefined;

/** Numbered as `tell` takes them. */
export const optionLines = ({ options = [] }: Escalation): string[] =>
  options.map((option, at) => `${at + 1}. ${option}`);

/** What the job's agent guessed. A question that was left to it is listed even if it never said what it chose. */
export function assumptionsOf({ attempts, remarks }: JobState): string[] {
  // Rejected work is thrown away, with its guesses.
  const since = remarks.findLast((it) => it.kind === 'reject')?.after ?? 0;
  const saidAfter = (made: number) => attempts.slice(made).flatMap(({ result }) => result?.assumptions ?? []);
  const unsaid = remarks.flatMap(({ kind, after, replyTo }) =>
    kind === 'unanswered' && replyTo && after > since && saidAfter(after).length === 0
      ? `its own answer to "${clip(oneLine(replyTo.reason), MAX_QUOTED)}"`
      : [],
  );
  return [...new Set([...saidAfter(since), ...unsaid])];
}

/** A sentence for each guess in the work that has landed or may yet land. */
export const assumptionNotes = ({ jobs }: RunState): string[] =>
  [...jobs].flatMap(([id, job]) =>
    job.status === 'skipped' ? [] : assumptionsOf(job).map((it) => `Job ${id} assumed: ${it}`),
  );

/** The messages that the job's agent has yet to get. */
export const waitingMessages = (job: JobState): string[] => unheardMessages(job).map((it) => it.text ?? '');

/** What the user wrote after the job's `attempt`th attempt had begun, and before the next. Zero is before the first. */
export const wordsAfter = ({ remarks }: JobState, attempt: number): string[] =>
  remarks.flatMap(({ after, text }) => (after === attempt ? (text ?? []) : []));

/** For `status --json` and a job's result. */
export function remarksReport(job: JobState) {
  const unheard = unheardMessages(job);
  return job.remarks.map((remark) => ({
    kind: remark.kind,
    text: remark.text ?? null,
    question: remark.replyTo?.reason ?? null,
    paths: remark.paths ?? (remark.lines ? [remark.lines.path] : []),
    waiting: unheard.includes(remark),
  }));
}

/** When the job's agent gets what the user has told it. `live` is whether a runner holds the run. */
export function describeDelivery(state: RunState, id: string, live: boolean): string {
  const job = jobState(state, id);
  if (job.status === 'done') return 'now';
  if (job.status === 'skipped') return 'if you bring the job back';
  if (job.status === 'blocked') return 'once you have decided about the job';
  if (job.status === 'failed') return 'when the job is tried again';
  if (job.takenOver) return 'if you let it go on from your edits';
  if (job.status === 'cancelled' || state.cancelled || state.paused || job.halt)
    return 'when the job is resumed';
  if (!live) return 'when the run goes on';
  if (job.status === 'running')
    return state.spec?.workers && !job.away?.worker ? 'when a worker takes the job' : 'now';
  return job.attempts.length > 0 ? 'as soon as the job can go on' : 'when the job starts';
}
