import type { Hold } from './hold';
import { isBinary } from './secrets';

/** These quote other files or a protocol, line ends and all. */
const QUOTING = /\.(patch|diff|eml|http|snap|golden)$/i;

/** Where the first line end of each kind is. */
function firstEnds(bytes: Buffer): { CRLF: number; LF: number } {
  let bare = bytes.indexOf(10);
  while (bare >= 0 && bytes[bare - 1] === 13) bare = bytes.indexOf(10, bare + 1);
  return { CRLF: bytes.indexOf('\r\n'), LF: bare };
}

export function hasMixedEnds(file: string, bytes: Buffer): boolean {
  return !QUOTING.test(file) && !isBinary(bytes) && Object.values(firstEnds(bytes)).every((at) => at >= 0);
}

/** For a file that is mixed now. */
export function findMixing(path: string, before: Buffer, after: Buffer): Hold[] {
  const old = firstEnds(before);
  if (old.CRLF >= 0 === old.LF >= 0) return [];
  const [kept, added] = old.CRLF >= 0 ? (['CRLF', 'LF'] as const) : (['LF', 'CRLF'] as const);
  const reason = `had only ${kept} line ends, and now has ${added} too`;
  const line = lineAt(after, firstEnds(after)[added]);
  return [{ rule: 'line-ends', path, line, reason, advice: `End every line with ${kept}.` }];
}

export function lineAt(bytes: Buffer, offset: number): number {
  let line = 1;
  for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0 && at < offset;) line++;
  return line;
}
