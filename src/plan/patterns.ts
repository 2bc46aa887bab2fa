import { parseGlob, type GlobToken } from '../base/glob';

/** One path segment of a pattern, by the literal text at its two ends. */
interface Segment {
  head: string;
  tail: string;
  literal: boolean;
}

/** One alternative of a glob, with what makes it quick to compare. */
export interface Pattern {
  tokens: GlobToken[];
  /** The pattern without its escapes. */
  text: string;
  literal: boolean;
  /** The deepest folder that holds every match: empty, or ending in a slash. */
  folder: string;
  /** The segments before the first `**`, and those after the last one in reverse. */
  leading: Segment[];
  trailing: Segment[];
}

const WILDCARDS = { one: '?', segment: '*', anything: '**', folders: '**/' };

// Stand-ins for wildcards that no file name contains, unlike `*` and `?`.
const [NEAR, FAR] = ['\uFFFE', '\uFFFF'];
const MARKS = { one: NEAR, segment: NEAR, anything: FAR, folders: `${FAR}/` };

function toSegment(marked: string): Segment {
  const parts = marked.split(NEAR);
  return { head: parts[0] ?? '', tail: parts.at(-1) ?? '', literal: parts.length === 1 };
}

function toPattern(tokens: GlobToken[]): Pattern {
  const spell = (wildcards: typeof MARKS) =>
    tokens.map((token) => (token.kind === 'literal' ? token.char : wildcards[token.kind])).join('');
  const marked = spell(MARKS);
  const pieces = marked.split(FAR);
  const crosses = pieces.length > 1;
  const leading = `${pieces[0] ?? ''}${crosses ? NEAR : ''}`.split('/').map(toSegment);
  const trailing = `${crosses ? NEAR : ''}${pieces.at(-1) ?? ''}`.split('/').map(toSegment).reverse();
  const literal = tokens.every((token) => token.kind === 'literal');
  const fixed = pieces[0]?.split(NEAR)[0] ?? '';
  const folder = fixed.slice(0, fixed.lastIndexOf('/') + 1);
  return { tokens, text: literal ? marked : spell(WILDCARDS), literal, folder, leading, trailing };
}

// Each stage of a check looks at every glob, and the editor checks as the user types.
const parsed = new Map<string, readonly Pattern[]>();
const MAX_REMEMBERED = 10_000;

/** Throws a RangeError when the glob has too many alternatives. */
export function patternsOf(glob: string): readonly Pattern[] {
  if (parsed.size > MAX_REMEMBERED) parsed.clear();
  const patterns = parsed.get(glob) ?? parseGlob(glob).map(toPattern);
  parsed.set(glob, patterns);
  return patterns;
}

/** A scope's patterns with their accents composed, as `globMatcher` reads them. */
export const patternsOfScope = (globs: readonly string[]): Pattern[] =>
  globs.flatMap((glob) => patternsOf(glob.normalize()));

function segmentsClash(a: Segment[], b: Segment[]): boolean {
  for (let at = 0; ; at++) {
    const x = a[at];
    const y = b[at];
    if (!x || !y) return false;
    if (x.literal && y.literal) {
      if (x.head !== y.head) return true;
    } else if (
      !(x.head.startsWith(y.head) || y.head.startsWith(x.head)) ||
      !(x.tail.endsWith(y.tail) || y.tail.endsWith(x.tail))
    ) {
      return true;
    }
  }
}

/** A quick proof that no path matches both. Where it finds none, `commonPath` searches. */
export const plainlyApart = (a: Pattern, b: Pattern): boolean =>
  a.literal && b.literal
    ? a.text !== b.text
    : segmentsClash(a.trailing, b.trailing) || segmentsClash(a.leading, b.leading);

/** The folders above a path, from the root (an empty string) down, each ending in a slash. */
export const foldersAbove = (path: string): string[] => [
  '',
  ...Array.from(path.matchAll(/\//g), (slash) => path.slice(0, slash.index + 1)),
];

/** Why a pattern's text cannot name files of the repository, as the end of a sentence. */
export function faultOfPath(path: string): string | undefined {
  const names = path.split('/');
  if (/^(\/|~(\/|$)|[a-z]:\/)/i.test(path) || names.includes('..')) {
    return 'can leave the repository. Write it from the root of the repository, without ".."';
  }
  if (names.some((name) => name.toLowerCase() === '.git')) return "is inside git's own folder. Remove it";
  if (names.includes('') || names.includes('.'))
    return 'has an empty or "." part and matches no file. Remove that part';
  return undefined;
}
