import { Refusal, SetupError } from '../../../base/errors';
import { lockHolder } from '../../../base/lock';
import { count, listSome, paragraphs } from '../../../base/text';
import { currentBranch, headRef, refuseUnfinished } from '../../../git/checkout/checkout';
import { isHalfMoved, moveCheckout } from '../../../git/checkout/moving';
import { checkoutTree, mergeIntoFiles } from '../../../git/checkout/working-change';
import { changedFiles, commitTree } from '../../../git/objects';
import { headCommit } from '../../../git/repository';
import { treeOf } from '../../../git/trees';
import { localContext } from '../../jobs/context';
import { isNamed, runFindings } from '../../model/findings';
import { isAdded } from '../../model/spec';
import { awaitsTests, testsFailed } from '../../model/stages/checks';
import type { DispatchedState } from '../../model/state';
import { jobsAfter } from '../../model/syncs';
import { requireTrueResults } from '../../store/record';
import { refuseInsideJob, requireState } from '../../store/requests';
import type { Run } from '../../store/run';
import { noteTakenFix } from '../../store/taken-fixes';
import { fixProgress } from '../../view/fix-progress';
import { fixedFindingNamed, fixedFindings, requireTakeable } from '../../view/single-fix';
import { isUntested } from '../../view/verdict';
import { appliedUpTo, homeBranch } from '../../store/applied';
import { OtherBranch, type ApplyOptions } from './apply';
import { faultsIn, type MergeOptions } from './merge-checks';
import { asOnlyApply, rereadApplied } from './recovery';
import { takenJobs, withJobs } from './taken';

export type TakeOptions = Pick<ApplyOptions, 'onto' | 'signal' | 'progress'>;

export interface TakenFix {
  /** Those that it changed. None when they had the fix already. */
  files: string[];
  /** What the user must be told, starting with what happened. */
  notes: string[];
}

/**
 * Puts one reviewed fix into the user's files, uncommitted, whatever else blocks the run. `name` is the id of the
 * finding or of its fix job. The run may still be going.
 */
export async function takeFix(run: Run, name: string, options: TakeOptions = {}): Promise<TakenFix> {
  refuseInsideJob('apply');
  const state = requireState(run);
  const taken = await asOnlyApply(run.repo, async (earlier) => {
    const { files, notes } = await take(run, state, name.trim(), options).catch((error: unknown) => {
      if (!options.signal?.aborted || isHalfMoved(run.repo)) throw error;
      throw new Refusal('Taking the fix was interrupted. Nothing was changed.');
    });
    return { files, notes: [...notes, ...earlier] };
  });
  await rereadApplied(run);
  return taken;
}

async function take(run: Run, state: DispatchedState, name: string, options: TakeOptions): Promise<TakenFix> {
  const { repo } = run;
  const finding = fixedFindingNamed(state, name) ?? refuseUnfixed(run, state, name);
  const all = requireTakeable(state, finding);
  refuseUnfinished(repo);
  const [ref, head] = await Promise.all([headRef(repo), headCommit(repo)]);
  await requireBranch(run, state, options.onto);
  await requireTrueResults(run, state);

  const had = await takenJobs(run, state);
  const lacked = jobsAfter(state, await appliedUpTo(run, state, head)).filter((it) => !had.includes(it.job));
  const isPlanned = (id: string) => state.manifest.jobs.some((job) => job.id === id && !isAdded(job));
  const upTo = (commit?: string) => lacked.slice(0, lacked.findIndex((it) => it.commit === commit) + 1);
  if (upTo(finding.commit).some((it) => isPlanned(it.job)))
    throw new Refusal(
      `Your files do not have the work that ${finding.fix} fixes, so nothing was changed. ` +
        `The fix comes with it when you apply run ${run.id}.`,
    );

  const jobs = all.filter((job) => lacked.some((it) => it.job === job));
  const tree = await checkoutTree(repo, head, [state.spec.recordFolder]);
  const before = await commitTree(repo, tree, [head], 'Your files');
  const { commit: after, conflicts } = await withJobs(run, state, before, jobs);
  const own = lacked.filter((it) => jobs.includes(it.job));
  if (conflicts) refuseConflict(conflicts, upTo(own.at(-1)?.commit), own);
  const files = (await changedFiles(repo, before, after)).map((it) => it.path);
  const notes = files.length > 0 ? await checkFix(run, state, { before, after }, options) : [];

  // The user may have gone on typing while the tests ran.
  const merge = await mergeIntoFiles(repo, before, after);
  if (merge.conflicts)
    throw new Refusal(
      `You changed ${listSome(merge.conflicts)} meanwhile, so the fix was not taken. Take it again.`,
    );
  if (files.length > 0)
    notes.push(
      ...(await moveCheckout(repo, { ref, head, from: merge.onDisk, to: merge.tree }, options.signal)),
    );
  if (jobs.length > 0) noteTakenFix(run, jobs);
  if (files.length === 0) return { files, notes: ['Your files have that fix already.'] };

  const remarks = runFindings(state).filter((it) => all.includes(it.job)).length;
  const news = [
    `The fix is in ${listSome(files)}, uncommitted.`,
    !state.spec.change?.uncommitted && 'Commit it before you apply more of this run.',
    remarks > 0 && `Its review left ${count(remarks, 'finding that does', 'findings that do')} not block.`,
  ];
  return { files, notes: [...news.filter((it) => it !== false), ...notes] };
}

