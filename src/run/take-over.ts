import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '../base/errors';
import { listFolder } from '../base/files';
import { describeExit, formatCommand, runProcess } from '../base/process';
import { listSome } from '../base/text';
import { copyIncluded, includedFiles } from '../git/included';
import { changedFiles, commitTree, revertPaths } from '../git/objects';
import { gitLine } from '../git/plumbing';
import { poolHome, WorktreePool } from '../git/pool';
import { setRef } from '../git/refs';
import { headCommit, openRepository } from '../git/repository';
import { addWorkTree, checkoutTree } from '../git/working-change';
import { controlsFor, requireControl } from './controls';
import { tipFor } from './journal/family';
import { jobState, type DispatchedState } from './journal/state';
import { refuseInsideJob, requireState, submit } from './requests';
import type { Run } from './run';
import { carriedOnto } from './runner/rebasing';
import { driveRun } from './runner/runner';

/* The user works in a worktree outside the pool, since a lease ends with its process and their work must not. */

const POLL_MS = 50;

const takeOverFolder = (run: Run): string =>
  path.join(poolHome(), 'taken-over', path.basename(WorktreePool.folderFor(run.repo)), run.id);

/** Stops the job's agent, and gives a prepared worktree that holds its work so far. */
export async function takeOver(run: Run, job: string): Promise<{ folder: string; warning?: string }> {
  refuseInsideJob('take-over');
  requireControl(requireState(run), 'takeOver', job);
  const earlier = jobState(requireState(run), job).takenOver;
  if (earlier && existsSync(earlier.folder)) return { folder: earlier.folder };

  const state = await stopAgent(run, job);
  const { work, dropped } = jobState(state, job);
  const base = tipFor(state, job);
  const own = work && {
    place: run.repo,
    base: work.base,
    tree: await revertPaths(run.repo, work.base, work.commit, dropped),
  };
  const { tree, conflicts } = own ? await carriedOnto(base, own) : { tree: base, conflicts: undefined };
  let folder = path.join(takeOverFolder(run), job);
  for (let n = 2; existsSync(folder); n++) folder = path.join(takeOverFolder(run), `${job}-${n}`);
  await addWorkTree(run.repo, folder, base, tree);
  await submit(run, { choice: 'take-over', job, folder, base });
  const warnings = [
    conflicts && `Settle the marked conflicts with what has landed since, in ${listSome(conflicts)}.`,
    await prepare(run, state, folder).catch(messageOf),
  ];
  return { folder, warning: warnings.filter(Boolean).join(' ') || undefined };
}

async function stopAgent(run: Run, job: string): Promise<DispatchedState> {
  if (controlsFor(requireState(run), job).includes('pause')) await submit(run, { choice: 'pause', job });
  for (;;) {
    const state = requireState(run);
    const { status, attempts } = jobState(state, job);
    if (status !== 'running' && attempts.every((it) => it.result)) {
      requireControl(state, 'takeOver', job);
      return state;
    }
    // With its signal aborted a runner starts nothing, but saves the work of an agent that a killed one left.
    if (!(await driveRun(run, AbortSignal.abort()))) await sleep(POLL_MS);
  }
}

/** Says what went wrong. The user can work without it, and the gates have a set-up of their own. */
async function prepare(run: Run, { spec }: DispatchedState, folder: string): Promise<string | undefined> {
  copyIncluded(run.repo, folder, await includedFiles(run.repo));
  for (const { command, cwd = '.' } of spec.setup) {
    const result = await runProcess(command, { cwd: path.join(folder, cwd), env: { HUSKY: '0' } });
    if (result.exitCode !== 0)
      return `The setup command (${formatCommand(command)}) ${describeExit(result)}.`;
  }
  return undefined;
}

/** Sends the files in the user's worktree through the gates, as the job's next attempt. The worktree stays. */
export async function handBack(run: Run, job: string): Promise<void> {
  refuseInsideJob('hand-back');
  const state = requireState(run);
  requireControl(state, 'handBack', job);
  const { takenOver, attempts } = jobState(state, job);
  const { folder = '', base = '' } = takenOver ?? {};
  if (!existsSync(path.join(folder, '.git')))
    throw new SetupError(`${folder} is gone. Take job ${job} over again, or resume it.`);
  const place = await openRepository(folder);
  const commit = await commitTree(
    run.repo,
    await checkoutTree(place, await headCommit(place)),
    [base],
    `${job}, by hand`,
  );
  if ((await changedFiles(run.repo, base, commit)).length === 0)
    throw new SetupError(
      `Nothing is changed in ${folder}. Save your work there, or skip or resume job ${job}.`,
    );
  await setRef(run.repo, run.attemptRef(job, attempts.length + 1), commit);
  await submit(run, { choice: 'hand-back', job, commit });
}

/** The worktrees that were made for the user in this run. `isSaved` is whether a ref of the run has all that is there. */
export async function takenOverFolders(run: Run): Promise<{ folder: string; isSaved: boolean }[]> {
  const folders = listFolder(takeOverFolder(run)).map((name) => path.join(takeOverFolder(run), name));
  if (folders.length === 0) return [];
  const saved = await gitLine(run.repo, ['for-each-ref', '--format=%(tree)', run.ref('')]);
  const isSaved = async (folder: string) => {
    const place = await openRepository(folder);
    return saved.includes(await checkoutTree(place, await headCommit(place)));
  };
  return Promise.all(
    folders.map(async (folder) => ({ folder, isSaved: await isSaved(folder).catch(() => false) })),
  );
}
