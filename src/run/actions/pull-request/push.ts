import { Refusal, SetupError } from '../../../base/errors';
import { clip, count, listSome, oneLine } from '../../../base/text';
import { changedFiles, commitTree, mergeCommits } from '../../../git/objects';
import { fetchBranch, messagesOf, remoteBranches, type Remote } from '../../../git/remote';
import { isAncestor, resolveCommit } from '../../../git/repository';
import { mergeBase } from '../../../git/checkout/working-change';
import { branchHistory, landings, type DispatchedState } from '../../model/state';
import type { Run } from '../../store/run';
import { excusedSecrets } from '../../jobs/secrecy';

export interface PushPlan {
  base: string;
  /** Where the pull request's diff starts. */
  fork: string;
  /** The remote has the run's tip already. */
  isPushed: boolean;
  /** Names the commits that would come along with the run's. */
  warning?: string;
}

/**
 * Looks at the remote, and changes nothing there. The base is the first of `bases` that it has.
 * `merged` are the heads of the run's pull requests that were merged.
 */
export async function planPush(
  run: Run,
  state: DispatchedState,
  remote: Remote,
  bases: string[],
  merged: string[] = [],
): Promise<PushPlan> {
  const { repo } = run;
  const there = await remoteBranches(repo, remote, [...bases, run.branch]);
  const base = bases.find((it) => it !== run.branch && there.has(it)) ?? '';
  const [baseTip, pushed] = [there.get(base), there.get(run.branch)];
  if (!baseTip)
    throw new SetupError(
      `${remote.name} has no branch ${bases.join(' or ')} to merge into. Push it, or name another base.`,
    );
  if (!(await resolveCommit(repo, baseTip))) await fetchBranch(repo, remote, base);
  const fork = await mergeBase(repo, baseTip, state.tip);
  const target = `${remote.name}/${base}`;
  if (!fork) throw new SetupError(`The run and ${target} have no commit in common. Name another base.`);
  if (fork === state.tip) throw new Refusal(`The run is already in ${target}, so it needs no pull request.`);
  const history = branchHistory(state).map((it) => it.commit);
  if (pushed && !((await resolveCommit(repo, pushed)) && (await isAncestor(repo, pushed, state.tip))))
    throw new Refusal(
      history.includes(pushed)
        ? `A sync has rebased the run since it was pushed, and Shardyard never forces a push. Nothing was pushed. ` +
            `Run "git push --force-with-lease=${run.branch}:${pushed.slice(0, 12)} ${remote.name} ${run.branch}" and try again.`
        : `${run.branch} on ${remote.name} has commits that are not the run's, and Shardyard never forces a push. ` +
            'Nothing was pushed. Merge the two yourself, or delete that branch there.',
    );
  const squashed = history.findLast((it) => merged.includes(it));
  const kept = squashed ? await keptByMerging(run, baseTip, squashed, state.tip) : [];
  if (kept.length > 0)
    throw new Refusal(
      `${target} has the run's earlier work as other commits, so a new pull request would not take back what the run ` +
        `has since undone in ${listSome(kept)}. Nothing was pushed. Run "shardyard apply ${run.id}" on a new branch ` +
        `from ${target}, and open a pull request from that.`,
    );
  refuseSecrets(run, state, remote, pushed);
  const known = pushed ? [baseTip, pushed] : [baseTip];
  const others = (await messagesOf(repo, state.base, known)).map(
    ({ id, message }) => `${id} ${clip(oneLine(message.split('\n')[0] ?? ''), 60)}`,
  );
  const warning = `The pull request would also hold ${count(others.length, 'commit')} that the run did not make and ${target} lacks: ${listSome(others, 5)}.`;
  return { base, fork, isPushed: pushed === state.tip, ...(others.length > 0 && { warning }) };
}

/** The files in which a merge of `tip` loses a change made since `squashed`, by starting from the run's base again. */
async function keptByMerging(
  { repo }: Run,
  baseTip: string,
  squashed: string,
  tip: string,
): Promise<string[]> {
  const plain = await mergeCommits(repo, baseTip, tip);
  const meant = await mergeCommits(repo, await commitTree(repo, baseTip, [squashed], 'Merge base'), tip);
  const since = new Set((await changedFiles(repo, squashed, tip)).map((it) => it.path));
  const conflicts = [plain, meant].flatMap((it) => it.conflicts ?? []);
  return (await changedFiles(repo, plain.tree, meant.tree))
    .map((it) => it.path)
    .filter((file) => since.has(file) && !conflicts.includes(file));
}

/** An approval lets a secret land here. A push cannot be taken back, so the user must make it. */
function refuseSecrets(run: Run, state: DispatchedState, remote: Remote, pushed: string | undefined) {
  const sent = new Set(landings(state, pushed).flatMap((it) => it.files));
  const files = [...new Set(excusedSecrets(state))].filter((it) => sent.has(it));
  if (files.length > 0)
    throw new Refusal(
      `You approved a secret in ${listSome(files)}, and Shardyard puts none in a pull request, so nothing was pushed. ` +
        `If it is no real secret, run "git push ${remote.name} ${run.branch}" and try again.`,
    );
}
