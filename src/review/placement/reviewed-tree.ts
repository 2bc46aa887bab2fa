import path from 'node:path';
import type { LineRange } from '../../base/finding';
import { changedFiles, listFiles, readBlobs, tooLargeToDiff, unifiedDiff } from '../../git/objects';
import { runGit, type GitPlace } from '../../git/plumbing';
import { endsWithPath, tidyPath, withoutDiffPrefix } from '../answers/locations';
import { diffsByFile, readFileDiff, type Hunk } from '../packets/diff';

/** A file's lines that are not blank, without their white space, which reviewers seldom copy exactly. */
export interface Source {
  lineCount: number;
  lines: { number: number; text: string }[];
}

/** Anything shorter than this occurs inside other lines by chance. */
const SHORTEST_FRAGMENT = 4;

export const squeeze = (line: string): string => line.replace(/\s+/g, '');

function toSource(text: string): Source {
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

export interface ReviewedFile {
  path: string;
  after: Source;
  before: Source;
  /** Without context lines. */
  hunks: Hunk[];
}

/** The reviewed commit, read from git, since a reviewer's checkout may have been changed or reused. */
export interface ReviewedTree {
  /** The changed files that the commit still has. */
  changed: string[];
  /** The repository path that a reviewer's spelling means, if the commit has it. */
  resolve: (spelled: string) => string | undefined;
  read: (file: string) => Promise<ReviewedFile>;
  /** Whether any file of the commit has one of these pieces of a line. */
  holdsAny: (texts: readonly string[]) => Promise<boolean>;
}

export async function openReviewedTree(place: GitPlace, base: string, commit: string): Promise<ReviewedTree> {
  const [all, changes] = await Promise.all([listFiles(place, commit), changedFiles(place, base, commit)]);
  const files = new Set(all);
  const changed = changes.filter((it) => it.after).map((it) => it.path);
  const deleted = changes.filter((it) => !it.after).map((it) => it.path);
  const root = `${tidyPath(place.workTree)}/`;

  function resolve(spelled: string) {
    if (files.has(spelled)) return spelled;
    const tidy = tidyPath(spelled);
    if (tidy.startsWith(root)) return [tidy.slice(root.length)].find((file) => files.has(file));
    if (path.win32.isAbsolute(tidy)) {
      // The reviewer's checkout can be anywhere, so the longest ending that is a file wins.
      const parts = tidy.split('/');
      if (parts.includes('node_modules')) return undefined;
      return parts.map((_, at) => parts.slice(at).join('/')).find((file) => files.has(file));
    }
    const short = withoutDiffPrefix(tidy);
    const exact = [tidy, short].find((file) => files.has(file));
    if (exact !== undefined || deleted.includes(short)) return exact;
    const endings = [changed, all].map((list) => list.filter((file) => endsWithPath(file, short)));
    return endings.find((matches) => matches.length === 1)?.[0];
  }

  async function load(file: string): Promise<ReviewedFile> {
    const change = changes.find((it) => it.path === file);
    const isHuge = change && (await tooLargeToDiff(place, [change])).length > 0;
    // A name that is not UTF-8 cannot be given back to git, so a changed file goes by its object ids.
    const names = change
      ? [change.after?.oid ?? `${commit}:${file}`, change.before?.oid ?? `${base}:${file}`]
      : [`${commit}:${file}`, `${base}:${file}`];
    const paths = file.includes('\uFFFD') ? [] : [file];
    const [[after, before], diffs] = await Promise.all([
      readBlobs(place, isHuge ? [] : names),
      change?.after ? unifiedDiff(place, base, commit, { paths, context: 0 }) : '',
    ]);
    const diff = diffsByFile(diffs).get(file) ?? '';
    const source = (blob?: Buffer) => toSource(blob?.toString() ?? '');
    return { path: file, after: source(after), before: source(before), hunks: readFileDiff(diff).hunks };
  }

  const loaded = new Map<string, ReviewedFile>();
  async function read(file: string) {
    const content = loaded.get(file) ?? (await load(file));
    loaded.set(file, content);
    return content;
  }

  async function holdsAny(texts: readonly string[]) {
    const args = ['grep', '--quiet', '--fixed-strings', '-f', '-', commit, '--'];
    return (await runGit(place, args, { input: texts.join('\n'), accept: [1] })).exitCode === 0;
  }
  return { changed, resolve, read, holdsAny };
}
