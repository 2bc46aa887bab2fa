import { count } from '../../base/text';
import { BATCH_LIMITS, panelIdOf, textSize } from '../model/batches';
import { hasReviewed } from '../model/panel';
import { isAdded, isReadOnly, judgesOf } from '../model/spec';
import { awaitsPartitionReview } from '../model/stages/reviews';
import { panelsOf } from '../model/state';
import type { Proposal } from './proposal';

/** The agent calls that a dispatch has yet to make. */
export interface Calls {
  /** If all goes well. */
  implement: number;
  review: number;
  /** If every job uses all its tries and is reviewed alone, and every answer is asked for twice and checked. */
  at_most: number;
}

/** Beside its fix rounds, an agent may be asked once for files that it left out, and once to undo a stray change. */
const REMINDERS = 2;

export function callsOf({ target: { state }, spec, jobs, split }: Proposal): Calls {
  const { reviewers, manifest } = spec;
  const judges = judgesOf(spec).length;
  const writers = jobs.filter((job) => !isReadOnly(job) && !job.check);
  const checks = jobs.filter((job) => !isReadOnly(job) && job.check);
  const awaitsGates = (id: string) => state?.jobs.get(id)?.next === 'gates';
  const implement = jobs.filter((job) => !job.check && !awaitsGates(job.id)).length;
  const fixes = [...writers, ...checks].reduce(
    (sum, job) => sum + (job.retries ?? spec.retries) + REMINDERS,
    checks.length,
  );

  const isJudged = !!split?.judgement && split.judgement.verdict !== 'error';
  const isAwaited = spec.reviewPartition && (!state || awaitsPartitionReview({ ...state, spec }));
  const partition = Number(!!split?.pending || (isAwaited && !isJudged));
  const landed = [...(state?.jobs.values() ?? [])].filter((job) => job.landed).length;
  const unread = (state ? panelsOf(state) : []).filter(([id]) => state && panelIdOf(state, id) === id);
  const owed =
    unread.flatMap(([, panel]) => reviewers.filter(({ name }) => !hasReviewed(panel, name))).length +
    (spec.change && !state ? reviewers.length : 0);
  const hasFinal = !spec.only && (manifest.acceptance_criteria.length > 0 || writers.length + landed > 1);
  const final = hasFinal ? judges : 0;

  const batched = spec.review?.together && !manifest.fast_path ? writers.filter((job) => !isAdded(job)) : [];
  const files = batched.flatMap((job) => job.write_allowed).length;
  const text = batched.reduce((sum, job) => sum + textSize(job), 0);
  const fill = Math.max(
    batched.length / BATCH_LIMITS.jobs,
    files / BATCH_LIMITS.files,
    text / BATCH_LIMITS.text,
  );
  const batches = Math.min(batched.length, Math.ceil(fill));
  const finalIsBatch = hasFinal && batches > 0 && judges === reviewers.length;
  const panels = writers.length - batched.length + batches - Number(finalIsBatch);

  const mostReviews = (writers.length + checks.length) * reviewers.length + owed + final;
  const crossChecks = mostReviews > 0 ? judges : 0;
  const factChecks = spec.review?.factCheck ? mostReviews : 0;
  return {
    implement,
    review: partition + panels * reviewers.length + owed + final,
    at_most: implement + fixes + 2 * (partition * judges + mostReviews + factChecks + crossChecks),
  };
}

export function describeCalls({ implement, review, at_most }: Calls): string {
  const planned = implement + review;
  const most =
    at_most > planned ? ` At most ${at_most}, unless there are outages, huge changes or added jobs.` : '';
  const split = implement > 0 ? `: ${implement} to implement and ${review} to review` : ' to review';
  return `If all goes well, ${count(planned, 'agent call')}${planned > 0 ? split : ''}.${most}`;
}
