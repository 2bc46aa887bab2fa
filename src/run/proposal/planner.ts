import { modelFor } from '../../agents/backends';
import { callAgent } from '../../agents/call';
import type { AskAgent } from '../../base/agent-call';
import { loadConfig } from '../../base/config';
import { committedFiles } from '../../git/committed';
import { agentPlace, isolate } from '../../git/isolation/environment';
import { WorktreePool } from '../../git/pool/pool';
import { headCommit, type Repository } from '../../git/repository';
import { limitsFor } from '../model/spec';
import { PLANNER } from '../store/run';
import { RunBackends } from './backends';
import { supervisionOf } from './settings';

interface PlannerCall {
  backend?: string;
  transcript: string;
  signal: AbortSignal;
}

/** Gives `work` a read-only agent in a worktree at HEAD, outside any run. */
export async function withPlanner<T>(
  repo: Repository,
  { backend: name, transcript, signal }: PlannerCall,
  work: (ask: AskAgent) => Promise<T>,
): Promise<T> {
  const configFile = loadConfig(repo.workTree);
  const backend = new RunBackends(configFile, repo.workTree).implementer(name);
  const limits = limitsFor(await supervisionOf(configFile));
  const cap = configFile.config.budget.job ?? configFile.config.budget.run;
  const head = await headCommit(repo);
  const lease = await new WorktreePool(repo).lease(head);
  const { worktree } = lease;
  try {
    return await work(async (question) => {
      await isolate(worktree, 'job');
      return callAgent(backend, {
        ...question,
        ...limits,
        limit: { costUsd: cap?.usd, tokens: cap?.tokens },
        ...agentPlace(worktree),
        project: committedFiles(repo, head),
        job: PLANNER,
        attempt: 1,
        model: modelFor(backend, { tier: 'deep' }),
        transcript,
        signal,
      });
    });
  } finally {
    worktree.stopProcesses();
    lease.release();
  }
}
