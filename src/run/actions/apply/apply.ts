import { Refusal, SetupError } from '../../../base/errors';
import { listSome, paragraphs } from '../../../base/text';
import { currentBranch, headRef, refuseUnfinished } from '../../../git/checkout/checkout';
import { announce, buildCommits } from '../../../git/checkout/committing';
import { checkMove, isHalfMoved, moveCheckout } from '../../../git/checkout/moving';
import { runGit } from '../../../git/plumbing';
import { headCommit, isAncestor, resolveCommit } from '../../../git/repository';
import { treeOf } from '../../../git/trees';
import { mergeIntoFiles } from '../../../git/checkout/working-change';
import { appliedUpTo, homeBranch, markApplied } from '../../store/applied';
import { asOnlyApply } from './recovery';
import { untakenRange } from './taken';
import type { JournalWriter } from '../../store/journal';
import type { DispatchedState } from '../../model/state';
import { asWriter } from '../../store/writer';
import { checkMerge, type MergeOptions } from './merge-checks';
import { isInCheckout } from '../../view/status';
import { applyNotes } from '../../view/apply-notes';
import { refuseInsideJob, requireState } from '../../store/requests';
import type { Run } from '../../store/run';
import { isRunCommit } from '../../runner/run-branch';
import { requireTrueResults } from '../../store/record';
import { applyBlockers, requireDecided } from '../../view/blockers';
import { changedFiles } from '../../../git/objects';
import { lockfileNotes } from '../../view/lockfile-notes';
import { planCommits, syncFor, type Conflicts } from './new-commits';

export const APPLY_MODES = ['merge', 'squash', 'commits'] as const;
export type ApplyMode = (typeof APPLY_MODES)[number];

export interface ApplyOptions extends MergeOptions {
  mode?: ApplyMode;
  /** Of the merge or squash commit. */
  message?: string;
  /** The branch that the user has agreed to apply to, which must be the current one. */
  onto?: string;
  /** The blockers that the user was shown. When given, an override covers no others. */
  shown?: string[];
}

export interface Applied {
  into: string;
  /** False when the checkout had the run already. */
  changed: boolean;
  /** What the user must be told. */
  notes: string[];
}

/** Something blocks Apply, and the user may override it. */
export class NotReady extends Refusal {
  constructor(
    readonly blockers: string[],
    readonly output = '',
    /** Set when the blockers come of the user's branch having moved. */
    readonly sync?: Conflicts['sync'],
  ) {
    const advice = sync && `Run "${sync.command}" to bring ${sync.branch} into the run and check it there.`;
    super(paragraphs(`The run was not applied. ${blockers.join(' ')}`, output, advice));
  }
}

/** The current branch is not the one that the run is for, and the user must be asked. */
export class OtherBranch extends Refusal {
  constructor(
    readonly news: string,
    readonly current: string,
  ) {
    super(`${news} Nothing was changed. Switch back, or add --onto ${current} to apply it here.`);
  }
}

/** One Apply, with the checkout as it was found. */
interface Applying {
  journal: JournalWriter;
  state: DispatchedState;
  ref: string;
  head: string;
  into: string;
  /** The checkout has the run as far as this commit. */
  from: string;
  override?: string;
  options: ApplyOptions;
}

/** Brings the run into the current branch, wholly or not at all. `override` is the user's reason. */
export async function applyRun(run: Run, override?: string, options: ApplyOptions = {}): Promise<Applied> {
  refuseInsideJob('apply');
  if (options.mode === 'commits' && options.message !== undefined)
    throw new SetupError("Each job's commit keeps its own message. Give one only for a merge or a squash.");
  requireState(run);
  return asOnlyApply(run.repo, async (earlier) => {
    const turn = await asWriter(
      run,
      (journal) => journal.state && apply(journal, journal.state, override?.trim(), options),
    );
    if (!turn?.value) throw new Refusal(`Run ${run.id} is still running. Apply it when it has ended.`);
    return { ...turn.value, notes: [...earlier, ...turn.value.notes] };
  });
}

async function apply(
  journal: JournalWriter,
  state: DispatchedState,
  override: string | undefined,
  options: ApplyOptions,
): Promise<Applied> {
  const { run } = journal;
  const { repo } = run;
  const blockers = applyBlockers(state);
  if (state.tip === state.base)
    throw new Refusal(
      [
        'Nothing has landed, so there is nothing to apply.',
        ...blockers,
        `"shardyard status ${run.id}" says what to do next.`,
      ].join(' '),
    );
  requireDecided(state);
  const [ref, head, into] = await Promise.all([headRef(repo), headCommit(repo), currentBranch(repo)]);
  if (options.onto !== undefined && options.onto !== into)
    throw new Refusal(`You are on ${into}. Switch to ${options.onto}, then apply again.`);
  const from = await appliedUpTo(run, state, head);
  const applying = { journal, state, ref, head, into, from, override, options };
  const isPatch = state.spec.change?.uncommitted;
  let outcome: Outcome = { changed: false, notes: [] };
  if (from !== state.tip) {
    outcome = await (isPatch ? patchFiles : commitRun)(applying).catch((error: unknown) => {
      if (!options.signal?.aborted || isHalfMoved(repo)) throw error;
      throw new Refusal('Apply was interrupted. Nothing was changed.');
    });
  }
  if (!outcome.changed && !isPatch && !(await isAncestor(repo, state.tip, head)))
    await markApplied(run, state.tip, head);
  if (!isInCheckout(state) || state.applied?.into !== into)
    journal.append({ type: 'applied', commit: state.tip, into, blockers });
  await outcome.afterwards?.();
  return { into, changed: outcome.changed, notes: [...outcome.notes, ...applyNotes(state)] };
}

