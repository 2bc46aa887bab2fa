import { readLog, replayTrees } from '../../../git/branch-merge';
import { commitTree } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import { treeOf } from '../../../git/trees';
import { landings, type DispatchedState } from '../../model/state';
import { jobsAfter } from '../../model/syncs';
import { styledMessage } from '../commit-message';

/** The run's jobs after `since`, on top of the commit `onto`. `target` is what they must come to. */
export interface Replay {
  since: string;
  onto: string;
  target: string;
}

/** A tree for each job that still changes something there. The last is `target`'s. */
export async function replayJobs(repo: Repository, state: DispatchedState, { since, onto, target }: Replay) {
  const jobs = jobsAfter(state, since);
  const [start, end] = await Promise.all([treeOf(repo, onto), treeOf(repo, target)]);
  const trees = await replayTrees(repo, onto, jobs, target);
  const originals = await readLog(
    repo,
    jobs.map((it) => it.commit),
    ['--no-walk=unsorted'],
  );
  const steps = jobs.map(({ job, files }, at) => {
    const { message = job, time } = originals[at] ?? {};
    return { job, files, message, time, tree: trees[at] ?? end };
  });
  if ((trees.at(-1) ?? start) !== end) {
    // A conflict's resolution may reach beyond the files that conflict here.
    const message = await styledMessage(repo, state, `Update the work for ${state.branch ?? 'the branch'}`);
    steps.push({ job: landings(state).at(-1)?.job ?? '', files: [], message, time: undefined, tree: end });
  }
  return steps.filter(({ tree }, at) => tree !== (steps[at - 1]?.tree ?? start));
}

/** The same as commits, in one line from `onto`. Each keeps its job's message and time. */
export async function rebaseJobs(repo: Repository, state: DispatchedState, replay: Replay) {
  const rebased: ReturnType<typeof landings> = [];
  for (const { job, files, tree, message, time } of await replayJobs(repo, state, replay)) {
    const parent = rebased.at(-1)?.commit ?? replay.onto;
    rebased.push({
      job,
      files,
      parent,
      commit: await commitTree(repo, tree, [parent], message, state.author, time),
    });
  }
  return rebased;
}

/** The jobs after `since`, as commits that each have all that the run's base has. */
export async function jobsOnBase(repo: Repository, state: DispatchedState, since = state.base) {
  const synced = state.syncs.at(-1)?.commit;
  if (!synced || since !== state.base) return landings(state, since);
  // In two steps, or a file that had a conflict would bring later jobs' changes into the first commit that has it.
  const earlier = await rebaseJobs(repo, { ...state, tip: synced }, { since, onto: since, target: synced });
  const onto = earlier.at(-1)?.commit ?? since;
  return [...earlier, ...(await rebaseJobs(repo, state, { since: synced, onto, target: state.tip }))];
}
