import type { Problem } from '../base/errors';
import { oneLine } from '../base/text';
import { findCycle } from './graph';
import type { Reading } from './readers/reader';
import { quote } from './validate';

/** Of a long cycle, only this many dependencies are looked up in the text. */
const MAX_SUSPECTS = 8;

/**
 * Reports a cycle on the dependency that is most likely the slip: of those that the plan spells out, the one that
 * points furthest down the plan. Only the user knows for sure, so removing each of the others is a fix too.
 */
export function checkCycle({ manifest: { jobs }, mentionOf, fileOf }: Reading): Problem[] {
  const cycle = findCycle(jobs);
  if (cycle.length === 0) return [];
  const places = new Map(jobs.map((job, place) => [job, place]));
  const suspects = cycle
    .map((job, at) => {
      const need = cycle[(at + 1) % cycle.length] ?? job;
      return { job, need, at, leap: (places.get(need) ?? 0) - (places.get(job) ?? 0) };
    })
    .sort((a, b) => b.leap - a.leap)
    .slice(0, MAX_SUSPECTS)
    .map((edge) => ({ ...edge, mention: mentionOf?.(edge.job, edge.need.id) }))
    .sort((a, b) => Number(!a.mention) - Number(!b.mention));
  const titleOf = ({ job, need }: (typeof suspects)[number]) =>
    `Remove the dependency of ${quote(job.id)} on ${job === need ? 'itself' : quote(need.id)}`;

  return suspects.slice(0, 1).map((suspect) => {
    const { job, at, mention } = suspect;
    const file = fileOf?.(job);
    const [fix, ...otherFixes] = suspects.flatMap((it) =>
      it.mention?.removal && fileOf?.(it.job) === file
        ? { title: titleOf(it), edits: it.mention.removal }
        : [],
    );
    const chain = [...cycle.slice(at), ...cycle.slice(0, at + 1)].map(({ id }) => oneLine(id)).join(' → ');
    const advice = `${titleOf(suspect)}${cycle.length > 1 ? ', or another of them' : ''}`;
    return {
      severity: 'error',
      file,
      line: mention?.line ?? job.line ?? 1,
      message: `These jobs wait for each other in a cycle: ${chain}. ${advice}.`,
      ...(fix && { fix }),
      ...(otherFixes.length > 0 && { otherFixes }),
    };
  });
}
