import { hasChanges } from '../../git/checkout/merging';
import { changedFiles } from '../../git/objects';
import { listRefs, setRef } from '../../git/refs';
import { headCommit, isAncestor, resolveCommit } from '../../git/repository';
import { mergeBase, mergeIntoFiles } from '../../git/checkout/working-change';
import type { DispatchedState } from '../model/state';
import type { Run } from './run';
import { copiesIn, wasJustResolved } from '../../git/checkout/by-hand';
import { stepsFromBase, type Update } from '../model/syncs';

/* A squashed or replayed run is no ancestor of the user's branch, so a ref says which commit stands for it. */

export async function markApplied(run: Run, tip: string, head: string): Promise<void> {
  await setRef(run.repo, run.ref(`applied/${tip}/${head}`), head);
}

/** The last of the run's commits whose changes a branch has, by default the current one. Else the run's base. */
export async function appliedUpTo(run: Run, state: DispatchedState, branchTip?: string): Promise<string> {
  const head = branchTip ?? (await headCommit(run.repo));
  if (state.spec.change?.uncommitted) return fixedUpTo(run, state);
  const [shared, marks] = await Promise.all([
    mergeBase(run.repo, head, state.tip),
    listRefs(run.repo, run.ref('applied')),
  ]);
  const had = new Set([shared]);
  for (const ref of marks) if (await isAncestor(run.repo, ref, head)) had.add(ref.split('/').at(-2));
  const landed = stepsFromBase(state);
  const known = landed.findLastIndex((it) => had.has(it.commit));
  let from = landed[known]?.commit ?? state.base;
  for (const commit of await mayBeSquashed(run, head, from, landed.slice(known + 1)))
    if (await hasChanges(run.repo, head, from, commit)) from = commit;
  return from === state.tip || from === head ? from : takenByHandUpTo(run, state, head, from);
}

/** Remembers that Apply has advised to cherry-pick `from..last`, which stands for the run as far as `tip`. */
export async function markOffered(run: Run, { tip, from, last }: Record<'tip' | 'from' | 'last', string>) {
  await setRef(run.repo, run.ref(`offered/${tip}/${from}/${last}`), last);
}

/** How much further than `from` the user has brought the run in themselves, conflicts and all. */
async function takenByHandUpTo(
  run: Run,
  state: DispatchedState,
  head: string,
  from: string,
): Promise<string> {
  const { repo } = run;
  const steps = [state.base, ...stepsFromBase(state).map((it) => it.commit)];
  const hasCopies = await copiesIn(repo, state.base, head);
  let reached = steps.indexOf(from);
  for (const ref of await listRefs(repo, run.ref('offered'))) {
    const [tip = '', first = '', last = ''] = ref.split('/').slice(-3);
    if (steps.indexOf(tip) > reached && (await hasCopies(first, last))) reached = steps.indexOf(tip);
  }
  let taken = steps[reached] ?? from;
  for (const next of steps.slice(reached + 1)) {
    if (!(await hasCopies(taken, next))) break;
    taken = next;
  }
  if (taken === state.tip || !(await wasJustResolved(repo, head, taken, state.tip))) return taken;
  // Git forgets this sign soon.
  await markApplied(run, state.tip, head);
  return state.tip;
}

/** What a sync with a branch at `head` would bring. Undefined when the run has it all. */
export async function updateFrom(
  run: Run,
  state: DispatchedState,
  branch: string,
  head: string,
): Promise<Update | undefined> {
  if (head === state.base) return undefined;
  const since = await appliedUpTo(run, state, head);
  if (since === head) return undefined;
  return { branch, base: head, since, rebased: !(await isAncestor(run.repo, since, head)) };
}

/** The fixes to an uncommitted change are in no commit of the user's, so their files tell. */
async function fixedUpTo(run: Run, { base, tip, applied }: DispatchedState): Promise<string> {
  for (const commit of new Set([tip, applied?.commit ?? tip])) {
    const { conflicts, tree, onDisk } = await mergeIntoFiles(run.repo, base, commit);
    if (!conflicts && tree === onDisk) return commit;
    if (!conflicts || commit !== applied?.commit) continue;
    // A fix conflicts with later edits to its lines, but also with a file that was reset to its last commit.
    const edited = await changedFiles(run.repo, `${base}^`, onDisk);
    if (edited.some((it) => conflicts.includes(it.path))) return commit;
  }
  return base;
}

/** The branch that a run is for: the last that it was updated from, or was reviewed, or was checked out at dispatch. */
export async function homeBranch(
  run: Run,
  { spec, branch, syncs, movedTo }: DispatchedState,
): Promise<string | undefined> {
  const reviewed = syncs.length === 0 && !movedTo && spec.change?.name;
  const home = reviewed && (await resolveCommit(run.repo, `refs/heads/${reviewed}`)) ? reviewed : branch;
  return home === 'HEAD' ? undefined : home;
}

/**
 * Where a squash that was made elsewhere may end, oldest first. One short of the tip matters only if the branch has
 * changed a file that two of these commits change: seen from `from`, a change that is taken back is no change.
 */
async function mayBeSquashed(
  run: Run,
  head: string,
  from: string,
  later: { commit: string; files: string[] }[],
) {
  const commits = later.map((it) => it.commit);
  const [seen, rewritten] = [new Set<string>(), new Set<string>()];
  for (const file of later.flatMap((it) => it.files)) (seen.has(file) ? rewritten : seen).add(file);
  const changes = rewritten.size > 0 ? await changedFiles(run.repo, from, head) : [];
  const changed = new Set(changes.map((it) => it.path));
  if (![...rewritten].some((file) => changed.has(file))) return commits.slice(-1);
  const lacked = later.findIndex(({ files }) => files.some((it) => !rewritten.has(it) && !changed.has(it)));
  return lacked < 0 ? commits : commits.slice(0, lacked);
}
