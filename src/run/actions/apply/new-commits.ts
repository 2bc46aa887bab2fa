import { Refusal } from '../../../base/errors';
import { inertText } from '../../../base/markdown';
import { listSome, oneLine, paragraphs, shellLine } from '../../../base/text';
import { readLog } from '../../../git/branch-merge';
import { MergeConflict, planMerge, planReplay } from '../../../git/checkout/merging';
import { commitTree } from '../../../git/objects';
import { isAncestor } from '../../../git/repository';
import { styledMessage } from '../../jobs/commit-message';
import { jobsOnBase } from '../../jobs/sync/replay';
import { lastingJobs } from '../../model/rework/lineage';
import type { DispatchedState } from '../../model/state';
import { whyNoSync } from '../../model/syncs';
import { homeBranch, markOffered } from '../../store/applied';
import type { Run } from '../../store/run';

/* The commits that Apply makes on the user's branch, or the ways out when they conflict with it. */

/** The user's branch `into` is at `head`, and has the run as far as `from`. */
interface Target {
  state: DispatchedState;
  head: string;
  into: string;
  from: string;
}

/** The run conflicts with the current branch. With `sync`, that command would have a job resolve it. */
export class Conflicts extends Refusal {
  constructor(
    readonly news: string,
    readonly byHand: string,
    readonly sync?: { branch: string; command: string },
  ) {
    const ways = [sync && `To have an agent resolve that, checked like any job: ${sync.command}`, byHand];
    super([`${news} Nothing was changed.`, ...ways].filter(Boolean).join('\n'));
  }
}

/** The sync that would bring the current branch into the run, if there is one. */
export async function syncFor(run: Run, { state, into }: Target): Promise<Conflicts['sync']> {
  if (into === 'HEAD' || whyNoSync(state)) return undefined;
  const from = into === (await homeBranch(run, state)) ? [] : ['--from', into];
  return { branch: into, command: shellLine(['shardyard', 'sync', run.id, ...from]) };
}

/** Undefined for a fast-forward. */
export async function planCommits(
  run: Run,
  target: Target,
  { mode = 'merge', message }: { mode?: 'merge' | 'squash' | 'commits'; message?: string },
) {
  const { repo } = run;
  const { state, head, from } = target;
  const feature = inertText(oneLine(state.manifest.feature));
  const refuse = (byHand: () => Promise<string> | string) => async (error: unknown) => {
    if (!(error instanceof MergeConflict)) throw error;
    const news = `Your branch and the run both changed ${listSome(error.paths)}.`;
    throw new Conflicts(news, `To resolve it yourself: ${await byHand()}`, await syncFor(run, target));
  };
  // After a squash, a merge would start from the run's base again and undo nothing that the run has since undone.
  if (mode === 'merge' && (from === state.base || (await isAncestor(repo, from, head))))
    return planMerge(repo, head, state.tip, message ?? `Merge branch '${run.branch}'\n\n${feature}`).catch(
      refuse(() => `git merge ${state.tip.slice(0, 12)}`),
    );

  const jobs = await jobsOnBase(repo, state, from);
  const log = await readLog(
    repo,
    jobs.map((it) => it.commit),
    ['--no-walk=unsorted'],
  );
  // "git merge --squash" knows nothing of an earlier squash, and leaves no sign of what it took.
  const pick = async (last: string) => {
    await markOffered(run, { tip: state.tip, from, last });
    return `git cherry-pick ${from.slice(0, 12)}..${last.slice(0, 12)}`;
  };
  if (mode === 'commits') {
    const each = log.map(({ id, parent, message }) => ({ from: parent, to: id, message }));
    return planReplay(repo, head, each).catch(refuse(() => pick(log.at(-1)?.id ?? from)));
  }
  const lasting = lastingJobs(
    state,
    jobs.map((it) => it.job),
  );
  const kept = jobs.filter((it) => lasting.has(it.job));
  const commits = new Set(kept.map((it) => it.commit));
  const list = log
    .filter(({ id }) => commits.has(id))
    .map((it) => `- ${it.subject}`)
    .join('\n');
  const files = kept.flatMap((it) => it.files);
  const text = message ?? (await styledMessage(repo, state, paragraphs(feature, list), files));
  return planReplay(repo, head, [{ from, to: state.tip, message: text }]).catch(
    refuse(async () => pick(await commitTree(repo, state.tip, [from], text, state.author))),
  );
}
