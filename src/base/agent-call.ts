export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

export interface AgentQuestion {
  /** Only `implement` may write. */
  role: 'implement' | 'review' | 'partition' | 'plan';
  prompt: string;
  /** The JSON Schema of the answer, for backends that can hold a model to one. */
  schema?: Record<string, unknown>;
}

/** What an agent says of its call. What it changed is asked of git instead. */
export interface AgentReport {
  /** Why the call failed; absent when it succeeded. */
  error?: string;
  answer: string;
  /** Continues this conversation, in the same worktree. */
  session?: string;
  /** Of this call alone. */
  usage?: Usage;
}

/** The one way in which planning and review reach a model. */
export type AskAgent = (question: AgentQuestion) => Promise<AgentReport>;
