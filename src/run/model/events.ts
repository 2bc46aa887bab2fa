import type { Conversation, FailureClass } from '../../base/agent-call';
import type { Finding } from '../../base/finding';
import type { Command } from '../../base/process';
import type { CHOICES, GateProblem, GateResult } from '../../gates/gate';
import type { Identity } from '../../git/repository';
import type { CiReport } from '../../github/ci';
import type { LedgerEvent } from './ledger';
import type { PanelEvent } from './panel';
import type { AddedJob, RunSpec, Violation } from './spec';

export const JOURNAL_VERSION = 3;

export type Choice = (typeof CHOICES)[number];

export const CONTROLS = ['pause', 'unpause', 'cancel'] as const;
export type Control = (typeof CONTROLS)[number];

/** `merge` is scope, syntax and migration numbers again, on the job's work merged with the run branch. */
export type GateName =
  'scope' | 'conflicts' | 'content' | 'syntax' | 'lint' | 'contracts' | 'verify' | 'merge';

export type { Violation };

export interface Failure {
  /** `setup` is any fault that is not the agent's. Such a job goes on at the next dispatch. */
  cause: 'agent' | 'empty' | 'gate' | 'verdict' | 'rejected' | 'setup';
  /** How the agent's call failed. */
  class?: FailureClass;
  message: string;
  problems?: GateProblem[];
}

/** Something that an agent cannot settle by itself. */
export interface Escalation {
  /** In capitals, such as PLAN_REVISION_REQUIRED. Any word is a type. */
  type: string;
  reason: string;
  /** The choices that a question offers. */
  options?: string[];
}

/** `job` lets `after` go first, and the two never run together. */
export interface Order {
  job: string;
  after: string;
  reason: string;
}

/** Why a test command fails on the result. With none of the optional fields, it fails on the base too. */
export interface Blame {
  command: Command;
  /** The command passes before this job's commit and fails with it. */
  job?: string;
  /** What the command printed at that commit. */
  output?: string;
  /** It both passed and failed on one commit. */
  unsteady?: boolean;
  /** The output names the job's file, so no search was made. */
  named?: boolean;
  /** A job added the command, and it passed on no commit that was tried. */
  neverPassed?: boolean;
  error?: string;
}

export interface AttemptResult {
  /** The snapshot, a child of the attempt's base. Absent when nothing changed. */
  commit?: string;
  /** New ignored paths, which neither land nor block. */
  ignored?: string[];
  /** The end of the agent's answer. */
  summary?: string;
  /** Files outside the scope that the agent asks to write. */
  requests?: string[];
  escalation?: Escalation;
  /** It is a question, and the run is unattended, so it goes back to the agent. */
  unanswered?: boolean;
  /** What the agent says that it guessed. */
  assumptions?: string[];
  /** The parts that the agent handed on, in the order of its calls. */
  children?: AddedJob[];
  /** Out-of-scope changes that were left out of the snapshot from which the children start. */
  undone?: string[];
  /** For a resource conflict that needs no person: the jobs that may hold the resource. */
  holders?: string[];
  failure?: Failure;
  /** Cut short by a cancel or a stopped runner; the next attempt goes on from the snapshot. */
  interrupted?: boolean;
  /** The error that cut it short, when the call is worth making again. */
  deferred?: string;
  /** What cut it short was its worker. */
  lost?: boolean;
}

export interface Judgement {
  /** `error` when no reviewer gave one. */
  verdict: 'pass' | 'fail' | 'error';
  reasons: string[];
  reviewer?: string;
}

/** Which files of `commit` cover each requirement. */
export interface Tracing {
  commit: string;
  requirements: { id: string; files: string[] }[];
  problems: GateProblem[];
  error?: string;
}

export interface Push {
  commit: string;
  remote: string;
  pull?: { number: number; url: string };
}

export interface CiWait {
  commit: string;
  since: string;
  /** After `expired` or `moved`, the review that waited is dropped. */
  outcome?: 'settled' | 'timeout' | 'expired' | 'moved';
  report?: CiReport;
}

