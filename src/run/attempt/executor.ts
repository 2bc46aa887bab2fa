import type { Backend } from '../../agents/backends';
import type { AgentCall } from '../../agents/call';
import type { AgentQuestion, AgentReport, Conversation, Usage } from '../../base/agent-call';
import type { Command } from '../../base/process';
import type { Formatter } from '../../gates/formatting/formatters';
import type { GateResult } from '../../gates/gate';
import type { Linter } from '../../gates/linters';
import type { ChangedFile } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';
import type { Verification } from '../../plan/manifest';
import type { Sent } from '../model/job-state';
import type { Setup } from './detect/added';
import type { Suspects } from './outside-failures';

/* Requests, progress and outcomes are plain JSON, so an executor may work in another process or on another machine. */

/** The files that a request works on. */
export interface Checkout extends Setup {
  /** Requests with the same name share a worktree, until it is released. */
  workspace: string;
  /** The commit that is HEAD. */
  base: string;
  /** The tree or commit whose files are shown. */
  tree: string;
  /** The worktree to take if it is free. */
  prefer?: string;
  /** No program is due in the workspace after this, unless the work is sent back to its agent. */
  isLast?: boolean;
}

/** One call of an agent. */
export interface CallRequest {
  backend: Backend;
  question: AgentQuestion;
  /** Names the transcript, which the calls of one attempt or review share. */
  name: string;
  /** Which of those calls this is, from 1. */
  number: number;
  /** The commit that the team's rules for agents are read from. */
  rulesFrom: string;
  options: Omit<
    AgentCall,
    | keyof AgentQuestion
    | 'cwd'
    | 'env'
    | 'transcript'
    | 'signal'
    | 'onActivity'
    | 'onUsage'
    | 'onSession'
    | 'project'
  >;
}

export interface AttemptRequest extends Checkout {
  /** Unique in the run. */
  id: string;
  /** Where the snapshot is saved. */
  ref: string;
  call: CallRequest;
  /** Where requests queue, a lower one goes first. From 1 to 5. */
  rank?: number;
  /** How many of the job's remarks its prompt holds. */
  heard?: number;
  /** A commit of the job's own, outside `base` and `tree`, that its prompt says to look at. */
  superseded?: string;
  /** They format the snapshot of an agent that has finished. */
  formatters?: Formatter[];
  /** If the executor can continue this conversation, it sends `followUp` in place of the whole prompt. */
  conversation?: Conversation & { followUp: string };
  /** An earlier runner sent this request, and last heard of this `usage`. It is followed, and not sent again. */
  sent?: Sent & { usage?: Usage };
}

/** What an agent left in its worktree. */
export interface SavedWork {
  /** A child of the request's base. */
  commit: string;
  files: ChangedFile[];
  /** New paths that git ignores. */
  ignored: string[];
  /** The refs that keep what the agent stashed or committed to another branch. */
  shelved: string[];
}

export interface AttemptOutcome extends SavedWork {
  report: AgentReport;
  /** Whether the request's conversation was continued. */
  resumed: boolean;
  /** Its worker was lost or stopped. Another takes over, unless that has happened too often. */
  lost?: { reason: string; isFinal?: boolean };
}

export type Progress =
  /** Set-up is done. An abort in answer to this keeps the agent from starting. */
  | { type: 'ready' }
  /** From now on a worker may have the request. With no `commit`, none has any more. */
  | { type: 'sent'; commit?: string }
  | { type: 'worker'; worker?: string; waiting?: string }
  | { type: 'started' }
  /** A later request can continue it, even if this one never ends. */
  | ({ type: 'conversation' } & Conversation)
  | { type: 'activity'; text?: string; usage?: Usage; awaitsEditor?: boolean }
  /** With no report, the agent's program could not start. */
  | { type: 'finished'; ms: number; report?: AgentReport };

export interface Channels {
  signal: AbortSignal;
  progress: (update: Progress) => void;
}

export interface Commands {
  /** One with `passedOn` is run again for another job, and is excused if it fails on that commit too. */
  commands: (Verification & { timeoutSec?: number; passedOn?: string })[];
  /** What the job wrote and git ignores. */
  ignored: string[];
  suspects: Suspects;
}

/** A check that runs programs in a worktree. */
export type Check =
  | { kind: 'lint'; linters: Linter[]; files: ChangedFile[] }
  | ({ kind: 'commands' } & Commands)
  | { kind: 'tests'; command: Command; suspects?: Suspects };

export type CheckRequest = Checkout & { check: Check };

/** Does all that needs a worktree. What goes wrong through no fault of the agent or its work is thrown. */
export interface Executor {
  /** Set-up, one call of the agent, and a snapshot. Undefined when it was aborted before the agent started. */
  execute(request: AttemptRequest, channels: Channels): Promise<AttemptOutcome | undefined>;
  /** Set-up, then a linter, a job's commands or the tests. */
  check(request: CheckRequest, signal: AbortSignal, progress?: Channels['progress']): Promise<GateResult>;
  /** Stops what a killed runner left running, and gives what each of these attempts had written by then. */
  recover(attempts: { ref: string; base: string }[]): Promise<(SavedWork | undefined)[]>;
  release(workspace: string): void;
  /** The request of a `sent` update. */
  sentRequest?(commit: string): AttemptRequest;
  /** Until this is aborted, even a request that is to stop waits for a server that cannot be reached. */
  waitUntil?(leaving: AbortSignal): void;
  close?(): Promise<void>;
  /** The workspace's folder, if it is on this machine. A merge there follows the job's own .gitattributes. */
  placeOf?(workspace: string): GitPlace | undefined;
}
