import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import { takenOverWorktrees } from '../../git/pool/linked-worktrees';
import { changedFiles, commitTree, mergeCommits, revertPaths } from '../../git/objects';
import { setRef } from '../../git/refs';
import { headCommit, openRepository, resolveCommit } from '../../git/repository';
import { checkoutTree } from '../../git/checkout/working-change';
import { tipFor } from '../model/family';
import { isWorktreeBehind, type JobState } from '../model/job-state';
import { jobState } from '../model/state';
import type { Run } from '../store/run';
import type { RunContext } from './context';
import { carriedOnto } from './candidate';

/* What the user has saved in a job's worktree. A ref marks how much of it the job has already been given. */

/** The job's work with the user's edits in it, as a change to `base`. With conflicts, the tree has their markers. */
export interface EditedWork {
  base: string;
  tree: string;
  conflicts?: string[];
  /** The files that the user has changed since the job last got their work. */
  paths: string[];
  /** For when the journal has the edits. */
  markSeen: () => Promise<void>;
}

const refName = (name: string) => name.replaceAll('.', '%2e');

export const seenRefs = (run: Run, job: string): string => run.ref(`seen/${refName(job)}`);

const seenRef = (run: Run, job: string, folder: string) =>
  `${seenRefs(run, job)}/${refName(path.basename(folder))}`;

export async function treeIn(folder: string): Promise<string> {
  const place = await openRepository(folder);
  return checkoutTree(place, await headCommit(place));
}

export async function markSeen(run: Run, job: string, folder: string, tree: string): Promise<void> {
  await setRef(run.repo, seenRef(run, job, folder), await commitTree(run.repo, tree, [], `${job}, by hand`));
}

/** Undefined when the user has no worktree for the job. */
export async function editedWork(run: Run, job: string, progress: JobState): Promise<EditedWork | undefined> {
  const { repo } = run;
  const { worktree, work, dropped } = progress;
  if (!worktree || !existsSync(path.join(worktree.folder, '.git'))) return undefined;
  const { folder, base } = worktree;
  // Listing them repairs the links that a renamed repository has broken.
  takenOverWorktrees(repo, run.id);
  const now = await treeIn(folder);
  const seen = (await resolveCommit(repo, seenRef(run, job, folder))) ?? worktree.work ?? base;
  const edits = {
    paths: (await changedFiles(repo, seen, now)).map((it) => it.path),
    markSeen: () => markSeen(run, job, folder, now),
  };
  if (!work || !isWorktreeBehind(progress)) return { ...edits, base, tree: now };
  const ofAgent = await revertPaths(repo, work.base, work.commit, dropped);
  const [ours, theirs] = await Promise.all([
    commitTree(repo, ofAgent, [seen], job),
    commitTree(repo, now, [seen], `${job}, by hand`),
  ]);
  return { ...edits, base: work.base, ...(await mergeCommits(repo, ours, theirs)) };
}

export const conflictError = (run: Run, job: string, conflicts: string[]): SetupError =>
  new SetupError(
    `Your edits to job ${job} conflict with later work in ${listSome(conflicts)}. ` +
      `Take the job over again (shardyard take-over ${run.id} ${job}) to get both, with the conflicts marked.`,
  );

/** However a job comes to go on, it goes on from what the user has saved. */
export async function takeUserEdits({ run, state, append }: RunContext, job: string): Promise<void> {
  const progress = jobState(state, job);
  const edited = await editedWork(run, job, progress);
  if (!edited?.paths.length) return;
  const { base, tree, paths } = edited;
  // Work that no longer merges is redone by the agent, which must not happen to the user's.
  const conflicts =
    edited.conflicts ?? (await carriedOnto(tipFor(state, job), { place: run.repo, base, tree })).conflicts;
  if (conflicts) throw conflictError(run, job, conflicts);
  const commit = await commitTree(run.repo, tree, [base], `${job}, by hand`);
  await setRef(run.repo, run.ref(`edits/${commit}`), commit);
  append({ type: 'edits-taken', job, base, commit, paths });
  await edited.markSeen();
}
