import { clip, listSome, oneLine, unbroken } from '../../base/text';
import { finishedReviews, type Panel } from '../model/panel';
import { readsJobs } from '../model/batches';
import { panelsOf, type RunState } from '../model/state';
import { quorumOf } from '../model/reviews';

/* What the reviewers did not read or judge. */

/** Whether any reviewer who answered was shown a line of this change. */
export const wasShown = (panel: Panel): boolean =>
  panel.packets?.selection.selected.length !== 0 && finishedReviews(panel).some(([, it]) => !it.unread);

function unreadIn(panel: Panel): [path: string, why: string][] {
  const skips = finishedReviews(panel)
    .filter(([, it]) => it.error === undefined)
    .map(([, it]) => new Set(it.coverage?.skipped.map(({ path }) => path)));
  const { excluded = [], selected = [] } = panel.packets?.selection ?? {};
  return [
    ...excluded.map(({ path, detail, reason }): [string, string] => [path, detail ?? reason]),
    ...selected
      .filter(({ path }) => skips.length > 0 && skips.every((it) => it.has(path)))
      .map(({ path }): [string, string] => [path, 'every reviewer skipped it']),
  ];
}

/** Those of the latest round that its reviewers left without a verdict, as a script may. */
export function unjudgedCriteria(state: RunState): string[] {
  const [id, round] = [...state.integrations].at(-1) ?? [];
  if (id === undefined || !round || quorumOf(state, id).open) return [];
  const judged = new Set(finishedReviews(round).flatMap(([, it]) => it.criteria?.map((it) => it.criterion)));
  return round.criteria.filter((it) => it.trim() !== '' && !judged.has(it));
}

/** One sentence for each reason why changed files went unread, and one for the criteria. */
export function unreadCaveats(state: RunState): string[] {
  const unread = [
    ...new Map(panelsOf(state).flatMap(([id, panel]) => (readsJobs(state, id) ? unreadIn(panel) : []))),
  ];
  const files = [...new Set(unread.map(([, why]) => why))].map((why) => {
    const paths = unread.filter((it) => it[1] === why).map(([path]) => unbroken(path));
    return `No reviewer read ${listSome(paths)} (${why}).`;
  });
  const criteria = unjudgedCriteria(state).map((it) => `"${clip(oneLine(it), 80)}"`);
  return criteria.length > 0
    ? [
        ...files,
        `No reviewer judged the acceptance ${criteria.length > 1 ? 'criteria' : 'criterion'} ${listSome(criteria)}.`,
      ]
    : files;
}
