import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import { copyIncluded, includedFiles } from '../../git/pool/included';
import { takenOverWorktrees, withPrivateGit } from '../../git/pool/linked-worktrees';
import { changedFiles, commitTree, revertPaths } from '../../git/objects';
import { gitLine, runGit } from '../../git/plumbing';
import { poolHome, WorktreePool } from '../../git/pool/pool';
import { setRef } from '../../git/refs';
import { addWorkTree } from '../../git/checkout/working-change';
import { controlsFor, requireControl } from '../schedule/controls';
import { tipFor } from '../model/family';
import { isWorktreeBehind } from '../model/job-state';
import { readState } from '../store/reader';
import { jobState, type DispatchedState } from '../model/state';
import { refuseInsideJob, requireState, submit } from '../store/requests';
import type { Run } from '../store/run';
import { setupAt } from '../attempt/detect/added';
import { setupFor } from '../model/own-scripts';
import { runSetupStep } from '../attempt/setup';
import { carriedOnto } from '../jobs/candidate';
import { windDown } from './cancel';
import { conflictError, editedWork, markSeen, seenRefs, treeIn } from '../jobs/user-edits';
import { syncJobOf } from '../model/syncs';

/* The user works in a worktree outside the pool, since a lease ends with its process and their work must not. */

const POLL_MS = 50;

const takeOverFolder = (run: Run): string =>
  path.join(poolHome(), 'taken-over', path.basename(WorktreePool.folderFor(run.repo)), run.id);

/** Stops the job's agent, and gives a prepared worktree that holds its work so far. */
export async function takeOver(run: Run, job: string): Promise<{ folder: string; warning?: string }> {
  refuseInsideJob('take-over');
  requireControl(requireState(run), 'takeOver', job);
  // Listing them repairs the links that a renamed repository has broken.
  takenOverWorktrees(run.repo, run.id);
  const held = () => {
    const folder = jobState(requireState(run), job).takenOver?.folder;
    return folder && existsSync(folder) ? { folder } : undefined;
  };
  const earlier = held();
  if (earlier) return earlier;

  const state = await stopAgent(run, job);
  const progress = jobState(state, job);
  const { work, dropped, worktree } = progress;
  const base = tipFor(state, job);
  const edited = await editedWork(run, job, progress);
  if (edited && worktree?.base === base && !isWorktreeBehind(progress) && dropped.length === 0) {
    await submit(run, { choice: 'take-over', job, folder: worktree.folder, base });
    return { folder: worktree.folder };
  }

  const carried = edited?.paths.length ? edited : undefined;
  const merge = syncJobOf(state, job)?.syncs;
  const own =
    carried ??
    (work && { base: work.base, tree: await revertPaths(run.repo, work.base, work.commit, dropped) }) ??
    (merge && { base: merge.commit, tree: merge.tree });
  const { tree, conflicts = [] } = own
    ? await carriedOnto(base, { ...own, place: run.repo })
    : { tree: base };
  let folder = path.join(takeOverFolder(run), job);
  for (let n = 2; existsSync(folder); n++) folder = path.join(takeOverFolder(run), `${job}-${n}`);
  await addWorkTree(run.repo, folder, base, tree);
  // The user gets the folder only once it is prepared, so what set-up writes is not taken for their edits.
  const fault = await withPrivateGit(run.repo, folder, base, (env) => prepare(run, state, folder, env)).catch(
    messageOf,
  );
  const takenMeanwhile = held();
  if (takenMeanwhile) {
    await runGit(run.repo, ['worktree', 'remove', '--force', folder]);
    return takenMeanwhile;
  }
  await markSeen(run, job, folder, carried ? base : await treeIn(folder));
  await submit(run, { choice: 'take-over', job, folder, base });
  await carried?.markSeen();
  const marked = [...new Set([...(carried?.conflicts ?? []), ...conflicts])];
  const warnings = [
    carried && `Your edits from ${worktree?.folder ?? ''} are in this new worktree. Go on here.`,
    marked.length > 0 && `Resolve the marked conflicts with later work, in ${listSome(marked)}.`,
    merge &&
      `Resolve the conflicts with ${merge.branch} in ${listSome(merge.paths)}. The run's side comes first.`,
    fault,
  ];
  return { folder, warning: warnings.filter(Boolean).join(' ') || undefined };
}

async function stopAgent(run: Run, job: string): Promise<DispatchedState> {
  if (controlsFor(requireState(run), job).includes('pause')) await submit(run, { choice: 'pause', job });
  for (;;) {
    const state = requireState(run);
    const { status, attempts, sent } = jobState(state, job);
    if (status !== 'running' && !sent && attempts.every((it) => it.result)) {
      requireControl(state, 'takeOver', job);
      return state;
    }
    if (!(await windDown(run))) await sleep(POLL_MS);
  }
}

/** Says what went wrong. The user can work without it, and the gates have a set-up of their own. */
async function prepare(
  run: Run,
  state: DispatchedState,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  copyIncluded(run.repo, folder, await includedFiles(run.repo));
  for (const step of await setupAt(run.repo, setupFor(state), state.tip)) {
    const failure = await runSetupStep(step, { workTree: folder, env }, 'in this worktree');
    if (failure) return failure;
  }
  return undefined;
}

/** Sends the files in the user's worktree through the gates, as the job's next attempt. The worktree stays. */
export async function handBack(run: Run, job: string): Promise<void> {
  refuseInsideJob('hand-back');
  const state = requireState(run);
  requireControl(state, 'handBack', job);
  const progress = jobState(state, job);
  const folder = progress.worktree?.folder ?? '';
  const edited = await editedWork(run, job, progress);
  if (!edited) throw new SetupError(`${folder} is gone. Take job ${job} over again, or resume it.`);
  const { base, tree, conflicts } = edited;
  if (conflicts) throw conflictError(run, job, conflicts);
  const commit = await commitTree(run.repo, tree, [base], `${job}, by hand`);
  // A conflict may be resolved with the user's side alone.
  if (!syncJobOf(state, job) && (await changedFiles(run.repo, base, commit)).length === 0)
    throw new SetupError(
      `Nothing is changed in ${folder}. Save your work there, or skip or resume job ${job}.`,
    );
  await setRef(run.repo, run.attemptRef(job, progress.attempts.length + 1), commit);
  await submit(run, { choice: 'hand-back', job, commit, base });
  await edited.markSeen();
}

/** The worktrees that were made for the user in this run. `isSaved` is whether the run has all that is there. */
export async function takenOverFolders(run: Run): Promise<{ folder: string; isSaved: boolean }[]> {
  const folders = takenOverWorktrees(run.repo, run.id)
    .map((it) => it.folder)
    .filter((it) => existsSync(it));
  if (folders.length === 0) return [];
  const landed = [...(readState(run)?.jobs ?? [])].filter(([, job]) => job.status === 'done');
  const refs = [run.ref('jobs/'), ...landed.map(([job]) => seenRefs(run, job))];
  const saved = await gitLine(run.repo, ['for-each-ref', '--format=%(tree)', ...refs]);
  const isSaved = async (folder: string) => saved.includes(await treeIn(folder));
  return Promise.all(
    folders.map(async (folder) => ({ folder, isSaved: await isSaved(folder).catch(() => false) })),
  );
}
