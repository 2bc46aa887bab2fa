import type { AgentQuestion, AgentReport } from '../base/agent-call';
import type { ProcessResult } from '../base/process';

export interface AgentCall extends AgentQuestion {
  cwd: string;
  /** Added to the inherited environment. */
  env: Record<string, string>;
  job: string;
  /** From 1. */
  attempt: number;
  model?: string;
  effort?: string;
  maxTurns?: number;
  timeoutMs?: number;
  /** The conversation to continue, for a backend that can resume. */
  session?: string;
  /** The file that output is appended to as it arrives. */
  transcript: string;
  signal?: AbortSignal;
}

/** Follows the output of one call. */
export interface Listener {
  /** For a backend that prints one event a line. */
  onLine?: (line: string) => void;
  /** Its `error` follows the backend's name. The caller adds what only the process shows, such as a timeout. */
  report: (result: ProcessResult) => AgentReport;
}

/** All that is particular to one kind of backend. */
export interface Adapter {
  canResume: boolean;
  tierModels: ReadonlyMap<string, string>;
  /** Follow the backend's own command. The prompt goes to stdin. */
  args: (call: AgentCall) => string[];
  env?: (call: AgentCall) => Record<string, string>;
  /** `giveUp` ends the agent at once, when waiting cannot help. */
  listen: (call: AgentCall, giveUp: (reason: string) => void) => Listener;
  /** One line of a transcript as the lines a person reads; none for bookkeeping. */
  readable: (line: string) => string[];
}
