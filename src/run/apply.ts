import { Refusal } from '../base/errors';
import { currentBranch, fastForward, planMerge } from '../git/checkout';
import { isAncestor, resolveCommit } from '../git/repository';
import { applyDifference } from '../git/working-change';
import type { JournalWriter } from './journal/journal';
import type { DispatchedState } from './journal/state';
import { asWriter } from './journal/writer';
import { requireTrueResults } from './report/result';
import { applyBlockers, isApplied } from './report/verdict';
import { refuseInsideJob, requireState } from './requests';
import type { Run } from './run';
import { isRunCommit } from './runner/run-branch';

/** The run is not fit to apply, and the user may override that. */
export class NotReady extends Refusal {
  constructor(readonly blockers: string[]) {
    super(`The run was not applied. ${blockers.join(' ')}`);
  }
}

/** Merges the run into the current branch, and gives that branch's name. `override` is the user's reason. */
export async function applyRun(run: Run, override?: string): Promise<string> {
  refuseInsideJob('apply');
  requireState(run);
  const turn = await asWriter(run, (journal) => journal.state && merge(journal, journal.state, override));
  if (turn?.value === undefined)
    throw new Refusal(`Run ${run.id} is still running. Apply it when it has ended.`);
  return turn.value;
}

async function merge(
  journal: JournalWriter,
  state: DispatchedState,
  override: string | undefined,
): Promise<string> {
  const { run } = journal;
  const blockers = applyBlockers(state);
  if (state.tip === state.base)
    throw new Refusal(['Nothing has landed, so there is nothing to apply.', ...blockers].join(' '));
  if (state.spec.change?.uncommitted) await patchCheckout(journal, state, blockers, override);
  else if (!(await isAncestor(run.repo, state.tip, 'HEAD'))) {
    const foreign = `The run started from ${state.base.slice(0, 7)}, which your branch lacks, so commits that are not the run's would come with it.`;
    const onBase = await isAncestor(run.repo, state.base, 'HEAD');
    await mergeTip(journal, state, onBase ? blockers : [...blockers, foreign], override);
  }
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

async function mergeTip(
  journal: JournalWriter,
  state: DispatchedState,
  blockers: string[],
  override: string | undefined,
): Promise<void> {
  const { run } = journal;
  if (blockers.length > 0 && !override?.trim()) throw new NotReady(blockers);
  const branchTip = await resolveCommit(run.repo, run.branchRef);
  if (branchTip && !isRunCommit(state, branchTip)) {
    throw new Refusal(
      `${run.branch} has commits that Shardyard did not gate. If they are yours, run "git merge ${run.branch}".`,
    );
  }
  await requireTrueResults(run, state);
  const target = await planMerge(
    run.repo,
    state.tip,
    `Merge branch '${run.branch}'\n\n${state.manifest.feature}`,
  );
  if (blockers.length > 0 && override) journal.append({ type: 'override', reason: override, blockers });
  await fastForward(run.repo, target);
}
