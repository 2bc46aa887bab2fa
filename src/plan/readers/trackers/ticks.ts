import type { CheckedPlan } from '../../check';
import { applyEdits } from '../../edits-in-file';
import type { Job } from '../../manifest';
import { differsOnlyInTicks } from '../../markdown/ticks';

/**
 * The files that record the finished jobs in their tool's own way, with no other byte changed. `plan` is as it is
 * now, so an item that was reworded after dispatch stays open. `read` gives a file with its BOM and line ends.
 */
export function tickTracker(
  plan: CheckedPlan,
  file: string,
  finished: Job[],
  read: (file: string) => string,
): { file: string; text: string }[] {
  const ran = new Map(finished.map((job) => [job.id, job]));
  const ticks = plan.manifest.jobs.flatMap(({ id, title, body = '', acceptance, done }) => {
    const job = ran.get(id);
    const isSame =
      job?.title === title &&
      differsOnlyInTicks([job.body, ...job.acceptance].join('\n'), [body, ...acceptance].join('\n'));
    return (!done && isSame && plan.ticks?.get(id)) || [];
  });
  const created = ticks.flatMap((tick) => ('create' in tick ? { file: tick.create, text: tick.text } : []));
  const edits = ticks.flatMap((tick) => ('edits' in tick ? tick.edits : []));
  return edits.length === 0 ? created : [...created, { file, text: applyEdits(read(file), edits) }];
}
