import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../../base/errors';
import { listFolder, readOwnJson, stampOf, toJson, writeAtomically } from '../../../base/files';
import { lockHolder, tryLock } from '../../../base/lock';
import { currentBranch } from '../../../git/checkout/checkout';
import { removeHookCheckouts } from '../../../git/checkout/hook-checkout';
import { isHalfMoved, moveFolder, recoverMove } from '../../../git/checkout/moving';
import { gitLine } from '../../../git/plumbing';
import { resolveCommit, type Repository } from '../../../git/repository';
import { digestOf } from '../../store/plan-files';
import { appliedUpTo, homeBranch } from '../../store/applied';
import type { RunEvent } from '../../model/events';
import { JournalReader } from '../../store/reader';
import type { DispatchedState } from '../../model/state';
import { asWriter } from '../../store/writer';
import { Run, runsFolder } from '../../store/run';
import { isEmptied } from '../../model/rework/lineage';

const applyLock = (repo: Repository) => path.join(repo.commonDir, 'shardyard-apply-lock');

/** Whether an Apply was killed in this checkout, and nothing has cleared up after it. It starts no process. */
export const needsRecovery = (repo: Repository): boolean =>
  existsSync(moveFolder(repo)) && lockHolder(applyLock(repo)) === undefined;

/** Runs `work` as the repository's one Apply. It gets what the user must be told of a killed one. */
export async function asOnlyApply<T>(repo: Repository, work: (notes: string[]) => Promise<T>): Promise<T> {
  const lock = tryLock(applyLock(repo));
  if (!lock)
    throw new Refusal('Another Apply is under way in this repository. Apply again when it has ended.');
  try {
    const notes = await recoverMove(repo);
    mkdirSync(moveFolder(repo), { recursive: true });
    return await work(notes);
  } finally {
    try {
      if (!isHalfMoved(repo)) await recoverMove(repo);
    } finally {
      lock.release();
    }
  }
}

/**
 * What every front does before it shows or changes anything: it finishes or discards an Apply that was killed, and
 * makes each run's journal say what git says about whether it is applied. Gives what the user must be told.
 */
export async function catchUpWithGit(repo: Repository): Promise<string[]> {
  // A job's git is not the user's.
  if (process.env.SHARDYARD_JOB !== undefined) return [];
  const lock = needsRecovery(repo) ? tryLock(applyLock(repo)) : undefined;
  if (lock) removeHookCheckouts(repo);
  const notes = lock ? await recoverMove(repo).finally(() => lock.release()) : [];
  const runs = listFolder(runsFolder(repo))
    .map((id) => new Run(repo, id))
    .filter((run) => existsSync(run.journal));
  if (runs.length === 0 || lockHolder(applyLock(repo)) !== undefined) return notes;
  const listing = await gitLine(repo, [
    'for-each-ref',
    '--format=%(refname) %(HEAD) %(objectname)',
    'refs/heads',
  ]);
  const branches = listing.split('\n').filter((it) => !it.startsWith('refs/heads/shardyard/'));
  const stamp = digestOf(`${branches.join()} ${stampOf(path.join(repo.gitDir, 'HEAD'))}`);
  // A run whose journal is damaged or whose commits are lost, or a disk that is full, must not stop a command that would say so or free space.
  for (const run of runs) await readApplied(run, stamp, !!lock).catch(() => undefined);
  return notes;
}

const seenFileOf = (run: Run) => path.join(run.folder, 'branches-seen.json');

/** For a change to the user's files that moved no branch. */
export async function rereadApplied(run: Run): Promise<void> {
  rmSync(seenFileOf(run), { force: true });
  await catchUpWithGit(run.repo);
}

async function readApplied(run: Run, branches: string, wasKilled: boolean): Promise<void> {
  const seenFile = seenFileOf(run);
  const stamp = `${branches} ${stampOf(run.journal)}`;
  if ((!wasKilled && readOwnJson(seenFile) === stamp) || lockHolder(run.lock) !== undefined) return;
  const reader = new JournalReader(run);
  await reader.catchUpInSlices();
  const { state } = reader;
  const event =
    state && state.tip !== state.base && !isEmptied(state)
      ? await correction(run, state, wasKilled)
      : undefined;
  if (event)
    await asWriter(run, (journal) => journal.state?.events === state?.events && journal.append(event));
  // Uncommitted fixes can be undone with no branch moving.
  else if (!(state?.spec.change?.uncommitted && state.applied)) writeAtomically(seenFile, toJson(stamp));
}

/** A branch that was only made from the run's, to try it out, does not make the run applied. */
async function correction(
  run: Run,
  state: DispatchedState,
  wasKilled: boolean,
): Promise<RunEvent | undefined> {
  const { applied, base, tip, overrides, spec } = state;
  const [current, home] = [await currentBranch(run.repo), await homeBranch(run, state)];
  // The files of another branch say nothing of uncommitted fixes.
  if (spec.change?.uncommitted && current !== (applied?.into ?? home ?? current)) return undefined;
  const candidates = [applied?.into, home, applied || wasKilled ? current : undefined];
  let part: { commit: string; into: string } | undefined;
  for (const into of new Set(candidates)) {
    if (!into || into === run.branch) continue;
    const head = await resolveCommit(run.repo, into === 'HEAD' ? into : `refs/heads/${into}`);
    const commit = head ? await appliedUpTo(run, state, head) : base;
    if (commit === tip || (applied && commit !== base && !part)) part = { commit, into };
    if (commit === tip) break;
  }
  if (!part) return applied && { type: 'unapplied' };
  if (part.commit === applied?.commit && part.into === applied.into) return undefined;
  return { type: 'applied', ...part, blockers: applied?.blockers ?? overrides.at(-1)?.blockers ?? [] };
}
