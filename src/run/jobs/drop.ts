import type { GateProblem } from '../../gates/gate';
import { droppedBy, type DropJob } from '../model/spec';
import { jobState, landings } from '../model/state';
import { candidate, carriedOnto, type Candidate } from './candidate';
import type { RunContext } from './context';

/** The run branch without the dropped changes, or why git cannot take them out. */
export async function dropCandidate(
  { run, state, git }: RunContext,
  job: DropJob,
): Promise<Candidate | { problems: GateProblem[] }> {
  const { landed } = jobState(state, job.drops.job);
  if (!landed) throw new Error(`Job ${job.drops.job} has not landed.`);
  const [place, base] = [run.repo, state.tip];
  const reverted = await git.revertPaths(place, landed.parent, landed.commit, droppedBy(job));
  const { tree, conflicts } = await carriedOnto(base, { place, base: landed.commit, tree: reverted }, git);
  if (!conflicts)
    return candidate(job.id, { place, base, tree, files: await git.changedFiles(place, base, tree) });
  const later = landings(state, landed.commit);
  return {
    problems: conflicts.map((path) => ({
      path,
      message: `${later.find((it) => it.files.includes(path))?.job ?? 'a later job'} has built on the dropped change`,
    })),
  };
}
