import type { Conversation } from '../../base/agent-call';
import type { Finding } from '../../base/finding';
import { escapeGlob } from '../../base/glob';
import type { GateProblem, GateResult } from '../../gates/gate';
import type { Job } from '../../plan/manifest';
import type { AttemptResult, Escalation, Failure, GateName, JobEvent, Violation } from './events';
import { emptyPanel, type Panel } from './panel';
import { isDrop } from './spec';

export type JobStatus = 'pending' | 'running' | 'done' | 'blocked' | 'failed' | 'skipped' | 'cancelled';

export interface Attempt {
  number: number;
  base: string;
  backend: string;
  model?: string;
  /** It began before all that the job needs had landed. */
  early?: boolean;
  result?: AttemptResult;
  gates: (GateResult & { gate: GateName })[];
}

/** Why there is another attempt. */
export interface Feedback {
  gate?: GateName;
  problems?: GateProblem[];
  /** What went wrong, when it was not a gate. */
  failure?: string;
  /** Paths that were put back as they were. */
  undone?: string[];
  note?: string;
  /** Files that the user has changed by hand. */
  edited?: string[];
  /** Earlier work that no longer merges, to be redone on the new base. */
  superseded?: string;
  /** Files that the task says to create. */
  leftOut?: string[];
}

export interface JobState extends Panel {
  status: JobStatus;
  /** What the job does when it next runs. */
  next: 'agent' | 'gates';
  attempts: Attempt[];
  /** What a check's commands found before any agent was called. */
  checks?: GateResult;
  /** The latest snapshot with changes in it. */
  work?: { base: string; commit: string };
  /** Paths of `work` that count as unchanged. */
  dropped: string[];
  approved: Violation[];
  /** What the content gate held, and the user let pass. */
  excused: Violation[];
  /** The content gate's own findings, which need no reviewer. */
  noted: Finding[];
  /** Files that the agent asked for, and may now write. */
  granted: string[];
  /** Out-of-scope changes that it goes on with, unattended. No job beside it may take these paths. */
  claims: Violation[];
  /** Files that its agent asked for, unattended, and may try. What it writes there is a claim. */
  lent: string[];
  /** Those still to be decided, and the tree in which they were found. Once it has landed, they are provisional. */
  violations: Violation[];
  blockedTree?: string;
  /** The job that delegated this one, and all that this one has delegated. */
  parent?: string;
  children: string[];
  /** What a child changed in its parent's work. */
  merged?: string[];
  /** A cancel shows here only until the job's agent has ended. */
  halt?: 'pause' | 'cancel';
  /** Where the user works on it, and from which commit. It is paused meanwhile. */
  takenOver?: { folder: string; base: string };
  /** The user's latest worktree, which outlasts the take-over, and the job's work when the two last agreed. */
  worktree?: { folder: string; base: string; work?: string };
  /** Waits for the user's answer. */
  escalation?: Escalation;
  /** The jobs that it never runs beside, though the manifest would let it. */
  conflicts: Set<string>;
  /** Those of them that go first, each with the reason. */
  after: Map<string, string>;
  /** The jobs that it turned out to need, though the manifest does not say so. */
  awaited: string[];
  /** Its agent has not seen the work of some of its needs, so its next attempt is no retry. Unmoved work is never gated. */
  ahead?: 'unmoved' | 'moved';
  /** What it did when it started early had to go back to its agent. */
  missed?: boolean;
  fixRounds: number;
  /** An unattended agent has had its one try to undo its strays. */
  askedToUndo: boolean;
  /** Files that it was told to create and that its latest work lacks. Its agent is asked for them once. */
  leftOut: string[];
  askedForFiles: boolean;
  feedback?: Feedback;
  /** Kept for as long as the job's work is what that conversation left. */
  conversation?: Conversation;
  failure?: Failure;
}

/** Stands for a backend's name in an attempt that the user made. */
export const BY_HAND = 'by hand';

export function initialJobState(job: Job): JobState {
  return {
    status: job.done ? 'done' : 'pending',
    next: job.check || isDrop(job) ? 'gates' : 'agent',
    attempts: [],
    dropped: [],
    approved: [],
    excused: [],
    noted: [],
    granted: [],
    claims: [],
    lent: [],
    violations: [],
    children: [],
    conflicts: new Set(),
    after: new Map(),
    awaited: [],
    fixRounds: 0,
    askedToUndo: false,
    leftOut: [],
    askedForFiles: false,
    ...emptyPanel(),
  };
}

export const isSettled = ({ status }: JobState): boolean => status === 'done' || status === 'skipped';

/** A check that may write nothing has only its commands to run. */
export const needsAgent = (job: Job, { next }: JobState): boolean =>
  next === 'agent' && !(job.check && job.write_allowed.length === 0);

export const grantedScope = (job: Job, { granted }: Pick<JobState, 'granted'>) => ({
  allow: [...job.write_allowed, ...granted.map(escapeGlob)],
  deny: job.deny,
});

/** With the out-of-scope changes that it claimed or the user approved, which may need a fix too. The scope gate judges any new content anew. */
export const approvedScope = (job: Job, { granted, approved, claims, lent }: JobState) =>
  grantedScope(job, { granted: [...granted, ...lent, ...[...approved, ...claims].map((it) => it.path)] });

/** What `blockedTree` is compared with, to show the user the job's violations. */
export const shownBase = ({ landed, work }: JobState): string | undefined => landed?.parent ?? work?.base;

