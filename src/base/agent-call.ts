import type { DelegatedTask } from './delegation';

export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  /** Absent when it is not known. */
  costUsd?: number;
  /** The cost is what the API would charge, not a bill, as under a subscription. */
  estimated?: boolean;
}

export type FailureClass =
  | 'rate_limited'
  | 'usage_limit'
  | 'overloaded'
  | 'network'
  | 'auth'
  | 'out_of_credits'
  | 'context_length'
  | 'timeout'
  | 'turns'
  | 'budget'
  | 'other';

export interface Failure {
  class: FailureClass;
  /** How long the provider asks us to wait, counted from the end of the call. */
  retryAfterMs?: number;
  /** The program ended without a word of its protocol. It may be another program of the same name. */
  unanswered?: boolean;
  /** The question was taken back for a pause, and is asked again afterwards. */
  withdrawn?: boolean;
}

/** What it takes to continue an agent's conversation. */
export interface Conversation {
  id: string;
  /** The worktree in which it was last held. */
  folder: string;
  /** The worker that has that worktree. */
  worker?: string;
}

export interface AgentQuestion {
  /** Only `implement` may write. */
  role: 'implement' | 'review' | 'fact-check' | 'cross-check' | 'partition' | 'plan' | 'draft';
  prompt: string;
  /** The JSON Schema of the answer, for backends that can hold a model to one. */
  schema?: Record<string, unknown>;
  /** The commits under review, for a reviewer that reads git and not the prompt. */
  range?: { base: string; commit: string };
}

/** What an agent says of its call. What it changed is asked of git instead. */
export interface AgentReport {
  /** Why the call failed; absent when it succeeded. */
  error?: string;
  /** Set whenever `error` is, except after a cancel. */
  failure?: Failure;
  answer: string;
  /** Continues this conversation. */
  session?: string;
  /** The tool calls that were not allowed, each as one short line. */
  refused?: string[];
  /** Of this call alone. */
  usage?: Usage;
  /** In call order; never empty, and never with `error`. The agent can write this record, so check it again. */
  delegated?: DelegatedTask[];
}

/** The one way in which planning and review reach a model. */
export type AskAgent = (question: AgentQuestion) => Promise<AgentReport>;
