import type { Change, GateProblem, GateResult } from '../../../gates/gate';
import { checkSyntax } from '../../../gates/syntax';
import { markersLeft, mergeBranches, withSide, type Conflict } from '../../../git/branch-merge';
import { MOVED_ASIDE, changedFiles, commitTree, isRegularFile, listEntries } from '../../../git/objects';
import { setRef } from '../../../git/refs';
import type { Repository } from '../../../git/repository';
import type { Job } from '../../../plan/manifest';
import { needsAgent } from '../../model/job-state';
import { jobState } from '../../model/state';
import { isSync, type OpenMerge, type SyncJob, type Update } from '../../model/syncs';
import { candidateOf, carriedOnto } from '../candidate';
import type { RunContext } from '../context';
import { rebaseJobs } from './replay';
import { resolverFor } from './resolver';
import { hasMessage } from '../../model/remarks';

/* The merge of the user's branch with the run, from git's attempt to the commit that lands. */

/** Merges the update into `tip`. Two sound edits that merge into a broken file count as a conflict. */
export async function mergeUpdate(repo: Repository, tip: string, { base, since, rebased }: Update) {
  const { tree, conflicts } = await mergeBranches(repo, tip, base, rebased ? since : undefined);
  const ours = new Map((await changedFiles(repo, tip, tree)).map((it) => [it.path, it.before]));
  const mixed = (await changedFiles(repo, base, tree)).filter(
    ({ path }) => ours.has(path) && !conflicts.some((it) => it.path === path),
  );
  const { problems } = await checkSyntax({ place: repo, base, tree, files: mixed });
  for (const { path, before } of mixed.filter((file) => problems.some((it) => it.path === file.path)))
    conflicts.push({
      path,
      rawPath: Buffer.from(path).toString('latin1'),
      ours: ours.get(path),
      theirs: before,
    });
  return { tree, conflicts };
}

type Merged = Awaited<ReturnType<typeof mergeUpdate>>;

/** The conflicts of which `tree` has just one side. */
async function takenFrom(repo: Repository, tree: string, conflicts: Conflict[], side: 'ours' | 'theirs') {
  const changes = await changedFiles(repo, tree, await withSide(repo, tree, conflicts, side));
  return conflicts.filter(({ path }) => !changes.some((it) => it.path === path));
}

/** Keeps a commit that the journal names from `git gc`. */
export async function keep({ run }: Pick<RunContext, 'run'>, commit: string): Promise<string> {
  await setRef(run.repo, run.ref(`syncs/${commit}`), commit);
  return commit;
}

/** Journals a merge as the job `id`'s to finish. `work` is how far that has come, if it has begun. */
export async function handToJob(
  context: RunContext,
  id: string,
  { update, parent, merged }: { update: Update; parent: string; merged: Merged },
  work?: { tree: string; paths: string[]; problems: GateProblem[] },
): Promise<void> {
  const { run, state, append, signal } = context;
  const { repo } = run;
  const { conflicts } = merged;
  const theirs = await withSide(repo, merged.tree, conflicts, 'theirs');
  const commit = await commitTree(repo, theirs, [parent, update.base], `Merge ${update.branch}`);
  // Where git can mark nothing it keeps the run's side, and an agent that did nothing would undo the user's commit.
  const unmarked = await takenFrom(repo, merged.tree, conflicts, 'ours');
  const child = async (tree: string) => keep(context, await commitTree(repo, tree, [commit], 'Conflicts'));
  const tree = await child(await withSide(repo, merged.tree, unmarked, 'theirs'));
  const paths = [...new Set([...conflicts.map((it) => it.path), ...(work?.paths ?? [])])];
  const merge: OpenMerge = { ...update, parent, commit, tree, paths };
  const resolver = await resolverFor(repo, state, id, merge, conflicts);
  const start = work ? await child(work.tree) : tree;
  signal.throwIfAborted();
  append({ type: 'sync-conflicted', resolver, commit: start, problems: work?.problems ?? [] });
}

