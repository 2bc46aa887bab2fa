import { toJson } from '../../base/files';
import { formatFindingsFile } from '../../review/answers/findings-file';
import { toMarkdown } from '../../review/report/markdown';
import { reportJson } from '../../review/report/report';
import { toSarif } from '../../review/report/sarif';
import { reviewReport } from '../view/review-report';
import { finishedReviews, removedBy } from '../model/panel';
import { panelOf, panelsOf, type RunState } from '../model/state';

/* The review/ folder of a run's record. */

export type WriteFile = (file: string, text: string) => void;

export const findingsFile = (panel: string, reviewer: string): string =>
  `review/${panel}/findings-${reviewer}-implementation.json`;

export function writeReviews(write: WriteFile, state: RunState, id: string): void {
  const panel = panelOf(state, id);
  if (panel.packets) write(`review/${id}/packet.json`, toJson(panel.packets));
  for (const [name, review] of finishedReviews(panel)) {
    const { findings, error, coverage, ineligible, factCheck } = review;
    const more = { error, coverage, ineligible, removed: removedBy(review) };
    write(findingsFile(id, name), formatFindingsFile(panel.vendors.get(name) ?? name, id, findings, more));
    if (factCheck && findings.length > 0)
      write(`review/${id}/fact-check-${name}.json`, toJson({ version: 1, ...factCheck }));
  }
}

export function writeReports(write: WriteFile, state: RunState): void {
  if (!panelsOf(state).some(([, panel]) => panel.reviews.size > 0)) return;
  const report = reviewReport(state);
  write('review/consensus.json', toJson(reportJson(report)));
  write('review/consensus.sarif', toJson(toSarif(report)));
  write('review/consensus.md', toMarkdown(report));
}
