import type { Writable } from 'node:stream';
import type { AgentQuestion, AgentReport, Failure, Usage } from '../base/agent-call';
import type { DelegationOffer } from '../base/delegation';
import type { Committed } from '../base/files';
import type { Scope } from '../base/glob';
import type { ProcessResult } from '../base/process';
import type { Protection } from '../base/read-only';
import type { MeteredUsage } from './cost/pricing';
import type { TaskFile } from './delegation/task-file';
import type { CommandPrefix } from './guard/shell';

export interface AgentCall extends AgentQuestion {
  cwd: string;
  /** Added to the inherited environment. */
  env: NodeJS.ProcessEnv;
  job: string;
  /** From 1. */
  attempt: number;
  model?: string;
  effort?: string;
  maxTurns?: number;
  timeoutMs?: number;
  /** How long the agent may print nothing while no command of its own runs. */
  idleMs?: number;
  /** How long it may linger after its final event. It is then ended, which is no failure. */
  exitGraceMs?: number;
  /** The call is stopped as soon as its reported usage reaches either. */
  limit?: { costUsd?: number; tokens?: number };
  /** File-tool writes outside it are refused up front, with the reason and the advice. */
  scope?: Scope & { advice: string };
  /** Gives an implementer the `delegate` tool, if its backend `canDelegate`. */
  delegation?: DelegationOffer;
  /** Gives a reviewer an implementer's tools, if its backend `canReviewWithShell`. */
  shell?: boolean;
  sandbox?: boolean;
  /** Holds without the sandbox, which is stricter. */
  protection?: Protection;
  /** Where `env` sends installs and build output. Writable in the sandbox. */
  ownFolder?: string;
  /** The conversation to continue, for a backend that can resume. */
  session?: string;
  /** The folder in which that conversation was last held, if it was another. */
  movedFrom?: string;
  /** The run's base commit, which holds the team's rules for agents. */
  project?: Committed;
  /** The file that output is appended to as it arrives. */
  transcript: string;
  signal?: AbortSignal;
  /** One short line: what the agent is doing now. */
  onActivity?: (text: string) => void;
  /** Of this call so far. */
  onUsage?: (usage: Usage) => void;
  /** The model has used a tool, so the conversation is worth keeping. This `session` would continue it. */
  onSession?: (session: string) => void;
}

/** Whether the agent may write and run commands in its worktree. */
export const hasShell = ({ role, shell }: AgentCall): boolean => role === 'implement' || !!shell;

type Permission = 'allow' | 'ask' | 'deny';
/** By tool, and then perhaps by pattern. */
export type Permissions = Record<string, Permission | Record<string, Permission>>;

/** What a team has committed for one kind of agent, without its hooks, plugins and MCP servers. */
export interface ProjectRules {
  instructions?: string;
  /** In the agent's own notation. */
  denied?: string[];
  permissions?: Permissions;
  /** For the guard to refuse. */
  forbidden?: CommandPrefix[];
  /** The folder that they were copied to. */
  skills?: string;
}

/** A call as an adapter gets it. */
export interface PreparedCall extends AgentCall {
  /** For policies, schemas and the like. Outside the worktree, writable in the sandbox, removed afterwards. */
  folder: string;
  /** The inherited environment together with `env`. */
  environment: NodeJS.ProcessEnv;
  /** With a `scope`: the command for a before-tool hook, which refuses a write by exiting with 2. */
  guard?: string[];
  /** With a `delegation`: where the tasks are recorded. */
  tasks?: TaskFile;
  rules?: ProjectRules;
  /** The backend's `network` setting. */
  network?: boolean;
}

export interface Launch {
  /** Follow the backend's own command. */
  args: string[];
  env?: Record<string, string>;
  /** What stdin gets before it is closed. The default is the prompt. */
  input?: string;
}

/** What an adapter tells the supervisor while the agent runs. */
export interface Supervisor {
  /** Any text: it is redacted and cut to one short line. */
  activity: (text: string) => void;
  /** All that this call has used so far. It also stands for a report that has no `usage`. */
  usage: (usage: MeteredUsage) => void;
  /** The id of the conversation, as soon as it is known. */
  session: (id: string) => void;
  /** One of the agent's commands starts or ends. While any runs, the agent is not silent. */
  running: (id: string, isRunning: boolean) => void;
  /** A tool call was not allowed. The user is shown it. */
  refused: (tool: string) => void;
  /** A model turn begins; one past `maxTurns` stops the call. */
  turn: () => void;
  /** In place of `turn`, for a CLI that holds itself to `maxTurns`. */
  unlimitedTurn: () => void;
  /** The final event has come, so the exit grace starts. More activity takes it back. */
  finished: () => void;
  /** Adds a line of the adapter's own to the transcript. */
  record: (line: string) => void;
  /** Ends the agent at once, when waiting cannot help. By default the reason's words give the class. */
  giveUp: (reason: string, failure?: Failure) => void;
}

/** Follows the output of one call. */
export interface Listener {
  /** For a backend that prints one event a line. */
  onLine?: (line: string) => void;
  /** A line of stderr, for a CLI that tells of its retries only there. Needs `onLine`. */
  onNotice?: (line: string) => void;
  /** Whether a line of stdout goes into the transcript. By default all do. */
  keeps?: (line: string) => boolean;
  /** Without `onLine`: both streams, as they come. */
  onText?: (text: string) => void;
  /** Called ten times a second while the agent runs. */
  poll?: () => void;
  /** For an interactive protocol: gets stdin in place of `input`, and must close it. */
  converse?: (stdin: Writable) => void;
  /** Asks the agent to stop in its own protocol, shortly before it is ended. */
  interrupt?: () => void;
  /** Has an agent that works on after delegating end by itself, so that it still reports its cost. */
  windDown?: () => void;
  /**
   * Its `error` follows the backend's name. The caller adds what only the process shows, such as a timeout,
   * and classes an error that has no `failure` by its words and stderr.
   */
  report: (result: ProcessResult) => AgentReport;
}

/** All that is particular to one kind of backend. */
export interface Adapter {
  canResume: boolean;
  /** It can continue a conversation only in the folder where that began. */
  resumesInPlace?: boolean;
  canDelegate?: boolean;
  canReviewWithShell?: boolean;
  /** It starts bubblewrap itself, and cannot run a command where that fails. */
  hasOwnSandbox?: boolean;
  /** Its usage, or only its cost, covers the whole conversation. Report it as it comes: the caller takes off earlier calls. */
  cumulativeUsage?: boolean | 'cost';
  /** The vendor's aliases, which outlive any one model. Without one, the user's own default is used. */
  tierModels?: ReadonlyMap<string, string>;
  /** This and `launch` may write files into `call.folder`. */
  projectRules?: (project: Committed, call: PreparedCall) => Promise<ProjectRules>;
  launch: (call: PreparedCall) => Launch;
  listen: (call: PreparedCall, supervisor: Supervisor) => Listener;
  /** Absolute folders that stay writable in the sandbox. Missing ones are made. */
  stateFolders?: (call: PreparedCall) => string[];
  /** Variables that, when inherited, are billed in place of the account that the user signed in with. */
  billing?: { variables: readonly string[]; insteadOf: string };
  /** One line of a transcript as the lines a person reads; none for bookkeeping. By default, itself. */
  readable?: (line: string) => string[];
}
