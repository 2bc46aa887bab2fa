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
import type { JournalWriter } from '../store/journal';
import { RemoteExecutor } from '../workers/remote-executor';
import { hideSecretsIn, secretsOfRun } from './secrecy';
import type { RunEvent } from '../model/events';
import type { DispatchedState } from '../model/state';
import type { Run } from '../store/run';
import { knowledgeNote } from './prompt/knowledge';
import { styledMessage } from './commit-message';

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
    styledMessage,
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

export function localContext(
  journal: Pick<JournalWriter, 'run' | 'append'>,
  state: DispatchedState,
  signal: AbortSignal,
): RunContext {
  const { run } = journal;
  const pool = new WorktreePool(run.repo);
  const { workers } = state.spec;
  const local = new LocalExecutor(run, pool);
  const executor = workers
    ? new RemoteExecutor(run, workers, local, () => secretsOfRun(run.repo, state))
    : local;
  return { run, state, signal, pool, executor, git: GIT, append: (event) => journal.append(event) };
}

/** Tells the user something, once however often it comes up. */
export function notice({ state, append }: Pick<RunContext, 'state' | 'append'>, message: string): void {
  if (!state.notices.includes(message)) append({ type: 'notice', message });
}
