import { SetupError } from '../../base/errors';
import { mergeBranches } from '../../git/branch-merge';
import { currentBranch } from '../../git/checkout/checkout';
import { mergeBase } from '../../git/checkout/working-change';
import { gitLine } from '../../git/plumbing';
import { isAncestor, resolveCommit } from '../../git/repository';
import { keep } from '../jobs/sync/merge';
import { isDispatched, jobState, openJobs, type DispatchedState, type RunState } from '../model/state';
import { openSyncJob, whyNoSync } from '../model/syncs';
import { homeBranch, updateFrom } from '../store/applied';
import { refuseInsideJob, requireState, submit } from '../store/requests';
import type { Run } from '../store/run';
import type { Drift } from '../view/drift';
import { isFinished } from '../view/status';

const branchTip = ({ repo }: Run, branch: string) => resolveCommit(repo, `refs/heads/${branch}`);

/** Undefined when a sync would bring nothing, or is under way. It changes nothing, and never fails. */
export async function driftOf(run: Run, state: RunState): Promise<Drift | undefined> {
  if (!isDispatched(state) || whyNoSync(state) || isFinished(state)) return undefined;
  return findDrift(run, state).catch(() => undefined);
}

async function findDrift(run: Run, state: DispatchedState): Promise<Drift | undefined> {
  const { repo } = run;
  const branch = await homeBranch(run, state);
  const commit = branch && (await branchTip(run, branch));
  if (!branch || !commit || commit === (state.syncWish?.commit ?? openSyncJob(state)?.syncs.base))
    return undefined;
  const update = await updateFrom(run, state, branch, commit);
  if (!update) return undefined;
  const [merge, commits, descends] = await Promise.all([
    mergeBranches(repo, state.tip, commit, update.rebased ? update.since : undefined),
    gitLine(repo, ['rev-list', '--count', commit, `^${state.tip}`, '--']),
    isAncestor(repo, state.base, commit),
  ]);
  const conflicts = merge.conflicts.map((it) => it.path);
  return { branch, commit, commits: Number(commits), rewritten: !descends, conflicts };
}

export interface SyncOutcome {
  branch: string;
  /** Whether a runner should be started. */
  goesOn: boolean;
  /** What became of the request, for the user. */
  news: string;
}

/** Asks the run's runner, present or next, to bring in a branch: by default the one that the run is for. */
export async function requestSync(run: Run, from?: string): Promise<SyncOutcome> {
  refuseInsideJob('sync');
  const state = requireState(run);
  const refusal = whyNoSync(state);
  if (refusal) throw new SetupError(`Run ${run.id} cannot be updated: ${refusal}`);
  const home = await homeBranch(run, state);
  const named = from ?? home ?? 'HEAD';
  const branch = named === 'HEAD' ? await currentBranch(run.repo) : named;
  const commit = await requireBranch(run, state, branch);
  const outcome = (goesOn: boolean, news: string) => ({ branch, goesOn, news });
  const update = await updateFrom(run, state, branch, commit);
  const open = openSyncJob(state);
  if (!update && !open && !state.syncWish) {
    const moves = branch !== home && commit === state.base;
    if (moves) await submit(run, { choice: 'sync', branch, commit });
    return outcome(
      false,
      `The run already has all of ${branch}${moves ? ', and is now for that branch' : ''}.`,
    );
  }
  if (update?.since === state.tip && state.tip !== state.base && openJobs(state).length === 0)
    return outcome(false, `The run is already in ${branch}.`);

  await keep({ run }, commit);
  const after = await submit(run, { choice: 'sync', branch, commit });
  if (after.cancelled || after.paused) {
    const halted = after.cancelled ? 'cancelled' : 'paused';
    return outcome(false, `The run is ${halted}. It is updated from ${branch} when you dispatch it again.`);
  }
  if (!open || openSyncJob(after)?.id !== open.id) return outcome(true, `Updating the run from ${branch}.`);
  const { status, takenOver } = jobState(after, open.id);
  const holder = `Job ${open.id} (${takenOver ? 'taken over by you' : status}) has the conflicts with ${open.syncs.branch}.`;
  return outcome(true, after.syncWish ? `${holder} The newer commits follow once it has landed.` : holder);
}

async function requireBranch(run: Run, state: DispatchedState, branch: string): Promise<string> {
  const advice = `Name the branch to update from: shardyard sync ${run.id} --from BRANCH`;
  // What a sync brings in passes no gate.
  if (branch.startsWith('shardyard/'))
    throw new SetupError(`${branch} is a run's branch, not yours. ${advice}`);
  const commit = /[~^:]|@\{/.test(branch) ? undefined : await branchTip(run, branch);
  if (!commit)
    throw new SetupError(
      `${branch === 'HEAD' ? 'You are on no branch' : `There is no local branch ${branch}`}. ${advice}`,
    );
  if (branch !== state.branch && !(await mergeBase(run.repo, commit, state.tip)))
    throw new SetupError(`The run and ${branch} have no commit in common. ${advice}`);
  return commit;
}
