import type { ReviewReport } from '../../review/report/report';
import { jobsIn } from '../model/batches';
import type { Judgement } from '../model/events';
import { finishedReviews } from '../model/panel';
import { panelsOf, type RunState } from '../model/state';
import { quorumOf, quorumsOf } from '../model/reviews';
import { closedFindings, runFindings } from '../model/findings';
import { unjudgedCriteria } from './unread';
import { passVerdicts, verdictOf } from './verdict';

const allReviews = (state: RunState) =>
  panelsOf(state).flatMap(([job, panel]) =>
    finishedReviews(panel).map(([name, review]) => ({
      job,
      vendor: panel.vendors.get(name) ?? name,
      ...review,
    })),
  );

/** A review of several jobs is listed for each, and under its own id for what is no one job's. */
export const reviewersHeard = (state: RunState): ReviewReport['reviewers'] =>
  allReviews(state)
    .filter((it) => !it.unread)
    .flatMap(({ job: panel, vendor, error, findings }) =>
      [...jobsIn(state, panel), panel]
        .map((job) => ({
          vendor,
          success: error === undefined,
          error: error ?? null,
          findings_count: findings.filter((it) => (it.job ?? panel) === job).length,
          job,
        }))
        .filter((it) => it.findings_count > 0 || !state.batches.has(it.job)),
    );

/** As the latest round judged them. A criterion is met when every vendor that judged it says so. */
export function criteriaOf(state: RunState): NonNullable<ReviewReport['criteria']> {
  const round = [...state.integrations.keys()].at(-1);
  const byCriterion = new Map<string, { vendor: string; met: boolean; evidence: string }[]>();
  for (const { vendor, criteria = [] } of allReviews(state).filter((it) => it.job === round))
    for (const { criterion, met, evidence } of criteria)
      byCriterion.set(criterion, [...(byCriterion.get(criterion) ?? []), { vendor, met, evidence }]);
  return [...byCriterion].map(([criterion, evidence]) => ({
    criterion,
    met: evidence.every((it) => it.met),
    evidence,
  }));
}

/** The criteria as one verdict. Undefined until they have one. */
export function acceptanceOf(state: RunState): Judgement | undefined {
  const [id, round] = [...state.integrations].at(-1) ?? [];
  if (id === undefined || !round?.criteria.length) return undefined;
  const unmet = runFindings(state).filter((it) => it.criterion !== undefined);
  if (unmet.length > 0) return { verdict: 'fail', reasons: unmet.map((it) => it.description) };
  const { open, met } = quorumOf(state, id);
  if (open || (met && unjudgedCriteria(state).length > 0)) return undefined;
  return met
    ? { verdict: 'pass', reasons: [] }
    : { verdict: 'error', reasons: finishedReviews(round).flatMap(([, it]) => it.error ?? []) };
}

/** The files that no reviewer was shown. */
export function excludedFiles(state: RunState): NonNullable<ReviewReport['excluded']> {
  const excluded = panelsOf(state).flatMap(([, { packets }]) => packets?.selection.excluded ?? []);
  return [...new Map(excluded.map(({ path, reason }) => [path, { path, reason }])).values()];
}

export const removedFindings = (state: RunState): NonNullable<ReviewReport['removed']> =>
  allReviews(state).flatMap(({ vendor, findings, factCheck }) =>
    (factCheck?.decisions ?? []).flatMap(({ index, verdict, ground, evidence_line, reason }) => {
      const { description = '', file_path } = findings[index] ?? {};
      const why = [reason ?? ground, evidence_line].filter(Boolean).join(': ');
      return verdict === 'removed' ? { vendor, description, file_path, reason: why } : [];
    }),
  );

export function reviewReport(state: RunState): ReviewReport {
  const [weakest] = quorumsOf(state).toSorted(
    (a, b) => Number(a.met) - Number(b.met) || a.received - b.received,
  );
  return {
    target: state.spec?.change?.name ?? state.id,
    verdict: verdictOf(state),
    passes: passVerdicts(state),
    reviewers: reviewersHeard(state),
    quorum: { requested: weakest?.needed ?? 0, received: weakest?.received ?? 0, met: weakest?.met ?? false },
    findings: runFindings(state),
    closed: closedFindings(state),
    criteria: criteriaOf(state),
    excluded: excludedFiles(state),
    removed: removedFindings(state),
  };
}
