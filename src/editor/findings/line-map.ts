import { diffArrays } from 'diff';
import type { LineRange } from '../../base/finding';
import { eachInSlices } from '../slices';

export interface MovedLines extends LineRange {
  /** They no longer read as they did. */
  changed: boolean;
}

/** A diff costs the square of this. Past it, only lines that occur once are matched. */
const MAX_EDITS = 300;

/** Lines are compared without the space around them, so indenting, CRLF and a BOM move nothing. */
async function indexLines(text: string) {
  const lines: string[] = [];
  const places = new Map<string, number | 'several'>();
  await eachInSlices(text.split('\n'), (raw) => {
    const line = raw.trim();
    places.set(line, places.has(line) ? 'several' : lines.length);
    lines.push(line);
  });
  return { lines, places };
}

type Index = Awaited<ReturnType<typeof indexLines>>;

/** Lines that the other text lacks can match nothing, and leaving them out keeps the diff short. */
async function sharedLines({ lines }: Index, other: Index): Promise<number[]> {
  const shared: number[] = [];
  await eachInSlices(lines.entries(), ([at, line]) => other.places.has(line) && shared.push(at));
  return shared;
}

/** For each line of `before` that is still there, its index in `after`. */
async function matchLines(before: Index, after: Index): Promise<Map<number, number>> {
  const [from, to] = [await sharedLines(before, after), await sharedLines(after, before)];
  const comparator = (a: number, b: number) => before.lines[a] === after.lines[b];
  const matches = new Map<number, number>();
  let at = 0;
  for (const part of diffArrays(from, to, { comparator, maxEditLength: MAX_EDITS }) ?? []) {
    if (part.removed) at += part.count;
    else if (!part.added) await eachInSlices(part.value, (line) => matches.set(from[at++] ?? 0, line));
  }
  // A diff sees moved code as deleted, but a line that each text has once can only be itself.
  await eachInSlices(before.places, ([line, place]) => {
    const now = after.places.get(line);
    if (typeof place === 'number' && typeof now === 'number') matches.set(place, now);
  });
  return matches;
}

/** Says where lines of `before` are in `after`. Rewritten or deleted lines go to what stands in their place. */
export async function mapLines(before: string, after: string): Promise<(lines: LineRange) => MovedLines> {
  if (before === after) return (lines) => ({ ...lines, changed: false });
  const [old, now] = [await indexLines(before), await indexLines(after)];
  const matches = await matchLines(old, now);

  function follow(line: number): number {
    let [above, below] = [line, line];
    while (above >= 0 && !matches.has(above)) above--;
    while (below < old.lines.length && !matches.has(below)) below++;
    const top = matches.get(above) ?? -1;
    const bottom = matches.get(below) ?? now.lines.length;
    const room = bottom > top ? Math.max(1, bottom - top - 1) : Infinity;
    return Math.min(top + Math.min(line - above, room), now.lines.length - 1);
  }

  return ({ start, end }) => {
    const first = follow(start - 1);
    const last = Math.max(first, follow(end - 1));
    const changed =
      old.lines.slice(start - 1, end).join('\n') !== now.lines.slice(first, last + 1).join('\n');
    return { start: first + 1, end: last + 1, changed };
  };
}
