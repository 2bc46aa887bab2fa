import { isDeepStrictEqual } from 'node:util';
import { readsPrompts } from '../../agents/backends';
import { addAmounts, amountOf, formatAmount, mapUnits, type Amount } from '../../base/amounts';
import type { Problem } from '../../base/errors';
import { maskedText } from '../../gates/content/secrets';
import { headCommit } from '../../git/repository';
import type { Manifest } from '../../plan/manifest';
import { lacksScope } from '../../plan/planner/edits';
import { reviewPartition } from '../../plan/planner/partition-review';
import { refine } from '../../plan/planner/refine';
import { assumedCost } from '../attempt/assumed-cost';
import type { RunEvent } from '../model/events';
import { judgementAccount } from '../model/ledger';
import type { RunSpec } from '../model/spec';
import { hasBegun } from '../model/state';
import { listRuns } from '../store/catalog';
import { planContext } from '../store/plan-files';
import { stateIfSound } from '../store/reader';
import { SplitReviewFile, type PaidCall } from '../store/split-reviews';
import { withPlanner } from './planner';
import type { DispatchRequest, Located, Proposal, SplitReview } from './proposal';
import type { Target } from './target';

/* The partition review, made before the confirmation so that the user confirms the jobs as it has corrected them. */

/** As inside a run, where a review reserves this part of the run's cap at most. */
const SHARE_OF_RUN = 1 / 4;
/** An older failure says nothing about its backend now. */
const RECENT_MS = 5 * 60_000;
const RUNS_TO_RECALL = 3;

export const withManifest = (target: Target, manifest: Manifest): Target => ({
  ...target,
  manifest,
  record: target.record === 'missing' ? 'missing' : 'outdated',
});

/** The target with the edits of the review that its jobs have had, if they have had one. Writes nothing. */
export function withSavedReview(
  { configFile, head, tracked, target }: Located,
  request: DispatchRequest,
): { target: Target; split?: SplitReview } {
  const { run, manifest, state, change } = target;
  if (change || hasBegun(state)) return { target };
  const file = new SplitReviewFile(run.repo, state?.base ?? head, manifest.jobs);
  const { judgement, repair, calls = [] } = file.read() ?? {};
  const unreviewed = { file, notes: [], calls };
  const isWanted =
    configFile.config.review.partition && (request.review ?? state?.spec.options.review) !== false;
  if (!isWanted || !judgement) return { target, split: unreviewed };
  if (!repair) return { target, split: { ...unreviewed, judgement } };
  const refined = refine(manifest, repair.edits, planContext(run.repo, tracked));
  if ('problems' in refined) return { target, split: unreviewed };
  const { notes } = refined.value;
  const verdict = repair.isWhole ? 'pass' : 'fail';
  const reasons = [...judgement.reasons, ...notes.map((note) => `Changed: ${note}`)];
  // The reader's advice on a scope that has since been supplied would mislead.
  const scoped = refined.value.manifest.jobs.filter((job) => !lacksScope(job));
  const isOutdated = ({ message }: Problem) =>
    message.includes('(**)') && scoped.some(({ id }) => message.startsWith(`${id} `));
  return {
    target: {
      ...withManifest(target, refined.value.manifest),
      problems: target.problems.filter((it) => !isOutdated(it)),
    },
    split: { file, notes, calls, judgement: { ...judgement, verdict, reasons } },
  };
}

const shareOf = ({ budget: { run, job } }: RunSpec): Amount =>
  mapUnits((unit) => {
    const cap = run?.[unit];
    return job?.[unit] === undefined ? cap && cap * SHARE_OF_RUN : Math.min(job[unit], cap ?? Infinity);
  });

