import { listSome, unbroken } from '../../base/text';
import { finishedReviews, type Panel } from '../journal/panel';
import type { RunState } from '../journal/state';

/* What the reviewers did not read. */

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

/** One sentence for each reason why changed files went unread. */
export function unreadCaveats({ jobs }: RunState): string[] {
  const unread = [...new Map([...jobs.values()].flatMap(unreadIn))];
  return [...new Set(unread.map(([, why]) => why))].map((why) => {
    const paths = unread.filter((it) => it[1] === why).map(([path]) => unbroken(path));
    return `No reviewer read ${listSome(paths)} (${why}).`;
  });
}
