import type { Job } from '../../plan/manifest';
import { isSettled } from './job-state';
import type { AddedJob } from './spec';
import { branchHistory, firstBase, jobState, landings, type RunState, type Sync } from './state';

/* Updates from the user's branch. Each moves the run's base, so `base..tip` is always the run's own work. */

/** What a sync brings in, before it has a commit of its own. */
export type Update = Pick<Sync, 'branch' | 'base' | 'since' | 'rebased'>;

/** A merge that git could not finish. */
export interface OpenMerge extends Update {
  /** The run branch that it was made for. */
  parent: string;
  /** The merge with the user's side of each conflict, so that none of their lines counts as the job's work. */
  commit: string;
  /** A child of `commit`, with the conflicts marked. */
  tree: string;
  paths: string[];
}

/** The job that resolves a sync's conflicts. It lands as the sync's commit. */
export type SyncJob = AddedJob & { syncs: OpenMerge };

export const isSync = (job: Job): job is SyncJob => 'syncs' in job;

export const syncJobOf = ({ manifest }: RunState, id: string): SyncJob | undefined =>
  manifest.jobs.find((job): job is SyncJob => job.id === id && isSync(job));

/** There is never more than one. */
export const openSyncJob = (state: RunState): SyncJob | undefined =>
  state.manifest.jobs.filter(isSync).find((job) => !isSettled(jobState(state, job.id)));

/** Why this kind of run cannot be updated, if it cannot. */
export function whyNoSync({ spec, manifest, base, tip }: RunState): string | undefined {
  if (spec?.change?.uncommitted) return 'it is about uncommitted changes. Review them again instead.';
  if (spec?.change && tip === base) return 'it is a review with no fixes. Review the branch again instead.';
  return manifest.fast_path && 'a fast path is bound to the commit that it began on. Dispatch it anew.';
}

export function recordSync(
  state: RunState,
  { branch, base, since, rebased }: Update,
  commit: string,
  job?: string,
): void {
  const [parent = '', previousBase = ''] = [state.tip, state.base];
  state.syncs.push({ branch, base, since, rebased, parent, previousBase, commit, job });
  Object.assign(state, { base, branch, tip: commit });
}

/** The commits at which the user's branch may have got the run's work, oldest first. A sync stands for all before it. */
export function stepsFromBase(state: RunState): { commit: string; files: string[] }[] {
  const last = state.syncs.at(-1);
  const later = landings(state, last?.commit);
  if (!last || last.commit === state.base) return later;
  const earlier = landings(state).slice(0, later.length > 0 ? -later.length : undefined);
  return [{ commit: last.commit, files: [...new Set(earlier.flatMap((it) => it.files))] }, ...later];
}

/** The jobs whose work a branch lacks that has the run as far as `since`. What resolved a conflict is not among them. */
export function jobsAfter(state: RunState, since: string) {
  const ownSince = [...state.syncs.map((it) => it.since), since].map((it) => landings(state, it));
  const resolvers = new Set(state.syncs.map((it) => it.job));
  return ownSince.reduce((a, b) => (b.length < a.length ? b : a)).filter((it) => !resolvers.has(it.job));
}

/** Whether the run branch has got commits of the user's since it was at `commit`. */
export const wasSyncedSince = (state: RunState, commit: string): boolean =>
  branchHistory(state, commit).some((it) => state.syncs.some((sync) => sync.commit === it.commit));

/** The stretches of the run's history that hold only jobs' commits. */
export function stretches(state: RunState): [from: string, to: string][] {
  const { syncs, tip = '' } = state;
  const starts = [firstBase(state) ?? '', ...syncs.map((it) => it.commit)];
  return starts.map((from, at) => [from, syncs[at]?.parent ?? tip]);
}
