import { modelFor } from '../../agents/backends';
import { callAgent } from '../../agents/call';
import type { AskAgent } from '../../base/agent-call';
import { amountOf, mapUnits, UNITS, type Amount } from '../../base/amounts';
import { loadConfig } from '../../base/config';
import { clip } from '../../base/text';
import { committedFiles } from '../../git/committed';
import { agentPlace, isolate } from '../../git/isolation/environment';
import { WorktreePool } from '../../git/pool/pool';
import { headCommit, type Repository } from '../../git/repository';
import { limitsFor } from '../model/spec';
import { PLANNER } from '../store/run';
import type { PaidCall } from '../store/split-reviews';
import { RunBackends } from './backends';
import { supervisionOf } from './settings';

interface PlannerCall {
  backend?: string;
  transcript: string;
  signal: AbortSignal;
  job?: string;
  /** For all its calls together. The configured cap unless given. */
  cap?: Amount;
  /** Gets each call that is made. */
  calls: PaidCall[];
}

/** Gives `work` a read-only agent in a worktree at HEAD, outside any run. */
export async function withPlanner<T>(
  repo: Repository,
  { backend: name, transcript, signal, job = PLANNER, cap, calls }: PlannerCall,
  work: (ask: AskAgent) => Promise<T>,
): Promise<T> {
  const configFile = loadConfig(repo.workTree);
  const backend = new RunBackends(configFile, repo.workTree).implementer(name);
  const limits = limitsFor(await supervisionOf(configFile));
  let left = cap ?? configFile.config.budget.job ?? configFile.config.budget.run ?? {};
  const head = await headCommit(repo);
  const lease = await new WorktreePool(repo).lease(head);
  const { worktree } = lease;
  try {
    return await work(async (question) => {
      if (UNITS.some((unit) => left[unit] === 0))
        return { answer: '', error: 'Its share of the budget is spent.' };
      await isolate(worktree, 'job');
      const started = Date.now();
      const report = await callAgent(backend, {
        ...question,
        ...limits,
        limit: { costUsd: left.usd, tokens: left.tokens },
        ...agentPlace(worktree),
        project: committedFiles(repo, head),
        job,
        attempt: 1,
        model: modelFor(backend, { tier: 'deep' }),
        transcript,
        signal,
      });
      const { usage, failure, error = '' } = report;
      const at = Date.now();
      const spent = amountOf(usage);
      left = mapUnits((unit) => left[unit] && Math.max(0, left[unit] - (spent[unit] ?? 0)));
      calls.push({
        backend: backend.name,
        at,
        ms: at - started,
        usage,
        failure: failure && { ...failure, message: clip(error, 500) },
      });
      return report;
    });
  } finally {
    worktree.stopProcesses();
    lease.release();
  }
}
