/**
 * Shardyard's globs: `*` and `?` stay in one segment, `**` crosses segments, dotfiles match, `{a,b}`
 * alternates, `dir/` is everything below dir, and a backslash makes the next character literal.
 * Brackets and parentheses are literal, as in `app/(auth)/[id]/page.tsx`, which glob libraries get wrong.
 * Matching and the partition check share one parser, so they cannot disagree.
 */
export type GlobToken =
  | { kind: 'literal'; char: string }
  /** `?` */
  | { kind: 'one' }
  /** `*` */
  | { kind: 'segment' }
  /** `**` */
  | { kind: 'anything' }
  /** `**` and a slash at the start of a segment: no folder, or any number of them. */
  | { kind: 'folders' };

export interface Scope {
  allow: readonly string[];
  deny: readonly string[];
}

const MAX_ALTERNATIVES = 256;

/** One token list for each alternative. Throws a RangeError when the braces give too many. */
export function parseGlob(glob: string): GlobToken[][] {
  return expandBraces(glob.match(/\\.|./gsu) ?? []).map((chars) => tokenize(chars.join('')));
}

function expandBraces(chars: string[]): string[][] {
  const finished: string[][] = [];
  const open = [chars];
  for (let next = open.pop(); next; next = open.pop()) {
    const options = expandOneGroup(next);
    if (options) open.push(...options.reverse());
    else finished.push(next);
    if (finished.length > MAX_ALTERNATIVES) {
      throw new RangeError(`its braces give more than ${MAX_ALTERNATIVES} alternatives`);
    }
  }
  return finished;
}

/** Braces with no comma, as in `{{name}}/`, are literal. */
function expandOneGroup(chars: string[]): string[][] | undefined {
  const groups: number[][] = [];
  for (const [at, char] of chars.entries()) {
    if (char === '{') groups.push([at]);
    if (char === ',') groups.at(-1)?.push(at);
    const cuts = char === '}' ? groups.pop() : undefined;
    if (!cuts || cuts.length === 1) continue;
    return cuts.map((cut, n) => [
      ...chars.slice(0, cuts[0]),
      ...chars.slice(cut + 1, cuts[n + 1] ?? at),
      ...chars.slice(at + 1),
    ]);
  }
  return undefined;
}

function tokenize(pattern: string): GlobToken[] {
  const whole = pattern.replace(/^(\.\/)+/, '') + (pattern.endsWith('/') ? '**' : '');
  return (whole.match(/\\.|(?<=^|\/)(?:\*{2,}\/)+|\*+|./gsu) ?? []).map((piece): GlobToken => {
    if (piece === '?') return { kind: 'one' };
    if (piece === '*') return { kind: 'segment' };
    if (piece.startsWith('**')) return { kind: piece.endsWith('/') ? 'folders' : 'anything' };
    return { kind: 'literal', char: piece.replace(/^\\(?=.)/s, '') };
  });
}

/** Tracks every position that the tokens so far can reach, so no pattern takes exponential time. */
function matches(tokens: GlobToken[], path: string[]): boolean {
  let reached = [0];
  for (const token of tokens) {
    const next: number[] = [];
    if (token.kind === 'literal' || token.kind === 'one') {
      for (const at of reached) {
        const fits = token.kind === 'one' ? at < path.length && path[at] !== '/' : path[at] === token.char;
        if (fits) next.push(at + 1);
      }
    } else {
      const starts = new Set(reached);
      for (let at = reached[0] ?? 0; at <= path.length; at++) {
        const afterSlash = path[at - 1] === '/';
        const continues = token.kind === 'folders' ? afterSlash : next.at(-1) === at - 1 && !afterSlash;
        if (token.kind === 'anything' || starts.has(at) || continues) next.push(at);
      }
    }
    if (next.length === 0) return false;
    reached = next;
  }
  return reached.at(-1) === path.length;
}

/** macOS spells an accent apart from its letter, and keyboards compose the two. Both spellings match. */
export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  const alternatives = globs.flatMap((glob) => parseGlob(glob.normalize()));
  return (path) => {
    const chars = Array.from(path.normalize());
    return alternatives.some((tokens) => matches(tokens, chars));
  };
}

export function scopeMatcher({ allow, deny }: Scope): (path: string) => boolean {
  const allowed = globMatcher(allow);
  const denied = globMatcher(deny);
  return (path) => allowed(path) && !denied(path);
}

/** The glob that matches this one path. */
export const escapeGlob = (path: string): string => path.replace(/[\\*?{}]/g, '\\$&');
