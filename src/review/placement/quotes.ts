import type { LineRange } from '../../base/finding';

/** A file's lines that are not blank, without their white space, which reviewers seldom copy exactly. */
export interface Source {
  lineCount: number;
  lines: { number: number; text: string }[];
}

/** Anything shorter than this occurs inside other lines by chance. */
const SHORTEST_FRAGMENT = 4;

export const squeeze = (line: string): string => line.replace(/\s+/g, '');

export function toSource(text: string): Source {
  const all = text.split('\n');
  if (all.at(-1) === '') all.pop();
  const lines = all.map((line, at) => ({ number: at + 1, text: squeeze(line) })).filter((line) => line.text);
  return { lineCount: all.length, lines };
}

/** The quote as it stands, then as copied from a numbered listing or from one side of a diff. */
function readings(quote: string, side: 'new' | 'old'): string[][] {
  const lines = quote.split('\n');
  const bare = quote
    .trim()
    .replace(/^`([^`]+)`$/, '$1')
    .split('\n')
    .filter((line) => !/^(```|@@ )/.test(line));
  const unmarked = (line: string) => line.replace(/^\s*[+-]/, '');
  const otherSide = side === 'new' ? '-' : '+';
  return [
    lines,
    bare,
    bare.map((line) => line.replace(/^\s*\d+(\s*[:|→]|\t)/, '')),
    bare.filter((line) => !line.startsWith(otherSide)).map((line) => line.replace(/^[+-]/, '')),
    bare.filter((line) => !line.startsWith(otherSide)).map(unmarked),
  ].map((reading) => reading.map(squeeze).filter(Boolean));
}

const isElision = (line: string) => /^(\/\/|#|\/\*)?(\.\.\.|…)(\*\/)?$/.test(line);

/** A fragment may start and stop in the middle of a line. */
function matchesAt({ lines }: Source, at: number, wanted: string[], fragment: boolean): boolean {
  return wanted.every((want, offset) => {
    const text = lines[at + offset]?.text ?? '';
    const openStart = fragment && offset === 0;
    const openEnd = fragment && offset === wanted.length - 1;
    if (openStart) return openEnd ? text.includes(want) : text.endsWith(want);
    return openEnd ? text.startsWith(want) : text === want;
  });
}

/** Every place where the quoted code stands. A quote that skips lines with `...` is placed by its first part. */
export function findQuote(source: Source, quote: string, side: 'new' | 'old'): LineRange[] {
  const whole = readings(quote, side);
  const firstParts = whole
    .filter((reading) => reading.some(isElision))
    .map((reading) => reading.slice(reading.findIndex((line) => !isElision(line))))
    .map((reading) => (reading.some(isElision) ? reading.slice(0, reading.findIndex(isElision)) : reading));
  for (const wanted of [...whole, ...firstParts].filter((reading) => reading.length > 0)) {
    const fragment = wanted.join('').length >= SHORTEST_FRAGMENT;
    const ranges = source.lines.flatMap(({ number }, at) =>
      matchesAt(source, at, wanted, fragment)
        ? { start: number, end: source.lines[at + wanted.length - 1]?.number ?? number }
        : [],
    );
    if (ranges.length > 0) return ranges;
  }
  return [];
}
