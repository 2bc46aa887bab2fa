import { mergeDifference } from '../../../git/checkout/merging';
import { mergeIntoFiles } from '../../../git/checkout/working-change';
import { commitTree } from '../../../git/objects';
import { landings, type RunState } from '../../model/state';
import type { Run } from '../../store/run';
import { readTakenFixes } from '../../store/taken-fixes';

/** Adds the changes of these jobs to a commit, in their order, and stops at a conflict. */
export async function withJobs({ repo }: Run, state: RunState, onto: string, jobs: readonly string[]) {
  let commit = onto;
  for (const landed of landings(state).filter((it) => jobs.includes(it.job))) {
    const { tree, conflicts } = await mergeDifference(repo, commit, landed.parent, landed.commit);
    if (conflicts) return { commit, conflicts };
    commit = await commitTree(repo, tree, [commit], `With ${landed.job}`);
  }
  return { commit, conflicts: undefined };
}

/** The fix jobs that were taken one by one, and that the user has not undone. Later edits to a fix's lines keep it. */
export async function takenJobs(run: Run, state: RunState): Promise<string[]> {
  const taken: string[] = [];
  for (const jobs of readTakenFixes(run)) {
    const from = state.jobs.get(jobs[0] ?? '')?.landed?.parent;
    if (from === undefined) continue;
    const { commit } = await withJobs(run, state, from, jobs);
    const { conflicts, tree, onDisk } = await mergeIntoFiles(run.repo, from, commit);
    if (conflicts ?? tree === onDisk) taken.push(...jobs);
  }
  return taken;
}

/** Two commits that differ by what the run has after `from`, less the fixes that were taken. */
export async function untakenRange(run: Run, state: RunState & { tip: string }, from: string) {
  const later = landings(state, from).map((it) => it.job);
  const taken = (await takenJobs(run, state)).filter((job) => later.includes(job));
  const { commit } = await withJobs(run, state, from, taken);
  if (commit === from) return [from, state.tip] as const;
  return [commit, await commitTree(run.repo, state.tip, [commit], 'The rest of the run')] as const;
}
