import { escapeGlob } from '../../base/glob';
import { faultOfPath } from '../patterns';

const MAX_ALTERNATIVES = 256;
const MAX_LENGTH = 512;
const TOO_MANY = `its "?" and "[…]" give more than ${MAX_ALTERNATIVES} alternatives`;

/** A `]` that comes first in a class is a member of it, and a `[` that never closes is literal. */
const PIECE = /\*+|\[(?:!.|[^!])[^\]]*\]|./gsu;

function membersOf(members: string): string[] {
  if (members.startsWith('!')) throw new RangeError('a class that starts with "[!" is not supported');
  return Array.from(members.matchAll(/(.)(?:-(.))?/gsu)).flatMap(([, from = '', to = from]) => {
    const [first = 0, last = 0] = [from.codePointAt(0), to.codePointAt(0)];
    if (last - first > MAX_ALTERNATIVES) throw new RangeError(TOO_MANY);
    return Array.from({ length: last - first + 1 }, (_, n) => escapeGlob(String.fromCodePoint(first + n)));
  });
}

function choicesFor(piece: string): string[] {
  if (piece.startsWith('*')) return ['**'];
  if (piece === '?') return ['?', '/'];
  return /^\[./s.test(piece) ? [...new Set(membersOf(piece.slice(1, -1)))] : [escapeGlob(piece)];
}

/**
 * Our globs for a pattern of Python's fnmatch, where `*` and `?` cross folders, brackets are classes and
 * braces are literal. Throws a RangeError when there are none that mean the same.
 */
export function fromFnmatch(pattern: string): string[] {
  if (pattern.length > MAX_LENGTH) throw new RangeError(`it is over ${MAX_LENGTH} characters long`);
  let globs = [''];
  for (const piece of pattern.match(PIECE) ?? []) {
    const choices = choicesFor(piece);
    globs = globs.flatMap((glob) => choices.map((choice) => glob + choice));
    if (globs.length > MAX_ALTERNATIVES) throw new RangeError(TOO_MANY);
  }
  // A whole segment of stars stands for at least one folder there, and for none or more here.
  globs = globs.map((glob) => glob.replace(/(?<=^|\/)\*\*\//g, '*/**/'));
  // If the pattern itself is at fault, it is kept for the check to explain.
  return faultOfPath(pattern) ? globs.slice(0, 1) : globs.filter((glob) => !faultOfPath(glob));
}