type Outcome = Omit<Applied, 'into'> & { afterwards?: () => Promise<void> };

function requireOverridden(
  { override, options: { shown } }: Applying,
  blockers: string[],
  output?: string,
  sync?: Conflicts['sync'],
): void {
  if (blockers.some((it) => !override || (shown && !shown.includes(it))))
    throw new NotReady(blockers, output, sync);
}

function recordOverride({ journal, override }: Applying, blockers: string[]): void {
  if (override && blockers.length > 0) journal.append({ type: 'override', reason: override, blockers });
}

/** Gives a blocker, which can be overridden, when the user has not agreed to this branch. */
async function checkBranch({ journal, state, into, from, override, options }: Applying): Promise<string[]> {
  const home = await homeBranch(journal.run, state);
  const isContinued = from !== state.base && state.applied?.into === into;
  if (!home || home === into || isContinued || options.onto !== undefined) return [];
  const here = into === 'HEAD' ? 'no branch' : into;
  if (state.spec.change) throw new OtherBranch(`The fixes are for ${home}, and you are on ${here}.`, into);
  const news = `The run is for ${home}, and you are on ${here}.`;
  if (!override || options.shown) throw new OtherBranch(news, into);
  return [news];
}

/** The fixes to an uncommitted change are as uncommitted as it is. */
async function patchFiles(applying: Applying): Promise<Outcome> {
  const { journal, state, ref, head, from, options } = applying;
  const { run } = journal;
  const blockers = [...(await checkBranch(applying)), ...applyBlockers(state)];
  requireOverridden(applying, blockers);
  await requireTrueResults(run, state);
  const { onDisk, tree, conflicts } = await mergeIntoFiles(
    run.repo,
    ...(await untakenRange(run, state, from)),
  );
  if (conflicts)
    throw new Refusal(
      `Your files have changed where the fixes go, so nothing was changed: ${listSome(conflicts)}. ` +
        `"git diff ${from.slice(0, 12)} ${state.tip.slice(0, 12)}" shows the fixes. ` +
        'Make them by hand, or undo your edits to those lines and apply again.',
    );
  recordOverride(applying, blockers);
  const notes = await moveCheckout(run.repo, { ref, head, from: onDisk, to: tree }, options.signal);
  const lockfiles = lockfileNotes(await changedFiles(run.repo, onDisk, tree));
  return { changed: tree !== onDisk, notes: [...notes, ...lockfiles] };
}

/** Tests the result and makes its commits on the side. The user's branch and files move last. */
async function commitRun(applying: Applying): Promise<Outcome> {
  const { journal, state, ref, head, into, options } = applying;
  const { run } = journal;
  const { repo } = run;
  refuseUnfinished(repo);
  const [lostBase, sync] = await Promise.all([checkBase(applying), syncFor(run, applying)]);
  const blockers = [...(await checkBranch(applying)), ...applyBlockers(state), ...lostBase];
  requireOverridden(applying, blockers, '', lostBase.length > 0 ? sync : undefined);
  await requireGated(run, state);
  const commits = await planCommits(run, applying, options);
  if (commits?.length === 0) return { changed: false, notes: [] };
  const tree = commits?.at(-1)?.tree ?? (await treeOf(repo, state.tip));
  const move = { ref, head, from: head, to: tree, reason: `shardyard apply ${run.id}` };
  // The move checks again, but tests and hooks can take minutes.
  if (commits) await checkMove(repo, move);

  const faults = await checkMerge(journal, state, { head, into, tree }, options);
  const failures = faults.map((it) => it.blocker);
  requireOverridden(
    applying,
    [...blockers, ...failures],
    paragraphs(...faults.map((it) => it.output ?? '')),
    sync,
  );
  recordOverride(applying, [...blockers, ...failures]);

  const to = commits ? await buildCommits(repo, applying, commits, options.signal) : state.tip;
  const isMerge = !commits || !!commits[0]?.merges;
  // The mark counts only once the branch has that commit.
  if (!isMerge) await markApplied(run, state.tip, to);
  const lockfiles = lockfileNotes(await changedFiles(repo, head, to));
  const notes = await moveCheckout(repo, { ...move, to }, options.signal);
  const afterwards = async () => {
    await runGit(repo, ['update-ref', 'ORIG_HEAD', head]).catch(() => undefined);
    await (isMerge ? announce(repo, 'post-merge', '0') : announce(repo, 'post-commit'));
  };
  return { changed: true, notes: [...notes, ...lockfiles, ...failures], afterwards };
}

async function checkBase({ journal, state, head, options }: Applying): Promise<string[]> {
  if (await isAncestor(journal.run.repo, state.base, head)) return [];
  const lacks = `The run started from ${state.base.slice(0, 7)}, which your branch lacks, so`;
  return (options.mode ?? 'merge') === 'merge'
    ? [`${lacks} commits that are not the run's would come with it.`]
    : [`${lacks} it may need changes that you do not have.`];
}

async function requireGated(run: Run, state: DispatchedState): Promise<void> {
  const branchTip = await resolveCommit(run.repo, run.branchRef);
  if (branchTip && !isRunCommit(state, branchTip)) {
    throw new Refusal(
      `${run.branch} has commits that Shardyard did not check. If they are yours, run "git merge ${run.branch}".`,
    );
  }
  await requireTrueResults(run, state);
}