function refuseUnfixed(run: Run, state: DispatchedState, name: string): never {
  const open = runFindings(state).find((it) => isNamed(it, name) || it.fix === name.toLowerCase());
  if (open) {
    const progress = fixProgress(state, open, lockHolder(run.lock) !== undefined);
    const next = open.fix
      ? `"shardyard status ${run.id}" shows what to do.`
      : `To get one: shardyard fix ${run.id} ${open.id}`;
    throw new Refusal(
      [`Finding ${open.id} has no reviewed fix.`, progress?.detail, next].filter(Boolean).join(' '),
    );
  }
  const fixed = listSome(fixedFindings(state).map((it) => `${it.id} (${it.fix})`));
  throw new SetupError(
    `Run ${run.id} has no fixed finding ${name}. ${fixed ? `The fixed ones: ${fixed}.` : 'None is fixed yet.'}`,
  );
}

async function requireBranch(run: Run, state: DispatchedState, onto: string | undefined): Promise<void> {
  const [home, into] = [await homeBranch(run, state), await currentBranch(run.repo)];
  if (onto !== undefined && onto !== into)
    throw new Refusal(`You are on ${into}. Switch to ${onto}, then take the fix again.`);
  if (onto !== undefined || !home || into === home || into === state.applied?.into) return;
  throw new OtherBranch(
    `The fix is for ${home}, and you are on ${into === 'HEAD' ? 'no branch' : into}.`,
    into,
  );
}

type Landing = ReturnType<typeof jobsAfter>[number];

function refuseConflict(conflicts: string[], earlier: Landing[], own: Landing[]): never {
  const below = earlier.filter(
    (it) => !own.includes(it) && it.files.some((file) => conflicts.includes(file)),
  );
  throw new Refusal(
    `The fix does not fit ${listSome(conflicts)}, so nothing was changed. ` +
      (below.length > 0
        ? `It was made on top of ${listSome(below.map((it) => it.job))}. Take that first.`
        : `"git show ${own.map((it) => it.commit.slice(0, 12)).join(' ')}" shows it. ` +
          'Make it by hand, or undo your edits to those lines and take it again.'),
  );
}

/** The fix was checked on top of other work, so it must break nothing without that. Gives what the user must be told. */
async function checkFix(
  run: Run,
  state: DispatchedState,
  { before, after }: { before: string; after: string },
  { signal = new AbortController().signal, progress }: MergeOptions,
): Promise<string[]> {
  const untested = isUntested(state) ? ['It is untested: this run has no test command.'] : [];
  const hasPassed =
    !awaitsTests(state) && !!state.tests && !testsFailed(state) && !state.tracing?.problems.length;
  if (hasPassed && (await treeOf(run.repo, after)) === (await treeOf(run.repo, state.tip))) return untested;
  // A runner may hold the journal.
  const context = localContext({ run, append: () => undefined }, state, signal);
  const check = (commit: string, when: string) =>
    faultsIn(context, { base: before, commit }, 'your files', (command) =>
      progress?.(`${command} runs on your files ${when} the fix.`),
    );
  const faults = await check(after, 'with');
  const old = faults.length > 0 ? await check(before, 'without') : [];
  const fresh = faults.filter((it) => it.unchecked ?? !old.some(({ blocker }) => blocker === it.blocker));
  if (fresh.length > 0)
    throw new Refusal(
      paragraphs(
        `The fix was not taken. With it alone: ${fresh.map((it) => it.blocker).join(' ')} It may need the run's other fixes.`,
        ...fresh.map((it) => it.output),
      ),
    );
  return [...untested, ...faults.map((it) => `With or without it: ${it.blocker}`)];
}
