import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { modelFor, type Backend } from '../agents/backends';
import { callAgent } from '../agents/call';
import type { AgentQuestion, AgentReport, AskAgent, Usage } from '../base/agent-call';
import { writeAtomically } from '../base/files';
import type { Worktree } from '../git/worktree';
import type { Job } from '../plan/manifest';
import type { RunContext } from './context';

export interface Caller {
  job: string;
  /** Names the prompt and transcript files. */
  call: string;
  backend: Backend;
  attempt?: number;
  model?: string;
  effort?: string;
  /** The manifest's turn and time limits are for the job's own agent, not for its reviewers. */
  limits?: Pick<Job, 'max_turns' | 'timeout_sec'>;
}

/** Every agent call of a run goes through one of these, which keeps its prompt and transcript and sums its cost. */
export class AgentLine {
  usage?: Usage;
  private questions = 0;

  constructor(
    private readonly context: RunContext,
    private readonly caller: Caller,
    private readonly worktree: Worktree,
  ) {}

  readonly ask = async (question: AgentQuestion, session?: string): Promise<AgentReport> => {
    const { run, signal } = this.context;
    const { job, attempt = 1, call, backend, model, effort, limits } = this.caller;
    const { worktree } = this;
    if (signal.aborted) return { answer: '', error: 'The run was stopped.' };
    writeAtomically(
      run.promptFile(job, ++this.questions > 1 ? `${call}-${this.questions}` : call),
      question.prompt,
    );
    const transcript = run.transcriptFile(job, call);
    mkdirSync(path.dirname(transcript), { recursive: true });
    const report = await callAgent(backend, {
      ...question,
      cwd: worktree.workTree,
      env: worktree.env,
      job,
      attempt,
      model,
      effort,
      maxTurns: limits?.max_turns,
      timeoutMs: limits?.timeout_sec === undefined ? undefined : limits.timeout_sec * 1000,
      session,
      transcript,
      signal,
    });
    this.usage = addUsage(this.usage, report.usage);
    return report;
  };
}

/** Gives a reviewer, at its deep tier, a worktree of its own: one who writes after all changes nothing for others. */
export async function askReadOnly<T extends object>(
  context: RunContext,
  caller: Caller,
  commit: string,
  work: (ask: AskAgent) => Promise<T>,
): Promise<T & { usage?: Usage }> {
  const lease = await context.pool.lease(commit);
  try {
    const model = modelFor(caller.backend, { tier: 'deep' });
    const line = new AgentLine(context, { ...caller, model }, lease.worktree);
    return { ...(await work(line.ask)), usage: line.usage };
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const sum = (key: Exclude<keyof Usage, 'estimated'>) =>
    a[key] === undefined ? b[key] : a[key] + (b[key] ?? 0);
  return { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), costUsd: sum('costUsd') };
}
