import type { Failure, JobEvent, Violation } from './events';
import type { Feedback, JobState } from './job-state';
import { addRemark, isQuestion } from './remarks';

/* What a failure, a claim or the user's decision means for a job's next try. */

export function fail(job: JobState, failure: Failure): void {
  job.status = 'failed';
  job.failure = failure;
  if (failure.cause !== 'setup') job.conversation = undefined;
}

export function sendBack(job: JobState, feedback: Feedback): void {
  job.next = 'agent';
  job.feedback = { ...feedback, undone: job.dropped };
  if (feedback.gate !== 'merge') return;
  job.feedback.superseded = job.work?.commit;
  job.work = job.conversation = undefined;
}

export function claim(job: JobState, claims: Violation[]): void {
  const asked = claims.filter((it) => it.change === 'requested').map((it) => it.path);
  job.claims = claims.filter((it) => it.change !== 'requested');
  job.lent.push(...asked);
  if (asked.length > 0) sendBack(job, { mayWrite: true });
}

function approve(job: JobState, violations: Violation[]): void {
  const asked = violations.filter((it) => it.change === 'requested').map((it) => it.path);
  job.approved.push(...violations.filter((it) => it.change !== 'requested' && !it.marks));
  job.excused.push(...violations.filter((it) => it.marks));
  job.granted.push(...asked);
  if (asked.length > 0) sendBack(job, { mayWrite: true });
}

/** Ends the wait on what the agent raised. It goes on where it was, with no retry spent. */
function goOn(job: JobState): void {
  job.escalation = undefined;
  if (job.status === 'blocked') job.status = 'pending';
}

export function tell(job: JobState, { text, isAnswer }: Extract<JobEvent, { type: 'told' }>): void {
  addRemark(job, { kind: 'message', text, replyTo: isAnswer ? job.escalation : undefined });
  if (isAnswer) goOn(job);
}

/** With nobody to answer the job's question, if it has one, its agent decides. */
export function leaveToAgent(job: JobState): void {
  if (!isQuestion(job.escalation)) return;
  addRemark(job, { kind: 'unanswered', replyTo: job.escalation });
  goOn(job);
}

const isUndoable = (kind: string) => kind === 'reject' || kind === 'skip';

function remember(job: JobState): void {
  const { status, failure, escalation, violations, dropped, conversation, halt, takenOver } = job;
  job.undoable.push({ status, failure, escalation, violations, dropped, conversation, halt, takenOver });
}

/** No agent or reviewer is told of a decision that was taken back. */
export function undo(job: JobState): void {
  Object.assign(job, job.undoable.pop());
  const at = job.remarks.findLastIndex((it) => isUndoable(it.kind));
  job.remarks.splice(at, 1);
  if (at < job.heard) job.heard--;
}

export function decide(job: JobState, { choice, paths, note }: Extract<JobEvent, { type: 'decided' }>): void {
  if (isUndoable(choice)) remember(job);
  addRemark(job, { kind: choice, text: note, paths, replyTo: job.escalation });
  const named = new Set(paths);
  const chosen = job.violations.filter((violation) => named.has(violation.path));
  job.violations = job.violations.filter((violation) => !named.has(violation.path));
  if (choice === 'approve') approve(job, chosen);
  else job.dropped = [...job.dropped, ...paths];
  job.claims = job.claims.filter((it) => !named.has(it.path));
  if (job.violations.length > 0 || job.landed) return;

  const { failure, escalation, status } = job;
  job.failure = job.escalation = undefined;
  job.status = choice === 'skip' ? 'skipped' : 'pending';
  if (choice === 'reject') fail(job, { cause: 'rejected', message: 'You rejected its changes.' });
  // A cancel, or a gate that could not run, says nothing about the work, so the job goes on where it was.
  if (
    choice !== 'retry' ||
    ((failure?.cause === 'setup' || (status === 'cancelled' && !escalation)) && note === undefined)
  )
    return;
  job.fixRounds = 0;
  job.askedToUndo = false;
  if (failure?.cause === 'rejected') job.work = undefined;
  const failedGate = job.attempts.at(-1)?.gates.find((it) => it.gate !== 'scope' && it.problems.length > 0);
  const isHeld = chosen.some((it) => it.marks);
  // Held files are in scope, so the agent gets them back to fix.
  if (isHeld) job.dropped = job.dropped.filter((it) => !named.has(it));
  const cause =
    isHeld || failure?.cause === 'gate'
      ? { gate: failedGate?.gate ?? 'verify', problems: failure?.problems ?? failedGate?.problems }
      : { failure: failure?.message };
  sendBack(job, cause);
}
