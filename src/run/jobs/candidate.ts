import type { Change } from '../../gates/gate';
import { changedFiles, readBlobs, revertPaths, type ChangedFile } from '../../git/objects';
import { differsOnlyInTicks } from '../../plan/ticks';
import type { JobState } from '../model/job-state';
import type { RunContext } from './context';

/** A job's work as it would land: its snapshot without the paths that the user dropped, or ticks in the plan. */
export async function candidateOf({ run, state }: RunContext, job: JobState): Promise<Change | undefined> {
  if (!job.work) return undefined;
  const place = run.repo;
  const { base, commit } = job.work;
  const all = await changedFiles(place, base, commit);
  const plan = all.find((file) => file.path === state.manifest.plan_path);
  const unwanted = new Set(job.dropped);
  if (plan && (await isOnlyTicked(run.repo, plan))) unwanted.add(plan.path);
  if (unwanted.size === 0) return { place, base, tree: commit, files: all };

  const tree = await revertPaths(place, base, commit, [...unwanted]);
  // Putting a file back can displace a folder of the same name, so git is asked again.
  const files = await changedFiles(place, base, tree);
  return files.length > 0 ? { place, base, tree, files } : undefined;
}

async function isOnlyTicked(place: Change['place'], { before, after }: ChangedFile): Promise<boolean> {
  if (!before || before.mode !== after?.mode) return false;
  const [old, now] = await readBlobs(place, [before.oid, after.oid]);
  return !!old && !!now && differsOnlyInTicks(old.toString(), now.toString());
}
