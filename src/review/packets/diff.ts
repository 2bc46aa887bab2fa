import type { LineRange } from '../../base/finding';
import { pack } from '../../base/values';

export interface Hunk {
  /** The first line on each side; for an empty side, the line after the gap. */
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  /** Without the `@@` line. Each line keeps its marker and its line break. */
  lines: string[];
}

// Not the `m` flag, which would also see a line start after a carriage return inside a file's text.
const splitBefore = (text: string, marker: string): string[] =>
  text.split(new RegExp(`(?<=\\n)(?=${marker})`));

/** Reads the diff of one file. */
export function readFileDiff(diff: string): { header: string; hunks: Hunk[] } {
  const [header = '', ...rest] = splitBefore(diff, '@@ ');
  const hunks = rest.map((text) => {
    // With diff.suppressBlankEmpty, git leaves the marker off an empty line of context.
    const [first = '', ...lines] = text.split(/(?<=\n)/).map((line) => (line === '\n' ? ' \n' : line));
    const [, oldAt, oldSize = 1, newAt, newSize = 1] =
      /-(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(first) ?? [];
    const [oldCount, newCount] = [Number(oldSize), Number(newSize)];
    const [oldStart, newStart] = [Number(oldAt) + (oldCount ? 0 : 1), Number(newAt) + (newCount ? 0 : 1)];
    return { oldStart, oldCount, newStart, newCount, lines };
  });
  return { header, hunks };
}

/** From the first to the last of these lines that the hunks, which have no context, left alone. */
export function followLines({ start, end }: LineRange, hunks: Hunk[]): LineRange | null {
  let [first, last] = [start, end];
  const covers = ({ oldStart, oldCount }: Hunk, line: number) =>
    oldStart <= line && line < oldStart + oldCount;
  for (const hunk of hunks) if (covers(hunk, first)) first = hunk.oldStart + hunk.oldCount;
  for (const hunk of hunks.toReversed()) if (covers(hunk, last)) last = hunk.oldStart - 1;
  const moved = (line: number) =>
    hunks.reduce((at, it) => (it.oldStart + it.oldCount <= line ? at + it.newCount - it.oldCount : at), line);
  return first <= last ? { start: moved(first), end: moved(last) } : null;
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Without renames, a diff's first line names one path twice, in C quotes if it has odd characters. */
function pathOf(diff: string): string {
  const both = diff.slice('diff --git '.length, diff.indexOf('\n'));
  const name = both.slice(0, (both.length - 1) / 2);
  if (!name.startsWith('"')) return name.slice('a/'.length);
  return name.slice('"a/'.length, -1).replace(/\\([0-7]{3}|.)/g, (_, code: string) => {
    return code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code);
  });
}

export function diffsByFile(diff: string): Map<string, string> {
  const diffs = new Map<string, string>();
  for (const part of splitBefore(diff, 'diff --git ').filter(Boolean)) {
    // A file that became a link has two parts.
    const path = pathOf(part);
    diffs.set(path, (diffs.get(path) ?? '') + part);
  }
  return diffs;
}

/** Slices within the limit, none of which ends inside a character. */
export const sliceText = (text: string, limit: number): string[] =>
  text.match(new RegExp(`[^]{1,${Math.floor(limit / 2)}}`, 'gu')) ?? [];

const HUNK_HEADER_ROOM = 64;

/** Every piece gets a header with its own line numbers. A line over the limit goes on in the next piece. */
function splitHunk({ oldStart, newStart, lines }: Hunk, limit: number): string[] {
  const room = limit - HUNK_HEADER_ROOM;
  return pack(lines, room).flatMap((bin) => {
    const size = (marker: string) => bin.filter((line) => line[0] === ' ' || line[0] === marker).length;
    const side = (start: number, count: number) => `${count ? start : start - 1},${count}`;
    const header = `@@ -${side(oldStart, size('-'))} +${side(newStart, size('+'))} @@\n`;
    oldStart += size('-');
    newStart += size('+');
    const text = bin.join('');
    if (text.length <= room) return header + text;
    return sliceText(text.slice(1, -1), room).map((slice) => `${header}${text.charAt(0)}${slice}\n`);
  });
}

/** Splits one file's diff into pieces within the budget, each with the file's header. No line is left out. */
export function splitFileDiff(diff: string, budget: number): string[] {
  if (diff.length <= budget) return [diff];
  return splitBefore(diff, 'diff --git ').flatMap((part) => {
    if (part.length <= budget) return part;
    const { header, hunks } = readFileDiff(part);
    const limit = budget - header.length;
    const pieces = hunks.flatMap((hunk) => splitHunk(hunk, limit));
    return pack(pieces, limit).map((bin) => header + bin.join(''));
  });
}