/** A run that is already dispatched has its review as a stage. */
export function pendingReview(
  { configFile, tracked }: Located,
  { target, spec, jobs }: Proposal,
  { judgement }: SplitReview,
  again: () => Promise<Proposal>,
): SplitReview['pending'] {
  const { config } = configFile;
  const { repo } = target.run;
  // A model of the editor is asked through a run's files, and there is no run yet.
  const reviewer = spec.reviewers.find((it) => readsPrompts(it) && !it.editorModel);
  const isUseful =
    spec.reviewPartition || (config.review.partition && jobs.length > 1 && jobs.some(lacksScope));
  if (!reviewer || !isUseful || target.state || (judgement && judgement.verdict !== 'error'))
    return undefined;
  const { name, command } = reviewer;
  return {
    reviewer: name,
    isConfirmed: () =>
      !config.backends[name]?.command ||
      listRuns(repo, config.recordFolder)
        .slice(0, RUNS_TO_RECALL)
        .some((run) =>
          stateIfSound(run)?.spec.reviewers.some((it) => isDeepStrictEqual(it.command, command)),
        ),
    async run(signal) {
      const file = new SplitReviewFile(repo, await headCommit(repo), target.manifest.jobs);
      const calls: PaidCall[] = [];
      const call = {
        backend: name,
        job: 'partition',
        cap: shareOf(spec),
        transcript: file.transcript,
        signal,
        calls,
      };
      const result = await withPlanner(repo, call, (ask) =>
        reviewPartition(
          target.manifest,
          async (question) => ask({ ...question, prompt: await maskedText(question.prompt, []) }),
          planContext(repo, tracked),
        ),
      );
      const paid = [...(file.read()?.calls ?? []), ...calls];
      if ('verdict' in result) {
        const { verdict, reasons, repair } = result;
        const saved = repair && { edits: repair.edits, isWhole: repair.isWhole };
        file.write({ judgement: { verdict, reasons, reviewer: name }, repair: saved, calls: paid });
      } else if (signal.aborted || calls.at(-1)?.failure) file.write({ calls: paid });
      else
        file.write({ judgement: { verdict: 'error', reasons: [result.error], reviewer: name }, calls: paid });
      if (signal.aborted) return undefined;
      // Another try, or another reviewer, is the run's business.
      const next = await again();
      return { ...next, split: next.split && { ...next.split, pending: undefined } };
    },
  };
}

/** What the journal learns of a review that was made outside it. */
export function eventsOf({ judgement, calls }: SplitReview, spec: RunSpec): RunEvent[] {
  const amount = shareOf(spec);
  const charges = calls.flatMap(({ backend, at, ms, usage, failure }): RunEvent[] => {
    const account = judgementAccount('partition', backend);
    const isRecent = Date.now() - at < RECENT_MS;
    if (failure && !isRecent && !usage) return [];
    const assumed = assumedCost(ms, usage);
    return [
      { type: 'reserved', account, backend, amount },
      { type: 'call-finished', account, backend, usage, assumed, failure: isRecent ? failure : undefined },
      { type: 'released', account },
    ];
  });
  // Where no two jobs run together, the call was only for their scopes, and cannot stop the run.
  const counts = judgement && (spec.reviewPartition || judgement.verdict === 'pass');
  return counts ? [...charges, { type: 'judgement-finished', subject: 'partition', ...judgement }] : charges;
}

/** For the confirmation. */
export function describeSplit({ split, spec }: Proposal) {
  const { judgement, notes = [], calls = [] } = split ?? {};
  const { usd, tokens } = calls.reduce<Amount>((sum, it) => addAmounts(sum, amountOf(it.usage)), {});
  const cost = formatAmount(usd === undefined ? { tokens } : { usd });
  const reviewer = judgement?.reviewer ?? calls.at(-1)?.backend ?? '';
  const trouble = judgement
    ? judgement.verdict !== 'pass' && judgement.reasons.join(' ')
    : calls.at(-1)?.failure?.message;
  const outcome =
    judgement?.verdict === 'fail'
      ? `found problems in how the plan is split${spec.reviewPartition ? ', so no job will start until you edit it' : ''}`
      : 'could not check how the plan is split';
  const remark = `${reviewer} has read the plan already${cost && `, for ${cost}`}. That counts toward what the run spends.`;
  return {
    changes: notes,
    remarks: calls.length > 0 ? [remark] : [],
    warnings: trouble ? [`${reviewer} ${outcome}: ${trouble}`] : [],
  };
}
