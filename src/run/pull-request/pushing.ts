import { Refusal, SetupError } from '../../base/errors';
import { inertText } from '../../base/inert-text';
import { clip, count, listSome, oneLine } from '../../base/text';
import { fetchBranch, messagesOf, remoteBranches, type Remote } from '../../git/remote';
import { isAncestor, resolveCommit } from '../../git/repository';
import { mergeBase } from '../../git/working-change';
import type { DispatchedState } from '../journal/state';
import type { Run } from '../run';

export interface PushPlan {
  base: string;
  /** Where the pull request's diff starts. */
  fork: string;
  /** The remote has the run's tip already. */
  isPushed: boolean;
  /** Names the commits that would come along with the run's. */
  warning?: string;
}

/** Looks at the remote, and changes nothing there. The base is the first of `bases` that it has. */
export async function planPush(
  run: Run,
  state: DispatchedState,
  remote: Remote,
  bases: string[],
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
  if (fork === state.tip) throw new Refusal(`The run is already in ${target}.`);
  if (pushed && !((await resolveCommit(repo, pushed)) && (await isAncestor(repo, pushed, state.tip))))
    throw new Refusal(
      `${run.branch} on ${remote.name} has commits that are not the run's, and Shardyard never forces a push. ` +
        'Nothing was pushed. Merge the two yourself, or delete that branch there.',
    );
  const known = pushed ? [baseTip, pushed] : [baseTip];
  await refuseLiveMessages(run, state, remote, known);
  const others = (await messagesOf(repo, state.base, known)).map(
    ({ id, message }) => `${id} ${clip(oneLine(message.split('\n')[0] ?? ''), 60)}`,
  );
  const warning = `The pull request would also hold ${count(others.length, 'commit')} that the run did not make and ${target} lacks: ${listSome(others, 5)}.`;
  return { base, fork, isPushed: pushed === state.tip, ...(others.length > 0 && { warning }) };
}

/** Runs of earlier releases have a plan's words in their commits as they were. */
async function refuseLiveMessages(run: Run, state: DispatchedState, remote: Remote, known: string[]) {
  const commits = await messagesOf(run.repo, state.tip, [state.base, ...known]);
  const live = commits.filter(({ message }) => inertText(message) !== message).map((it) => it.id);
  if (live.length > 0)
    throw new Refusal(
      `The message of ${listSome(live)} could mention someone or close an issue on GitHub, so nothing was pushed. ` +
        `If you want that, run "git push ${remote.name} ${run.branch}" and try again.`,
    );
}