/** Before each of its steps, a sync's job gets the merge for the run branch as it is now, and keeps its work. */
export async function renewMerge(context: RunContext, job: SyncJob): Promise<void> {
  const { run, state } = context;
  const { repo } = run;
  const [{ syncs }, progress, parent] = [job, jobState(state, job.id), state.tip];
  const startsOver = progress.attempts.length === 0 || (!progress.work && needsAgent(job, progress));
  if (syncs.parent === parent && (progress.work || !startsOver)) return;
  const merge = { update: syncs, parent, merged: await mergeUpdate(repo, parent, syncs) };
  if (startsOver && !(progress.worktree && progress.work)) return handToJob(context, job.id, merge);
  const resolved = (await candidateOf(context, job.id))?.tree ?? syncs.commit;
  const { tree, conflicts = [] } = await carriedOnto(parent, {
    place: repo,
    base: syncs.parent,
    tree: resolved,
  });
  const problems = conflicts.map((path) => ({ path, message: 'conflicts with a job that has landed since' }));
  return handToJob(context, job.id, merge, { tree, paths: [...syncs.paths, ...conflicts], problems });
}

/** The conflicts gate. The syntax gate lets markers pass in a string, an example or a file that it cannot read. */
export async function checkResolved(
  { run }: RunContext,
  job: Job,
  { files }: Change,
): Promise<GateResult | undefined> {
  if (!isSync(job)) return undefined;
  const { repo } = run;
  const { parent, commit, paths } = job.syncs;
  const ours = new Map((await listEntries(repo, parent)).map((it) => [it.path, it]));
  const problems: GateProblem[] = [];
  for (const { path, before, after } of files.filter((it) => paths.includes(it.path))) {
    const sides = { ours: ours.get(path), theirs: before };
    const [line] = isRegularFile(after) ? await markersLeft(repo, after.oid, sides) : [];
    if (line) problems.push({ path, line, message: 'A conflict marker is left. Resolve the conflict.' });
  }
  const present = new Set((await listEntries(repo, commit)).map((it) => it.path));
  for (const { path, after } of files) present[after ? 'add' : 'delete'](path);
  for (const path of paths.filter((it) => MOVED_ASIDE.test(it) && present.has(it)))
    problems.push({
      path,
      message: 'Git moved this file out of the way of a folder. Move it, or delete it.',
    });
  return { problems, unchecked: [] };
}

/**
 * The run branch's next commit, which has `tree`. It is a merge, unless that would bring back commits which the user
 * has rewritten or squashed. Then the jobs' commits are made anew on top of their branch.
 */
export async function commitUpdate(context: RunContext, update: Update, tree: string): Promise<string> {
  const { run, state } = context;
  const { branch, base, since, rebased } = update;
  await keep(context, state.tip);
  if (since === state.tip) return base;
  const message = `Merge branch '${branch}' into ${run.branch}`;
  // With the user's commit as first parent, a fast-forward keeps their branch's line in `git log --first-parent`.
  const commit = rebased
    ? (await rebaseJobs(run.repo, state, { since, onto: base, target: tree })).at(-1)?.commit
    : await commitTree(run.repo, tree, [base, state.tip], message, state.author);
  return keep(context, commit ?? base);
}

/** Lands a resolution that has passed the gates. It does nothing if another job has landed since they began. */
export async function landResolution(context: RunContext, job: SyncJob, change: Change): Promise<undefined> {
  const { run, state, append, signal } = context;
  const { repo } = run;
  const { syncs } = job;
  if (syncs.parent !== state.tip) return;
  const tree = change.files.length > 0 ? change.tree : syncs.commit;
  const merged = await mergeUpdate(repo, state.tip, syncs);
  const ours = await takenFrom(repo, tree, merged.conflicts, 'ours');
  const theirs = await takenFrom(repo, tree, merged.conflicts, 'theirs');
  // Reviewers read the change from the marked conflicts or, where one side was taken whole, from the other.
  const shown = await withSide(repo, await withSide(repo, syncs.tree, ours, 'theirs'), theirs, 'ours');
  const parent = await keep(context, await commitTree(repo, shown, [syncs.commit], 'Conflicts'));
  const commit = await commitUpdate(context, syncs, tree);
  const files = (await changedFiles(repo, parent, commit)).map((it) => it.path);
  await setRef(repo, run.ref('tip'), commit);
  signal.throwIfAborted();
  if (hasMessage(jobState(state, job.id))) return;
  const named = (conflicts: Conflict[]) => ({ paths: conflicts.map((it) => it.path) });
  append({ type: 'sync-resolved', job: job.id, ours: named(ours), theirs: named(theirs) });
  append({ type: 'job-landed', job: job.id, commit, parent, files });
}