/** Those of the latest attempt, or what a check found with no agent. */
export const latestGates = ({ attempts, checks }: JobState): Attempt['gates'] =>
  attempts.at(-1)?.gates ?? (checks ? [{ gate: 'verify', ...checks }] : []);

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
      job.conversation = { id: event.id, folder: event.folder };
      break;
    case 'attempt-started':
      if (event.backend !== attempt?.backend || event.model !== attempt.model) job.conversation = undefined;
      job.attempts.push({
        number: event.attempt,
        base: event.base,
        backend: event.backend,
        model: event.model,
        early: job.ahead === 'unmoved' || undefined,
        gates: [],
      });
      if (job.ahead === 'moved') job.ahead = undefined;
      break;
    case 'attempt-finished':
      if (attempt) finishAttempt(job, attempt, event);
      break;
    case 'gate-finished': {
      const { gate, problems, unchecked } = event;
      if (attempt)
        attempt.gates = [...attempt.gates.filter((it) => it.gate !== gate), { gate, problems, unchecked }];
      else job.checks = { problems, unchecked };
      break;
    }
    case 'fix-requested':
      if (event.gate === 'scope') job.askedToUndo = true;
      else if (job.ahead) job.missed ||= attempt?.early && event.gate !== 'merge';
      else if (attempt) job.fixRounds++;
      sendBack(job, { gate: event.gate, problems: event.problems, note: job.feedback?.note });
      break;
    case 'files-left-out':
      job.leftOut = event.paths;
      job.askedForFiles ||= event.asks;
      if (event.asks) sendBack(job, { leftOut: event.paths, note: job.feedback?.note });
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
  settleHalt(job);
}

/** A job is cancelled only once nothing runs for it, so that a retry cannot start a second worker. */
export function settleHalt(job: JobState): void {
  if (!job.halt || job.status === 'running' || (job.halt === 'pause' && !isSettled(job))) return;
  if (job.status === 'pending' || job.status === 'blocked')
    Object.assign(job, { status: 'cancelled', violations: [] });
  job.halt = job.takenOver = undefined;
}

/** An agent has worked on the job since the user's worktree last agreed with it. */
export const isWorktreeBehind = ({ work, worktree }: JobState): boolean =>
  !!work && work.commit !== worktree?.work;

function takeWork(job: JobState, base: string, commit: string): void {
  if (job.worktree && !isWorktreeBehind(job)) job.worktree.work = commit;
  job.work = { base, commit };
  job.conversation = undefined;
}

function takeBack(job: JobState, base: string, commit: string): void {
  takeWork(job, base, commit);
  job.attempts.push({
    number: job.attempts.length + 1,
    base,
    backend: BY_HAND,
    result: { commit },
    gates: [],
  });
  Object.assign(job, {
    status: 'pending',
    next: 'gates',
    dropped: [],
    violations: [],
  });
  job.halt = job.takenOver = job.failure = job.escalation = job.feedback = job.ahead = undefined;
}

function wait(job: JobState, { after, failure }: Extract<JobEvent, { type: 'job-waits' }>): void {
  if (job.status === 'running') job.status = 'pending';
  job.awaited.push(...after);
  job.ahead = 'unmoved';
  if (failure === undefined) return;
  job.missed ||= job.attempts.at(-1)?.early;
  sendBack(job, { failure, note: job.feedback?.note });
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
  job.feedback = { gate: 'merge', problems, superseded, note: job.feedback?.note };
}

function finishAttempt(job: JobState, attempt: Attempt, result: AttemptResult): void {
  const { commit, ignored, summary, requests, escalation, holders, failure, interrupted, deferred } = result;
  attempt.result = {
    commit,
    ignored,
    summary,
    requests,
    escalation,
    holders,
    failure,
    interrupted,
    deferred,
  };
  // An attempt that was cut short may have left no snapshot; the work before it then still stands.
  if (commit || !interrupted) {
    job.work = commit ? { base: attempt.base, commit } : undefined;
    job.dropped = [];
  }
  if (result.children) job.conversation = undefined;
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
}

export const describeEscalation = ({ type, reason }: Escalation): string =>
  `${type.toLowerCase().replaceAll('_', ' ')}: ${reason}`;

function fail(job: JobState, failure: Failure): void {
  job.status = 'failed';
  job.failure = failure;
  if (failure.cause !== 'setup') job.conversation = undefined;
}

function sendBack(job: JobState, feedback: Feedback): void {
  job.next = 'agent';
  job.feedback = { ...feedback, undone: job.dropped };
  if (feedback.gate !== 'merge') return;
  job.feedback.superseded = job.work?.commit;
  job.work = job.conversation = undefined;
}

const MAY_WRITE = 'You may now write the files that you asked for, as listed. Finish the task.';

function claim(job: JobState, claims: Violation[]): void {
  const asked = claims.filter((it) => it.change === 'requested').map((it) => it.path);
  job.claims = claims.filter((it) => it.change !== 'requested');
  job.lent.push(...asked);
  if (asked.length > 0) sendBack(job, { note: MAY_WRITE });
}

function approve(job: JobState, violations: Violation[]): void {
  const asked = violations.filter((it) => it.change === 'requested').map((it) => it.path);
  job.approved.push(...violations.filter((it) => it.change !== 'requested' && !it.marks));
  job.excused.push(...violations.filter((it) => it.marks));
  job.granted.push(...asked);
  if (asked.length > 0) sendBack(job, { note: MAY_WRITE });
}

function decide(job: JobState, { choice, paths, note }: Extract<JobEvent, { type: 'decided' }>): void {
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
  // Held files are in scope, so the agent gets them back to mend.
  if (isHeld) job.dropped = job.dropped.filter((it) => !named.has(it));
  const cause =
    isHeld || failure?.cause === 'gate'
      ? { gate: failedGate?.gate ?? 'verify', problems: failure?.problems ?? failedGate?.problems }
      : { failure: escalation ? describeEscalation(escalation) : failure?.message };
  sendBack(job, { ...cause, note });
}
