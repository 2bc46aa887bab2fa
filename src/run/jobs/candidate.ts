import type { Change, GateProblem, GateResult } from '../../gates/gate';
import { MOVED_ASIDE, readBlobs, type ChangedFile, type Merge } from '../../git/objects';
import { differsOnlyInTicks } from '../../plan/markdown/ticks';
import type { GateName } from '../model/events';
import { droppedBy, revertedBy, type DropJob } from '../model/spec';
import { jobState, landings } from '../model/state';
import { GIT, type RunContext } from './context';
import { syncJobOf } from '../model/syncs';

/** One version of a job's work, on one base. Gating and landing it are separate steps, and another base makes another. */
export interface Candidate extends Change {
  id: string;
  /** Of the gates that it has met so far. */
  results: Partial<Record<GateName, GateResult | 'does not apply'>>;
}

export const candidate = (job: string, change: Change): Candidate => ({
  ...change,
  id: `${job}:${change.base}..${change.tree}`,
  results: {},
});

/** Stands for the work of a job that changed nothing. */
export function emptyCandidate({ run, state }: RunContext, job: string): Candidate {
  const base = syncJobOf(state, job)?.syncs.commit ?? state.tip;
  return candidate(job, { place: run.repo, base, tree: base, files: [] });
}

/** A job's latest work as it would land: its snapshot without the paths that the user dropped, or ticks in the plan. */
export async function candidateOf(
  { run, state, git }: RunContext,
  job: string,
): Promise<Candidate | undefined> {
  const { work, dropped } = jobState(state, job);
  if (!work) return undefined;
  const place = run.repo;
  const { base, commit } = work;
  const all = await git.changedFiles(place, base, commit);
  const plan = all.find((file) => file.path === state.manifest.plan_path);
  const unwanted = new Set(dropped);
  if (plan && (await isOnlyTicked(place, plan))) unwanted.add(plan.path);
  if (unwanted.size === 0) return candidate(job, { place, base, tree: commit, files: all });

  const tree = await git.revertPaths(place, base, commit, [...unwanted]);
  // Putting a file back can displace a folder of the same name, so git is asked again.
  const files = await git.changedFiles(place, base, tree);
  return files.length > 0 ? candidate(job, { place, base, tree, files }) : undefined;
}

/** Saved work, merged onto a later commit. With conflicts, the tree has their markers. */
export async function carriedOnto(
  tip: string,
  { place, base, tree }: Omit<Change, 'files'>,
  git = GIT,
): Promise<Merge> {
  if (base === tip) return { tree };
  // Both sides are put on `base`, which is no ancestor of `tip` if it held other jobs' waiting work.
  const onBase = (files: string) => git.commitTree(place, `${files}^{tree}`, [base], 'Saved work');
  return git.mergeCommits(place, await onBase(tip), await onBase(tree));
}

/** Puts work that was done ahead of the job's needs on top of theirs. Where the two conflict, theirs stands. */
export async function moveOntoNeeds(context: RunContext, job: string): Promise<void> {
  const { run, state, git, append, signal } = context;
  const base = state.tip;
  const work = await candidateOf(context, job);
  if (!work) {
    append({ type: 'work-moved', job, base, problems: [] });
    return;
  }
  const { tree, conflicts } = await carriedOnto(base, work, git);
  const kept = conflicts ? await git.revertPaths(run.repo, base, tree, conflicts) : tree;
  const commit = await git.commitTree(run.repo, `${kept}^{tree}`, [base], 'Saved work');
  await git.setRef(run.repo, run.attemptRef(job, `moved-${jobState(state, job).attempts.length}`), commit);
  signal.throwIfAborted();
  append({ type: 'work-moved', job, base, commit, problems: conflictProblems(conflicts ?? []) });
}

export const conflictProblems = (paths: string[]) =>
  paths.map((path) => ({
    path: path.replace(MOVED_ASIDE, ''),
    message: 'conflicts with a job that landed first',
  }));

async function isOnlyTicked(place: Change['place'], { before, after }: ChangedFile): Promise<boolean> {
  if (!before || before.mode !== after?.mode) return false;
  const [old, now] = await readBlobs(place, [before.oid, after.oid]);
  return !!old && !!now && differsOnlyInTicks(old.toString(), now.toString());
}

/** `base` without what the job drops, as far as git can take that out. A file that it cannot is left as it is. */
export async function withoutDropped({ run, state, git }: RunContext, job: DropJob, base: string) {
  const place = run.repo;
  const problems: GateProblem[] = [];
  let head = base;
  for (const id of (job.drops.jobs ?? [job.drops.job]).toReversed()) {
    const { landed } = jobState(state, id);
    if (!landed) continue;
    const { parent, commit } = landed;
    const reverted = job.drops.jobs ? parent : await git.revertPaths(place, parent, commit, droppedBy(job));
    const { tree, conflicts = [] } = await carriedOnto(head, { place, base: commit, tree: reverted }, git);
    head = conflicts.length > 0 ? await git.revertPaths(place, head, tree, conflicts) : tree;
    const later = landings(state, commit).filter((it) => !revertedBy(job).includes(it.job));
    for (const path of conflicts.filter((file) => !problems.some((it) => it.path === file))) {
      const who = later.find((it) => it.files.includes(path))?.job ?? 'a later change';
      problems.push({
        path,
        message: `${who} has ${job.drops.jobs ? 'changed it since' : 'built on the dropped change'}`,
      });
    }
  }
  return { change: { place, base, tree: head, files: await git.changedFiles(place, base, head) }, problems };
}

/** The run branch without the dropped changes, or why git cannot take them out. */
export async function dropCandidate(
  context: RunContext,
  job: DropJob,
): Promise<Candidate | { problems: GateProblem[] }> {
  const { change, problems } = await withoutDropped(context, job, context.state.tip);
  return problems.length > 0 ? { problems } : candidate(job.id, change);
}
