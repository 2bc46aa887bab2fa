import type { AttemptResult, Escalation, JobEvent } from './events';
import {
  BY_HAND,
  describeEscalation,
  isSettled,
  isWorktreeBehind,
  type Attempt,
  type JobState,
} from './job-state';
import { claim, decide, fail, leaveToAgent, sendBack, tell, undo } from './next-try';
import { hasMessage } from './remarks';

/* How each event of a job changes its state. */

export function foldJob(job: JobState, event: JobEvent): void {
  const attempt = job.attempts.at(-1);
  switch (event.type) {
    case 'job-started':
      job.status = 'running';
      // With no running job behind another, an order put on one can close no cycle.
      job.after.clear();
      if (event.early) job.ahead = 'unmoved';
      break;
    case 'conversation':
      job.conversation = { id: event.id, folder: event.folder, worker: event.worker };
      break;
    case 'attempt-sent':
      job.sent = event.commit === undefined ? undefined : { commit: event.commit, told: 0 };
      job.away = undefined;
      break;
    case 'worker-status':
      job.away = { worker: event.worker, waiting: event.waiting };
      if (job.sent) Object.assign(job.sent, job.away);
      break;
    case 'attempt-started':
      if (event.backend !== attempt?.backend || event.model !== attempt.model) job.conversation = undefined;
      job.attempts.push({
        number: event.attempt,
        base: event.base,
        backend: event.backend,
        model: event.model,
        worker: job.sent?.worker,
        early: job.ahead === 'unmoved' || undefined,
        gates: [],
      });
      if (job.ahead === 'moved') job.ahead = undefined;
      job.heard = event.heard ?? job.remarks.length;
      break;
    case 'attempt-finished':
      job.sent = job.away = undefined;
      if (attempt) finishAttempt(job, attempt, event);
      break;
    case 'gate-finished': {
      job.away = undefined;
      const { gate, problems, unchecked } = event;
      if (attempt)
        attempt.gates = [...attempt.gates.filter((it) => it.gate !== gate), { gate, problems, unchecked }];
      else job.checks = { gate, problems, unchecked };
      break;
    }
    case 'fix-requested':
      if (event.gate === 'scope') job.askedToUndo = true;
      else if (job.ahead) job.missed ||= attempt?.early && event.gate !== 'merge';
      else if (attempt) job.fixRounds++;
      sendBack(job, { gate: event.gate, problems: event.problems });
      break;
    case 'files-left-out':
      job.leftOut = event.paths;
      job.askedForFiles ||= event.asks;
      if (event.asks) sendBack(job, { leftOut: event.paths });
      break;
    case 'content-noted':
      job.noted = event.findings;
      break;
    case 'scope-claimed':
      claim(job, event.claims);
      break;
    case 'job-blocked':
      job.status = 'blocked';
      job.violations = event.violations;
      job.blockedTree = event.tree;
      break;
    case 'decided':
      decide(job, event);
      break;
    case 'undone':
      undo(job);
      break;
    case 'told':
      tell(job, event);
      break;
    case 'job-controlled':
      job.halt = event.control === 'unpause' ? undefined : event.control;
      job.takenOver = undefined;
      break;
    case 'taken-over':
      job.halt = 'pause';
      job.takenOver = { folder: event.folder, base: event.base };
      job.worktree = { ...job.takenOver, work: job.work?.commit };
      break;
    case 'handed-back':
      takeBack(job, event.base ?? job.worktree?.base ?? '', event.commit);
      break;
    case 'edits-taken':
      takeWork(job, event.base, event.commit);
      job.dropped = job.dropped.filter((path) => !event.paths.includes(path));
      job.feedback = { ...job.feedback, edited: event.paths, superseded: undefined };
      break;
    case 'job-failed':
      fail(job, event.failure);
      break;
    case 'job-deferred':
      job.status = 'pending';
      break;
    case 'job-waits':
      wait(job, event);
      break;
    case 'work-moved':
      moveWork(job, event);
      break;
    case 'job-verified':
      job.status = 'done';
      break;
    case 'child-merged':
      job.status = 'done';
      job.merged = event.files;
      break;
    case 'job-landed':
      job.status = 'done';
      job.landed = { commit: event.commit, parent: event.parent, files: event.files };
      job.violations = job.claims = job.claims.filter((it) => event.files.includes(it.path));
      job.lent = [];
      if (job.claims.length > 0) job.blockedTree = event.commit;
      break;
  }
  // Work that was done without one of the user's messages goes back to its agent, whichever came first.
  if (job.next === 'gates' && !isSettled(job) && hasMessage(job)) {
    job.next = 'agent';
    job.feedback = undefined;
  }
  settleHalt(job);
}

