import { SetupError } from '../../../base/errors';
import type { GateProblem } from '../../../gates/gate';
import { describeClash } from '../../../plan/partition';
import { ScopeIndex } from '../../../plan/scope-index';
import type { RunEvent } from '../events';
import { openChildren } from '../family';
import { BY_HAND, type JobState } from '../job-state';
import { sendBack } from '../next-try';
import { addJobs, jobState, openJobs, type RunState } from '../state';
import { openSyncJob, recordSync, syncJobOf, whyNoSync, type SyncJob, type Update } from '../syncs';
import { blockers, type Stage } from './stage';

/* The stage that brings the user's branch into the run. */

export interface SyncWish {
  branch: string;
  commit: string;
}

declare module '../events' {
  interface StageEvents {
    'sync-requested': SyncWish & { request: string };
    'sync-started': SyncWish;
    /** A sync with no conflict. One with conflicts lands as its job. */
    synced: Update & { commit: string };
    /** Adds the job, or moves it onto what has landed since. `commit` is its work from here on. */
    'sync-conflicted': { resolver: SyncJob; commit: string; problems: GateProblem[] };
    /** The conflicted files that the job took whole from one side. */
    'sync-resolved': { job: string; ours: { paths: string[] }; theirs: { paths: string[] } };
    'sync-finished': { commit: string; error?: string };
  }
}

declare module '../state' {
  interface RunState {
    /** The sync that the user has asked for. It waits while an earlier one's conflicts are open. */
    syncWish?: SyncWish;
    /** The branch that the run was last moved to with nothing to bring in. */
    movedTo?: string;
    /** By job. */
    sidesTaken?: Record<string, { ours: string[]; theirs: string[] }>;
  }
}

/** A new sync takes the place of a job that has stopped, or that nobody has begun. */
const isReplaceable = ({ status, attempts, takenOver }: JobState) =>
  !takenOver && status !== 'running' && (status !== 'pending' || attempts.length === 0);

export function syncRequest(state: RunState, request: string, { branch, commit }: SyncWish): RunEvent {
  const refusal = whyNoSync(state);
  if (refusal) throw new SetupError(`Run ${state.id} cannot be updated: ${refusal}`);
  return { type: 'sync-requested', request, branch, commit };
}

/** A job that may write a conflicted file goes first if it is at work, and otherwise starts from the resolution. */
function keepApart(state: RunState, resolver: SyncJob): void {
  const others = openJobs(state).filter((it) => it.id !== resolver.id && !jobState(state, it.id).parent);
  const scopes = new ScopeIndex();
  for (const job of [resolver, ...others]) scopes.add(job, 1n);
  const own = jobState(state, resolver.id);
  for (const { id } of others.filter((it) => describeClash(scopes, it, resolver))) {
    const other = jobState(state, id);
    const isAtWork = other.status === 'running' || openChildren(state, id).length > 0;
    if (isAtWork) own.after.set(id, 'it may change the conflicted files');
    else other.after.set(resolver.id, 'it resolves conflicts in the same files');
    own.conflicts.add(id);
    other.conflicts.add(resolver.id);
  }
}

export const awaitsSync = (state: RunState): boolean => !!state.syncWish && !openSyncJob(state);

export const sync: Stage = {
  // It takes a moment, and whatever starts next should have the user's commits.
  holdsRun: awaitsSync,
  due: awaitsSync,
  start: ({ syncWish }) => ({ type: 'sync-started', branch: '', commit: '', ...syncWish }),
  on: {
    'sync-requested': (state, { branch, commit }) => {
      const open = openSyncJob(state);
      if (commit === state.base && !open && !state.syncWish) {
        state.branch = state.movedTo = branch;
        return;
      }
      const progress = open && jobState(state, open.id);
      state.syncWish = open?.syncs.base === commit ? undefined : { branch, commit };
      if (state.syncWish && progress && isReplaceable(progress))
        Object.assign(progress, {
          status: 'skipped',
          violations: [],
          failure: undefined,
          escalation: undefined,
        });
    },
    'sync-started': null,
    synced: (state, entry) => recordSync(state, entry, entry.commit),
    'sync-conflicted': (state, { resolver, commit, problems }) => {
      const known = syncJobOf(state, resolver.id);
      // In place, since the job's worker holds it.
      if (known) Object.assign(known, resolver);
      else {
        addJobs(state, [{ ...resolver }]);
        keepApart(state, resolver);
        if (state.syncWish?.commit === resolver.syncs.base) state.syncWish = undefined;
      }
      const progress = jobState(state, resolver.id);
      Object.assign(progress, { work: { base: resolver.syncs.commit, commit }, dropped: [] });
      // The user's own work goes back to the user, which the gates see to.
      if (problems.length > 0 && progress.attempts.at(-1)?.backend !== BY_HAND)
        sendBack(progress, { gate: 'conflicts', problems });
    },
    'sync-resolved': (state, { job, ours, theirs }) =>
      (state.sidesTaken = { ...state.sidesTaken, [job]: { ours: ours.paths, theirs: theirs.paths } }),
    'sync-finished': (state, { commit, error }) => {
      if (state.syncWish?.commit === commit) state.syncWish = undefined;
      if (error !== undefined) state.notices.push(error);
    },
  },
  blocks: (state) => blockers('not-run', awaitsSync(state) ? ['sync'] : []),
};
