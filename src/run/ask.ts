import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Backend } from '../agents/backends';
import { callAgent } from '../agents/call';
import type { AgentQuestion, AgentReport, Usage } from '../base/agent-call';
import { writeAtomically } from '../base/files';
import type { Worktree } from '../git/worktree';
import type { Job } from '../plan/manifest';
import type { RunContext } from './context';

export interface Caller {
  job: Job;
  attempt: number;
  /** Names the prompt and transcript files. */
  call: string;
  backend: Backend;
  model?: string;
  worktree: Worktree;
  /** The manifest's effort, turn and time limits are for the job's own agent, not for its reviewers. */
  limits?: Pick<Job, 'effort' | 'max_turns' | 'timeout_sec'>;
}

/** Every agent call of a run goes through one of these, which keeps its prompt and transcript and sums its cost. */
export class AgentLine {
  usage?: Usage;
  private questions = 0;

  constructor(
    private readonly context: RunContext,
    private readonly caller: Caller,
  ) {}

  readonly ask = async (question: AgentQuestion, session?: string): Promise<AgentReport> => {
    const { run, signal } = this.context;
    const { job, attempt, call, backend, model, worktree, limits } = this.caller;
    if (signal.aborted) return { answer: '', error: 'The run was stopped.' };
    writeAtomically(
      run.promptFile(job.id, ++this.questions > 1 ? `${call}-${this.questions}` : call),
      question.prompt,
    );
    const transcript = run.transcriptFile(job.id, call);
    mkdirSync(path.dirname(transcript), { recursive: true });
    const report = await callAgent(backend, {
      ...question,
      cwd: worktree.workTree,
      env: worktree.env,
      job: job.id,
      attempt,
      model,
      effort: limits?.effort,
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

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const sum = (key: Exclude<keyof Usage, 'estimated'>) => (a[key] === undefined ? b[key] : a[key] + (b[key] ?? 0));
  return { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), costUsd: sum('costUsd') };
}
