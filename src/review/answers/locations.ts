import path from 'node:path';
import type { LineRange } from '../../base/finding';

/** A file that a reviewer's words name, as they spelled it. */
interface Mention {
  path: string;
  lines?: LineRange;
}

const LINES = String.raw`(\d+)(?::\d+)?(?: ?[-–] ?L?(\d+))?`;
const FILE_NAME = String.raw`(?<![\w@./\\-])[\w@./\\-]*(?:\w\.[a-z]\w{0,9}|(?:Make|Docker)file)(?![\w/\\-]|\.\w)`;
const MENTION = new RegExp(String.raw`(${FILE_NAME})(?:(?::L?|#L|[\x60'"]?,? \(?lines? )${LINES})?`, 'g');
const PATH_WITH_LINES = new RegExp(String.raw`^(.+?)(?::L?|#L)${LINES}$`);

/** In "40:3" the 3 is a column. "40:43" may be a range, and is taken for one unless it is the end of another. */
const withoutColumns = (text: string) =>
  text.replace(/(\d+):(\d+)/g, (whole, line: string, next: string) =>
    Number(next) < Number(line) || /[-–]/.test(text) ? line : whole,
  );

/** Takes `{start, end}`, `[a, b]`, `12`, `"a-b"`, `"a, b"` and `"L12"`. Line 0 means unknown. */
export function readLineRange(value: unknown): LineRange | undefined {
  const fields: [string, unknown][] = Object.entries(
    typeof value === 'object' && value !== null ? value : [value],
  );
  const parts = fields.filter(([key]) => !/col|char|offset/i.test(key)).map(([, part]) => part);
  const numbers = parts
    .flatMap((part) =>
      typeof part === 'string' ? (withoutColumns(part).match(/\d+/g) ?? []).map(Number) : [part],
    )
    .filter((part): part is number => Number.isSafeInteger(part) && Number(part) > 0)
    .sort((a, b) => a - b);
  const [start] = numbers;
  return start === undefined ? undefined : { start, end: numbers.at(-1) ?? start };
}

const toMention = ([, file = '', start, end]: RegExpExecArray): Mention => ({
  path: file,
  lines: readLineRange([start, end]),
});

/** Everything that looks like a file name. `user.name` does too, so only a commit or a line number settles it. */
export const mentionsIn = (text: string): Mention[] => [...text.matchAll(MENTION)].map(toMention);

/** Reads a field that holds a path, with or without `:line` after it. */
export function readLocation(text: string): Mention {
  const match = PATH_WITH_LINES.exec(text);
  return match ? toMention(match) : { path: text };
}

export const tidyPath = (spelled: string): string =>
  path.posix.normalize(
    spelled
      .replace(/^`(.*)`$/, '$1')
      .replace(/^file:\/\//, '')
      .replaceAll('\\', '/'),
  );

export const withoutDiffPrefix = (file: string): string => file.replace(/^[ab]\//, '');

export const endsWithPath = (file: string, ending: string): boolean =>
  file === ending || file.endsWith(`/${ending}`);

/** 0 when the ranges overlap, 1 when they touch. */
export const linesBetween = (a: LineRange, b: LineRange): number =>
  Math.max(0, a.start - b.end, b.start - a.end);
