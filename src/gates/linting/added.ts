import { addToList } from '../../base/values';
import { isRegularFile, readBlobs } from '../../git/objects';
import type { Change } from '../gate';
import { diffBlobs, type Hunk, type Version } from '../history';
import type { LintProblem } from './formats';

type Side = keyof Hunk;

/** A problem, described in terms that are the same before and after the change. */
interface Sighting {
  problem: LintProblem;
  /** The file's path at the base. */
  file: string;
  kind: string;
  /** The hunk that holds its line, if the job touched that line. */
  hunk?: number;
  /** For an untouched line, its number at the base. */
  baseLine?: number;
  /** The line's text, in a changed file. */
  code?: string;
}

interface Edit {
  hunks: Hunk[];
  before: string[];
  after: string[];
}

/** Gives a sighting the key under which it is paired, or none when this rule does not apply to it. */
type Rule = (sighting: Sighting, side: Side) => unknown[] | undefined;

const untouched = (it: Sighting) => it.hunk === undefined;

/** The surest evidence comes first, so that what stays unpaired is the copy that the job wrote. */
const SAME_PROBLEM: Rule[] = [
  (it) => (untouched(it) ? [it.file, it.baseLine, it.problem.column] : undefined),
  (it) => (untouched(it) ? [it.file, it.baseLine] : undefined),
  // The problem's line was moved, perhaps to another file.
  (it) => (it.code && !untouched(it) ? [it.file, it.code] : undefined),
  (it) => (it.code && !untouched(it) ? [it.code] : undefined),
  // The problem's line was edited.
  (it) => (untouched(it) ? undefined : [it.file, it.hunk]),
  // The problem is reported at another line, as "too many lines" is.
  (it, side) => (side === 'before' || untouched(it) ? [it.file] : undefined),
  (it, side) => (side === 'after' || untouched(it) ? [it.file] : undefined),
];

/** The problems after the change that are not problems from before it. Each old one excuses one new one. */
export async function addedProblems(
  change: Change,
  origins: ReadonlyMap<string, Version>,
  problems: Record<Side, LintProblem[]>,
  hiddenBefore: readonly string[] = [],
): Promise<LintProblem[]> {
  const fileOf = (side: Side, { path = '' }: LintProblem) =>
    side === 'after' ? (origins.get(path)?.path ?? path) : path;
  const files = new Set([
    ...problems.before.map((problem) => fileOf('before', problem)),
    ...problems.after.map((problem) => fileOf('after', problem)),
  ]);
  const edits = await readEdits(change, origins, files);
  const sight = (side: Side) =>
    problems[side].map((problem) => {
      const file = fileOf(side, problem);
      return { problem, file, kind: kindOf(problem), ...placeIn(edits.get(file), side, problem.line) };
    });

  const old = new Set<Sighting>(sight('before'));
  const unparsed = new Set([
    ...hiddenBefore,
    ...[...old].filter((it) => it.problem.isFatal).map((it) => it.file),
  ]);
  let added: Sighting[] = sight('after');
  for (const rule of SAME_PROBLEM) added = pairOff(old, added, rule);
  // Fixing a file that did not parse uncovers the problems it always had.
  return added.filter((it) => !(unparsed.has(it.file) && untouched(it))).map((it) => it.problem);
}

/** Messages quote line numbers, counts and the file's own name. */
function kindOf({ path, rule, message }: LintProblem): string {
  const nameless = path === undefined ? message : message.replaceAll(path, '');
  return `${rule ?? ''} ${nameless.replace(/\b\d+\b/g, '0')}`;
}

function placeIn(edit: Edit | undefined, side: Side, line: number | undefined): Partial<Sighting> {
  if (!edit || line === undefined) return { baseLine: line };
  const index = edit.hunks.findLastIndex((hunk) => hunk[side].start <= line);
  const above = edit.hunks[index];
  if (!above) return { baseLine: line };
  if (line < above[side].end) return { hunk: index, code: edit[side][line - 1]?.trim() };
  return { baseLine: line - above[side].end + above.before.end };
}

/** Takes each pair out of `old`, and returns what is left of `current`. */
function pairOff(old: Set<Sighting>, current: Sighting[], rule: Rule): Sighting[] {
  const keyOf = (it: Sighting, side: Side) => {
    const key = rule(it, side);
    return key && JSON.stringify([it.kind, ...key]);
  };
  const waiting = new Map<string | undefined, Sighting[]>();
  for (const it of old) {
    const key = keyOf(it, 'before');
    if (key) addToList(waiting, key, it);
  }
  return current.filter((it) => {
    const partner = waiting.get(keyOf(it, 'after'))?.shift();
    return !(partner && old.delete(partner));
  });
}

/** How each of these files changed, by its path at the base. Untouched files are absent. */
async function readEdits(change: Change, origins: ReadonlyMap<string, Version>, files: ReadonlySet<string>) {
  const versions = new Map<string, Partial<Record<Side, string>>>();
  for (const { path, before, after } of change.files) {
    const file = origins.get(path)?.path ?? path;
    if (!files.has(file)) continue;
    const oids = versions.get(file) ?? {};
    if (isRegularFile(before)) oids.before = before.oid;
    if (isRegularFile(after)) oids.after = after.oid;
    versions.set(file, oids);
  }
  const linesOf = async (oid?: string) =>
    oid ? String((await readBlobs(change.place, [oid]))[0]).split('\n') : [];
  const whole = { start: 1, end: Infinity };
  const edits = new Map<string, Edit>();
  for (const [file, { before, after }] of versions) {
    const hunks =
      before && after ? await diffBlobs(change.place, before, after) : [{ before: whole, after: whole }];
    edits.set(file, { hunks, before: await linesOf(before), after: await linesOf(after) });
  }
  return edits;
}
