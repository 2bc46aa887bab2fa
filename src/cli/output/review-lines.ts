import path from 'node:path';
import { lockHolder } from '../../base/lock';
import { clip, count, listSome, oneLine } from '../../base/text';
import {
  awaitedModels,
  closedFindings,
  criteriaOf,
  excludedFiles,
  finishedReviews,
  panelsOf,
  passVerdicts,
  recordFolderOf,
  removedFindings,
  type Run,
  type RunState,
} from '../../run';
import { quoted } from './lines';
import { toned, type Line } from '../terminal';

const PASSES = { spec: 'spec compliance', quality: 'code quality', integration: 'integration' };

/** How the review went, apart from its findings: above all, what it did not check. */
export function reviewLines(run: Run, state: RunState): Line[] {
  const panels = panelsOf(state);
  if (!state.spec || !panels.some(([, panel]) => panel.reviews.size > 0)) return [];
  const verdicts = passVerdicts(state);
  const passes = (['spec', 'quality', 'integration'] as const).filter((it) => verdicts[it] !== 'unreviewed');
  const excluded = excludedFiles(state).map(({ path, reason }) => `${path} (${reason})`);
  const [removed, closed] = [removedFindings(state).length, closedFindings(state).length];
  const report = path.join(recordFolderOf(run, state.spec), 'review/consensus.md');
  return [
    [
      toned('bold', 'Review'),
      `: ${passes.map((it) => `${PASSES[it]} ${verdicts[it]}`).join(', ') || (state.spec.reviewers.length > 0 ? 'nothing was read' : 'off')}`,
    ],
    ...(lockHolder(run.lock) ? awaitedModels(state) : []).map((model) =>
      toned(
        'yellow',
        `  ${oneLine(model)} answers only in VS Code. Open this repository there, or stop waiting: shardyard pause ${run.id}`,
      ),
    ),
    ...criteriaOf(state).map(({ criterion, met }): Line => [
      met ? toned('green', '  met   ') : toned('red', '  unmet '),
      clip(oneLine(criterion), 200),
    ]),
    ...panels.flatMap(([id, panel]) =>
      finishedReviews(panel).flatMap(([reviewer, { error, ineligible = [] }]) => {
        if (error !== undefined)
          return [toned('red', `  ${reviewer} could not review ${id}`), ...quoted(error)];
        return ineligible.length > 0
          ? [toned('yellow', `  ${reviewer} skipped ${listSome(ineligible)}`)]
          : [];
      }),
    ),
    ...[...state.crossChecks].flatMap(([reviewer, check]) => [
      toned('red', `  ${reviewer} could not check the findings that only one reviewer made`),
      ...quoted(check.error),
    ]),
    ...(excluded.length > 0 ? [`  Not reviewed: ${listSome(excluded)}`] : []),
    ...(removed > 0 ? [`  Removed ${count(removed, 'finding')} that the diff disproves.`] : []),
    ...(closed > 0 ? [`  ${count(closed, 'finding is', 'findings are')} fixed or dismissed.`] : []),
    toned('dim', `  Report: ${path.relative(process.cwd(), report)}`),
  ];
}
