import type { GlobToken } from '../base/glob';
import { plainlyApart, type Pattern } from './patterns';

/** Only deny patterns full of wildcards can come near this. */
const MAX_STATES = 50_000;

/**
 * A pattern is read as an automaton. State 2n stands before token n, and state 2n + 1 inside the folders
 * of a `folders` token, which only a slash can end.
 */
function settle(tokens: GlobToken[], state: number): number[] {
  const states = [state];
  for (let at = state; at % 2 === 0 && mayBeEmpty(tokens[at / 2]);) states.push((at += 2));
  return states;
}

const mayBeEmpty = (token?: GlobToken) => !!token && token.kind !== 'literal' && token.kind !== 'one';

function step(tokens: GlobToken[], state: number, char: string): number[] {
  const token = tokens[state >> 1];
  switch (token?.kind) {
    case 'literal':
      return token.char === char ? settle(tokens, state + 2) : [];
    case 'one':
      return char === '/' ? [] : settle(tokens, state + 2);
    case 'segment':
      return char === '/' ? [] : settle(tokens, state);
    case 'anything':
      return settle(tokens, state);
    case 'folders':
      return char === '/' ? settle(tokens, state & ~1) : [state | 1];
    default:
      return [];
  }
}

function literalAt(tokens: GlobToken[], state: number): string[] {
  const token = tokens[state >> 1];
  return token?.kind === 'literal' ? [token.char] : [];
}

const NOT_A_NAME = new Set(['', '.', '..', '.git']);

/** The name being spelt, for as long as it could become one that git never tracks. */
function spell(name: string, char: string): string | undefined {
  if (char === '/') return NOT_A_NAME.has(name) ? undefined : '';
  return '.git'.startsWith(name + char) || name + char === '..' ? name + char : 'ordinary';
}

interface Position {
  path: string;
  name: string;
  left: number;
  right: number;
  /** Every state of each deny pattern, since none of them may accept. */
  denied: number[][];
}

/**
 * The shortest file path that both patterns match and none of `except` does.
 * Throws a RangeError when there are too many states to try.
 */
export function commonPath(a: Pattern, b: Pattern, except: readonly Pattern[]): string | undefined {
  if (plainlyApart(a, b)) return undefined;
  const near = except.filter((it) => !plainlyApart(a, it) && !plainlyApart(b, it));
  if (a.literal && b.literal && near.length === 0) return a.text;
  const deny = near.map(({ tokens }) => tokens);
  return search(a.tokens, b.tokens, deny);
}

/** Runs all the automata at once, breadth first. */
function search(a: GlobToken[], b: GlobToken[], deny: GlobToken[][]): string | undefined {
  const queue: Position[] = [];
  const seen = new Set<string>();
  const visit = (path: string, name: string, lefts: number[], rights: number[], denied: number[][]) => {
    for (const left of lefts) {
      for (const right of rights) {
        const key = `${left} ${right} ${name} ${denied.join(';')}`;
        if (seen.has(key)) continue;
        if (seen.add(key).size > MAX_STATES) throw new RangeError('their patterns are too complex');
        queue.push({ path, name, left, right, denied });
      }
    }
  };
  const start = (tokens: GlobToken[]) => settle(tokens, 0);
  visit('', '', start(a), start(b), deny.map(start));

  for (const { path, name, left, right, denied } of queue) {
    const isDenied = deny.some((tokens, n) => denied[n]?.includes(2 * tokens.length));
    if (left === 2 * a.length && right === 2 * b.length && !isDenied && !NOT_A_NAME.has(name)) return path;
    const required = [...literalAt(a, left), ...literalAt(b, right)];
    const avoided = deny.flatMap((tokens, n) => denied[n]?.flatMap((at) => literalAt(tokens, at)) ?? []);
    // Where both patterns take any character, one that no deny pattern expects is as good as any other.
    for (const char of required.length > 0 ? required : [charOutside(avoided), '/']) {
      const spelt = spell(name, char);
      if (spelt === undefined) continue;
      const next = deny.map((tokens, n) =>
        [...new Set(denied[n]?.flatMap((at) => step(tokens, at, char)))].sort((x, y) => x - y),
      );
      visit(path + char, spelt, step(a, left, char), step(b, right, char), next);
    }
  }
  return undefined;
}

function charOutside(chars: string[]): string {
  let code = 'x'.charCodeAt(0);
  while (chars.includes(String.fromCodePoint(code))) code = code === 0x7a ? 0xe0 : code + 1;
  return String.fromCodePoint(code);
}
