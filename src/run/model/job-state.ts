import type { Conversation } from '../../base/agent-call';
import type { Finding } from '../../base/finding';
import { escapeGlob } from '../../base/glob';
import type { GateProblem, GateResult } from '../../gates/gate';
import type { Job } from '../../plan/manifest';
import type { AttemptResult, Escalation, Failure, GateName, Violation } from './events';
import type { Hold } from './ledger';
import { emptyPanel, type Panel } from './panel';
import type { Remarks } from './remarks';
import { isAdded, isDrop } from './spec';

export type JobStatus = 'pending' | 'running' | 'done' | 'blocked' | 'failed' | 'skipped' | 'cancelled';

export interface Attempt {
  number: number;
  base: string;
  backend: string;
  model?: string;
  worker?: string;
  /** It began before all that the job needs had landed. */
  early?: boolean;
  result?: AttemptResult;
  gates: (GateResult & { gate: GateName })[];
}

/** An attempt that was sent to the workers, and whose end is not yet journaled. */
export interface Sent {
  commit: string;
  worker?: string;
  /** What last held it up, or kept it from being stopped. */
  waiting?: string;
  /** How many starts and ends of its calls are journaled. */
  told: number;
  /** What is left of its reservation. */
  hold?: Hold;
}

/** Why there is another attempt. */
export interface Feedback {
  gate?: GateName;
  problems?: GateProblem[];
  /** What went wrong, when it was not a gate. */
  failure?: string;
  /** Paths that were put back as they were. */
  undone?: string[];
  /** It may now write the files that it asked for. */
  mayWrite?: boolean;
  /** Files that the user has changed by hand. */
  edited?: string[];
  /** Earlier work that no longer merges, to be redone on the new base. */
  superseded?: string;
  /** Files that the task says to create. */
  leftOut?: string[];
}

export interface JobState extends Panel, Remarks {
  status: JobStatus;
  /** What the job does when it next runs. */
  next: 'agent' | 'gates';
  attempts: Attempt[];
  /** The last gate that ran before any agent was called: a check's commands, or one of a drop's gates. */
  checks?: Attempt['gates'][number];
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
  /** The conflicting jobs that go first, each with the reason. */
  after: Map<string, string>;
  /** The jobs that it turned out to need, though the manifest does not say so. */
  awaited: string[];
  /** Its agent has not seen the work of some of its needs, so its next attempt is no retry. Unmoved work is never gated. */
  ahead?: 'unmoved' | 'moved';
  /** What it did when it started early had to go back to its agent. */
  missed?: boolean;
  fixRounds: number;
  /** An unattended agent has had its one try to undo its out-of-scope changes. */
  askedToUndo: boolean;
  /** Files that it was told to create and that its latest work lacks. Its agent is asked for them once. */
  leftOut: string[];
  askedForFiles: boolean;
  feedback?: Feedback;
  /** Kept for as long as the job's work is what that conversation left. */
  conversation?: Conversation;
  sent?: Sent;
  /** The worker that has its attempt or check now, and what that waits for. */
  away?: { worker?: string; waiting?: string };
  failure?: Failure;
  /** How it stood before each reject and skip, oldest first. */
  undoable: Pick<
    JobState,
    'status' | 'failure' | 'escalation' | 'violations' | 'dropped' | 'conversation' | 'halt' | 'takenOver'
  >[];
  /** The job that takes or took its landed work out, and its provisional changes, which need no decision meanwhile. */
  removal?: { by: string; violations: Violation[] };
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
    remarks: (isAdded(job) ? (job.remarks ?? []) : []).map((it) => ({ kind: 'message', after: 0, ...it })),
    undoable: [],
    heard: 0,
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
  attempts.at(-1)?.gates ?? (checks ? [checks] : []);

/** An agent has worked on the job since the user's worktree last agreed with it. */
export const isWorktreeBehind = ({ work, worktree }: JobState): boolean =>
  !!work && work.commit !== worktree?.work;

export const describeEscalation = ({ type, reason }: Escalation): string =>
  `${type.toLowerCase().replaceAll('_', ' ')}: ${reason}`;

/** Its attempt has been sent, and no worker is known to have taken it. */
export const awaitsWorker = ({ status, sent }: JobState): boolean =>
  status === 'running' && !!sent && sent.worker === undefined;
