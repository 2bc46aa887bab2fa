import { Refusal, SetupError } from '../base/errors';
import { inertText } from '../base/inert-text';
import { oneLine, paragraphs } from '../base/text';
import { currentBranch, refuseUnfinished } from '../git/checkout';
import { mergeIntoHead, replayOntoHead } from '../git/merging';
import { isAncestor, resolveCommit } from '../git/repository';
import { applyDifference } from '../git/working-change';
import { appliedUpTo, markApplied } from './applied';
import type { JournalWriter } from './journal/journal';
import { commitMessageOf } from './journal/spec';
import { landings, type DispatchedState } from './journal/state';
import { asWriter } from './journal/writer';
import { requireTrueResults } from './report/result';
import { applyBlockers, isApplied } from './report/verdict';
import { refuseInsideJob, requireState } from './requests';
import type { Run } from './run';
import { isRunCommit } from './runner/run-branch';

export const APPLY_MODES = ['merge', 'squash', 'commits'] as const;
export type ApplyMode = (typeof APPLY_MODES)[number];

export interface ApplyOptions {
  mode?: ApplyMode;
  /** Of the merge or squash commit. */
  message?: string;
}

/** The run is not fit to apply, and the user may override that. */
export class NotReady extends Refusal {
  constructor(readonly blockers: string[]) {
    super(`The run was not applied. ${blockers.join(' ')}`);
  }
}

/** Merges the run into the current branch, and gives that branch's name. `override` is the user's reason. */
export async function applyRun(run: Run, override?: string, options: ApplyOptions = {}): Promise<string> {
  refuseInsideJob('apply');
  if (options.mode === 'commits' && options.message !== undefined)
    throw new SetupError("Each job's commit keeps its own message. Give one only for a merge or a squash.");
  requireState(run);
  const turn = await asWriter(
    run,
    (journal) => journal.state && merge(journal, journal.state, override, options),
  );
  if (turn?.value === undefined)
    throw new Refusal(`Run ${run.id} is still running. Apply it when it has ended.`);
  return turn.value;
}

async function merge(
  journal: JournalWriter,
  state: DispatchedState,
  override: string | undefined,
  options: ApplyOptions,
): Promise<string> {
  const { run } = journal;
  const blockers = applyBlockers(state);
  if (state.tip === state.base)
    throw new Refusal(['Nothing has landed, so there is nothing to apply.', ...blockers].join(' '));
  if (state.spec.change?.uncommitted) await patchCheckout(journal, state, blockers, override);
  else await commitRun(journal, state, blockers, override, options);
  // Journaled after its effect, which is safe to repeat: applying twice merges nothing more.
  const into = await currentBranch(run.repo);
  if (!isApplied(state) || state.applied?.into !== into)
    journal.append({ type: 'applied', commit: state.tip, into, blockers });
  return into;
}

/** The fixes to an uncommitted change are as uncommitted as it is. */
async function patchCheckout(
  journal: JournalWriter,
  state: DispatchedState,
  blockers: string[],
  override: string | undefined,
): Promise<void> {
  const from = state.applied?.commit ?? state.base;
  if (from === state.tip) return;
  if (blockers.length > 0 && !override?.trim()) throw new NotReady(blockers);
  await requireTrueResults(journal.run, state);
  if (blockers.length > 0 && override) journal.append({ type: 'override', reason: override, blockers });
  await applyDifference(journal.run.repo, from, state.tip);
}

async function commitRun(
  journal: JournalWriter,
  state: DispatchedState,
  blockers: string[],
  override: string | undefined,
  options: ApplyOptions,
): Promise<void> {
  const { run } = journal;
  const from = await appliedUpTo(run, state);
  if (from !== state.tip) {
    const lacks = `The run started from ${state.base.slice(0, 7)}, which your branch lacks, so`;
    const foreign =
      (options.mode ?? 'merge') === 'merge'
        ? `${lacks} commits that are not the run's would come with it.`
        : `${lacks} it may need changes that you do not have.`;
    const all = (await isAncestor(run.repo, state.base, 'HEAD')) ? blockers : [...blockers, foreign];
    if (all.length > 0 && !override?.trim()) throw new NotReady(all);
    await requireGated(run, state);
    refuseUnfinished(run.repo);
    if (all.length > 0 && override) journal.append({ type: 'override', reason: override, blockers: all });
    await bringIn(run, state, from, options);
  }
  if (!(await isAncestor(run.repo, state.tip, 'HEAD'))) await markApplied(run, state.tip);
}

async function requireGated(run: Run, state: DispatchedState): Promise<void> {
  const branchTip = await resolveCommit(run.repo, run.branchRef);
  if (branchTip && !isRunCommit(state, branchTip)) {
    throw new Refusal(
      `${run.branch} has commits that Shardyard did not gate. If they are yours, run "git merge ${run.branch}".`,
    );
  }
  await requireTrueResults(run, state);
}

/** The user's branch has the run as far as `from`. */
async function bringIn(
  run: Run,
  state: DispatchedState,
  from: string,
  { mode = 'merge', message }: ApplyOptions,
) {
  const feature = inertText(oneLine(state.manifest.feature));
  // After a squash, a merge would start from the run's base again and undo nothing that the run has since undone.
  if (mode === 'merge' && (from === state.base || (await isAncestor(run.repo, from, 'HEAD'))))
    return mergeIntoHead(run.repo, state.tip, message ?? `Merge branch '${run.branch}'\n\n${feature}`);
  const jobs = new Map(state.manifest.jobs.map((job) => [job.id, job]));
  const landed = landings(state);
  const each = landed
    .slice(landed.findIndex((it) => it.commit === from) + 1)
    .map(({ job, parent, commit }) => ({
      from: parent,
      to: commit,
      message: commitMessageOf(jobs.get(job) ?? { title: job }),
    }));
  if (mode === 'commits') return replayOntoHead(run.repo, each);
  const subjects = each.map((it) => `- ${it.message.split('\n')[0] ?? ''}`).join('\n');
  return replayOntoHead(run.repo, [
    { from, to: state.tip, message: message ?? paragraphs(feature, subjects) },
  ]);
}
