import { headHasChanges } from '../git/merging';
import { changedFiles } from '../git/objects';
import { listRefs, setRef } from '../git/refs';
import { headCommit, isAncestor } from '../git/repository';
import { mergeBase } from '../git/working-change';
import { landings, type DispatchedState } from './journal/state';
import type { Run } from './run';

/* A squashed or replayed run is no ancestor of the user's branch, so a ref says which commit stands for it. */

export async function markApplied(run: Run, tip: string): Promise<void> {
  const head = await headCommit(run.repo);
  await setRef(run.repo, run.ref(`applied/${tip}/${head}`), head);
}

/** The last of the run's commits whose changes the current branch has. The run's base, if there is none. */
export async function appliedUpTo(run: Run, state: DispatchedState): Promise<string> {
  const had = new Set([await mergeBase(run.repo, 'HEAD', state.tip)]);
  for (const ref of await listRefs(run.repo, run.ref('applied')))
    if (await isAncestor(run.repo, ref, 'HEAD')) had.add(ref.split('/').at(-2));
  const landed = landings(state);
  const known = landed.findLastIndex((it) => had.has(it.commit));
  let from = landed[known]?.commit ?? state.base;
  for (const commit of await mayBeSquashed(run, from, landed.slice(known + 1)))
    if (await headHasChanges(run.repo, from, commit)) from = commit;
  return from;
}

/**
 * Where a squash that was made elsewhere may end, oldest first. One short of the tip matters only if the branch has
 * changed a file that two of these commits change: seen from `from`, a change that is taken back is no change.
 */
async function mayBeSquashed(run: Run, from: string, later: { commit: string; files: string[] }[]) {
  const commits = later.map((it) => it.commit);
  const [seen, rewritten] = [new Set<string>(), new Set<string>()];
  for (const file of later.flatMap((it) => it.files)) (seen.has(file) ? rewritten : seen).add(file);
  const changes = rewritten.size > 0 ? await changedFiles(run.repo, from, await headCommit(run.repo)) : [];
  const changed = new Set(changes.map((it) => it.path));
  if (![...rewritten].some((file) => changed.has(file))) return commits.slice(-1);
  const lacked = later.findIndex(({ files }) => files.some((it) => !rewritten.has(it) && !changed.has(it)));
  return lacked < 0 ? commits : commits.slice(0, lacked);
}