/** A job is cancelled only once nothing runs for it, so that a retry cannot start a second worker. */
export function settleHalt(job: JobState): void {
  if (!job.halt || job.status === 'running' || (job.halt === 'pause' && !isSettled(job))) return;
  if (job.status === 'pending' || job.status === 'blocked')
    Object.assign(job, { status: 'cancelled', violations: [] });
  job.halt = job.takenOver = undefined;
}

function takeWork(job: JobState, base: string, commit: string): void {
  if (job.worktree && !isWorktreeBehind(job)) job.worktree.work = commit;
  job.work = { base, commit };
  job.conversation = undefined;
}

function takeBack(job: JobState, base: string, commit: string): void {
  takeWork(job, base, commit);
  const number = job.attempts.length + 1;
  job.attempts.push({ number, base, backend: BY_HAND, result: { commit }, gates: [] });
  Object.assign(job, { status: 'pending', next: 'gates', dropped: [], violations: [] });
  job.heard = job.remarks.length;
  job.halt = job.takenOver = job.failure = job.escalation = job.feedback = job.ahead = job.sent = undefined;
}

function wait(job: JobState, { after, failure }: Extract<JobEvent, { type: 'job-waits' }>): void {
  if (job.status === 'running') job.status = 'pending';
  job.awaited.push(...after);
  job.ahead = 'unmoved';
  if (failure === undefined) return;
  job.missed ||= job.attempts.at(-1)?.early;
  sendBack(job, { failure });
}

function moveWork(
  job: JobState,
  { base, commit, problems }: Extract<JobEvent, { type: 'work-moved' }>,
): void {
  const superseded = job.work?.commit;
  job.ahead = 'moved';
  job.work = commit === undefined ? undefined : { base, commit };
  if (problems.length === 0) return;
  job.missed ||= job.attempts.at(-1)?.early;
  job.next = 'agent';
  job.feedback = { gate: 'merge', problems, superseded };
}

function finishAttempt(job: JobState, attempt: Attempt, result: AttemptResult): void {
  const { commit, escalation, failure, interrupted, deferred } = result;
  attempt.result = result;
  // An attempt that was cut short may have left no snapshot; the work before it then still stands.
  if (commit || !interrupted) {
    job.work = commit ? { base: attempt.base, commit } : undefined;
    job.dropped = [];
  }
  // An agent whose work went with its worker would take that work for done.
  if (result.children || (result.lost && !commit)) job.conversation = undefined;
  if (failure) fail(job, failure);
  else if (escalation) escalate(job, attempt, escalation);
  else if (!interrupted && !result.children) job.next = 'gates';
  else if ((result.children ?? deferred) !== undefined && job.status === 'running') job.status = 'pending';
}

function escalate(job: JobState, { base, result }: Attempt, escalation: Escalation): void {
  const isActive = job.status !== 'cancelled';
  if (result?.holders) {
    job.feedback = { ...job.feedback, failure: `${describeEscalation(escalation)} Try it again now.` };
    if (isActive) job.status = 'pending';
    return;
  }
  job.escalation = escalation;
  job.blockedTree = result?.commit ?? base;
  if (isActive) job.status = 'blocked';
  if (result?.unanswered) leaveToAgent(job);
}