export type JobEvent = { job: string } &
  /** `early` is before all that it needs has landed. */
  (
    | { type: 'job-started'; early?: boolean }
    /** A worker may have the request in this parcel, whatever becomes of the runner. With no `commit`, none has any more. */
    | { type: 'attempt-sent'; commit?: string }
    /** The worker that has the job's attempt or check, and what that waits for. */
    | { type: 'worker-status'; worker?: string; waiting?: string }
    /** Its prompt holds the job's first `heard` remarks, or else all of them. */
    | {
        type: 'attempt-started';
        attempt: number;
        base: string;
        backend: string;
        model?: string;
        heard?: number;
      }
    /** A message for its agent. An answer also ends the wait on what the agent raised. */
    | { type: 'told'; request: string; text: string; isAnswer?: boolean }
    /** The job's next attempt continues it. */
    | ({ type: 'conversation' } & Conversation)
    | ({ type: 'attempt-finished' } & AttemptResult)
    | ({ type: 'gate-finished'; gate: GateName } & GateResult)
    | { type: 'fix-requested'; gate: GateName; problems: GateProblem[] }
    /** The files that the job was told to create, and has not. With `asks`, they go back to its agent. */
    | { type: 'files-left-out'; paths: string[]; asks: boolean }
    /** What the content gate says of work that may land. It replaces what was said before. */
    | { type: 'content-noted'; findings: Finding[] }
    /** The out-of-scope changes that may land provisionally, and the files that its agent may try. They replace earlier claims. */
    | { type: 'scope-claimed'; claims: Violation[] }
    | { type: 'job-blocked'; tree: string; violations: Violation[] }
    | {
        type: 'decided';
        request: string;
        choice: Choice;
        paths: string[];
        note?: string;
        orders?: Order[];
        /** Takes changes that have landed off the run branch. */
        dropJob?: AddedJob;
        /** The run is unattended from here on. */
        unattended?: boolean;
      }
    /** Takes back its latest reject or skip. */
    | { type: 'undone'; request: string }
    | { type: 'job-controlled'; request: string; control: Control }
    | { type: 'taken-over'; request: string; folder: string; base: string }
    | { type: 'handed-back'; request: string; commit: string; base?: string }
    /** The job goes on from what the user saved in their worktree, where they had changed `paths`. */
    | { type: 'edits-taken'; base: string; commit: string; paths: string[] }
    | { type: 'job-failed'; failure: Failure }
    | { type: 'job-verified' }
    /** `commit` is its parent's work with the child's merged in. */
    | { type: 'child-merged'; commit: string; files: string[] }
    /** Gives up its place until the scheduler lets it call its agent. */
    | { type: 'job-deferred' }
    /** It goes on once its needs, and those of `after`, have landed. With a `failure`, its agent is then called again. */
    | { type: 'job-waits'; after: string[]; failure?: string }
    /** Its work, if it has any, is now on top of its needs. What conflicted with them is left out, and goes back to its agent. */
    | { type: 'work-moved'; base: string; commit?: string; problems: GateProblem[] }
    | { type: 'job-landed'; commit: string; parent: string; files: string[] }
  );

/** By type. Each stage adds its own, beside the rules that fold them. */
export interface StageEvents {
  'jobs-added': { request?: string; jobs: AddedJob[] };
}

export type StageEvent =
  PanelEvent | { [Type in keyof StageEvents]: { type: Type } & StageEvents[Type] }[keyof StageEvents];

export type RunEvent =
  | JobEvent
  | LedgerEvent
  | StageEvent
  | {
      type: 'dispatched';
      version: number;
      base: string;
      author?: Identity;
      owner?: string;
      branch?: string;
      spec: RunSpec;
    }
  | { type: 'resumed'; spec?: RunSpec; reviewOnly?: boolean }
  | { type: 'runner-started' }
  | { type: 'runner-stopped'; error?: string }
  | { type: 'cancelled'; request: string }
  | { type: 'paused'; request: string; paused: boolean }
  | { type: 'request-refused'; request: string; reason: string }
  /** `members` are the vendors' findings behind it, as `memberKey` names them. */
  | { type: 'dismissed'; request: string; members: string[]; reason: string }
  | ({ type: 'pushed'; request: string } & Push)
  | { type: 'notice'; message: string }
  | { type: 'override'; reason: string; blockers: string[] }
  | { type: 'applied'; commit: string; into: string; blockers: string[] }
  /** Git no longer has it in the user's branch, as after a reset. */
  | { type: 'unapplied' };

/** One line of the journal. */
export type Entry = RunEvent & { at: string };
