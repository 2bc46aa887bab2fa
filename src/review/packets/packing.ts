import { pack } from '../../base/values';
import { readFileDiff, splitBefore, type Hunk } from './diff';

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
