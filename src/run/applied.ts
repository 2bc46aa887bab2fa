import { headHasChanges } from '../git/merging';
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
  const from = landings(state).findLast((it) => had.has(it.commit))?.commit ?? state.base;
  return from === state.tip || (await headHasChanges(run.repo, from, state.tip)) ? state.tip : from;
}
