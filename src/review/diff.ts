/** About 80,000 tokens, which leaves a model room to read files and to answer. */
export const DIFF_BUDGET = 320_000;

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
const splitBefore = (text: string, marker: string) => text.split(new RegExp(`(?<=\\n)(?=${marker})`));

/** Reads the diff of one file. */
export function readFileDiff(diff: string): { header: string; hunks: Hunk[] } {
  const [header = '', ...rest] = splitBefore(diff, '@@ ');
  const hunks = rest.map((text) => {
    const [first = '', ...lines] = text.split(/(?<=\n)/);
    const [, oldAt, oldSize = 1, newAt, newSize = 1] =
      /-(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(first) ?? [];
    const [oldCount, newCount] = [Number(oldSize), Number(newSize)];
    const [oldStart, newStart] = [Number(oldAt) + (oldCount ? 0 : 1), Number(newAt) + (newCount ? 0 : 1)];
    return { oldStart, oldCount, newStart, newCount, lines };
  });
  return { header, hunks };
}

/** Fills bins in order. An item over the limit gets a bin of its own. */
function pack(items: readonly string[], limit: number): string[][] {
  const bins: string[][] = [];
  let room = 0;
  for (const item of items) {
    if (item.length > room) {
      bins.push([]);
      room = limit;
    }
    bins.at(-1)?.push(item);
    room -= item.length;
  }
  return bins;
}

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
    const slices = text.slice(1, -1).match(new RegExp(`[^]{1,${Math.floor(room / 2)}}`, 'gu')) ?? [];
    return slices.map((slice) => `${header}${text.charAt(0)}${slice}\n`);
  });
}

function splitFile(diff: string, budget: number): string[] {
  if (diff.length <= budget) return [diff];
  const { header, hunks } = readFileDiff(diff);
  const limit = budget - header.length;
  const pieces = hunks.flatMap((hunk) => splitHunk(hunk, limit));
  return pack(pieces, limit).map((bin) => header + bin.join(''));
}

/** Splits a diff into parts within the budget, between files where it can. No line is left out. */
export function splitDiff(diff: string, budget = DIFF_BUDGET): string[] {
  const pieces = splitBefore(diff, 'diff --git ').flatMap((file) => splitFile(file, budget));
  return pack(pieces, budget).map((bin) => bin.join(''));
}
