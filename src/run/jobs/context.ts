import { checkContent } from '../../gates/content/content';
import { findWeakenings } from '../../gates/content/weakenings';
import { checkContracts } from '../../gates/contracts/contracts';
import { findNameFaults } from '../../gates/scope-names';
import { checkSyntax } from '../../gates/syntax';
import { changedFiles, commitTree, mergeCommits, revertPaths } from '../../git/objects';
import { WorktreePool } from '../../git/pool/pool';
import { checkoutsOf, moveRef, setRef } from '../../git/refs';
import { resolveCommit } from '../../git/repository';
import type { Executor } from '../attempt/executor';
import { LocalExecutor } from '../attempt/local-executor';
import { hideSecretsIn } from './secrecy';
import type { RunEvent } from '../model/events';
import type { DispatchedState } from '../model/state';
import type { Run } from '../store/run';
import { knowledgeNote } from './prompt/knowledge';

/** What a job needs that takes no worktree: git's objects, and the checks that read them. The simulation has its own. */
export const GIT = {
  ...{ changedFiles, commitTree, mergeCommits, revertPaths, checkoutsOf, moveRef, setRef, resolveCommit },
  ...{
    findNameFaults,
    checkContent,
    findWeakenings,
    checkSyntax,
    checkContracts,
    knowledgeNote,
    hideSecretsIn,
  },
};

/** What every step of a live run works with. */
export interface RunContext {
  run: Run;
  /** Always current: `append` folds into it. */
  state: DispatchedState;
  append: (event: RunEvent) => void;
  executor: Executor;
  git: typeof GIT;
  /** Worktrees on this machine, for reviewers. */
  pool: WorktreePool;
  /** Aborted by a cancel, and when the runner is told to stop. */
  signal: AbortSignal;
}

export type RunParts = Pick<RunContext, 'run' | 'executor' | 'git' | 'pool'>;

export function localParts(run: Run): RunParts {
  const pool = new WorktreePool(run.repo);
  return { run, pool, git: GIT, executor: new LocalExecutor(run, pool) };
}

/** Tells the user something, once however often it comes up. */
export function notice({ state, append }: Pick<RunContext, 'state' | 'append'>, message: string): void {
  if (!state.notices.includes(message)) append({ type: 'notice', message });
}
