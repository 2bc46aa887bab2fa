import { posix } from 'node:path';
import { cleanText, clip, count, listSome, oneLine } from '../../base/text';
import { isRegularFile, readBlob, readBlobs, sizesOf } from '../../git/objects';
import type { Entry } from '../../git/trees';
import type { Change } from '../gate';
import { isNamedForChecking, judgeReader, NARROWS, programsOf, scriptJudges, type Judges } from './judges';
import { languageOf, outlineOf, type Marker, type Outline, type Test } from './outline';

const MAX_BYTES = 2 * 1024 * 1024;
const QUOTED = 80;
const NOT_OURS =
  /(^|\/)(node_modules|vendor|third_party|dist|_*fixtures?_*|testdata)\/|[._](pb2?|gen|generated|min)[._]/;
const TEST_FILE = /[._](test|spec)\.\w+$|(^|\/)test_[^/]+$/;

/** A way in which a change makes a check easier to pass. */
export interface Weakening {
  kind: Marker['kind'] | 'deleted' | 'settings';
  path: string;
  line?: number;
  /** Follows the path, as in `a.test.js skips the test "adds"`. */
  what: string;
}

/** What judges a run: the commands that test its result, and those that verify its jobs. */
export interface Commands {
  tests: readonly string[];
  verify: readonly string[];
}

interface Outlined {
  path: string;
  before: Outline;
  after: Outline;
}

const quoted = (text: string) => `"${clip(oneLine(text), QUOTED)}"`;

/** Takes from each file's `ours` what its own `theirs` has too, and then what has only moved from another file. */
function unmatched<T>(files: { ours: T[]; theirs: T[] }[], keyOf: (item: T) => string): T[][] {
  const take = (counts: Map<string, number>, item: T, by: number) => {
    const had = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), Math.max(0, had + by));
    return had > 0;
  };
  const spare = new Map<string, number>();
  const left = files.map(({ ours, theirs }) => {
    const own = new Map<string, number>();
    for (const it of theirs) take(own, it, 1);
    const rest = ours.filter((it) => !take(own, it, -1));
    for (const [key, times] of own) spare.set(key, (spare.get(key) ?? 0) + times);
    return rest;
  });
  return left.map((items) => items.filter((it) => !take(spare, it, -1)));
}

function addedMarkers(files: Outlined[]): Weakening[] {
  const sides = files.map(({ before, after }) => ({ ours: after.markers, theirs: before.markers }));
  const added = unmatched(sides, ({ words, test = '' }) => `${words} ${test}`);
  return files.flatMap(({ path }, at) =>
    (added[at] ?? []).map(({ kind, line, words, test }) => {
      const skipped = /only|^f/i.test(words)
        ? 'all other tests'
        : test
          ? `the test ${quoted(test)}`
          : 'tests';
      const what = `${kind === 'skipped' ? `skips ${skipped}` : 'silences a check'} with ${quoted(words)}`;
      return { kind, path, line, what };
    }),
  );
}

const keepsBody = (old: Test, { body }: Test) =>
  old.body.length > 0 && old.body.filter((line) => body.includes(line)).length * 2 > old.body.length;

function deletedTests(files: Outlined[]): Weakening[] {
  const only = (ours: 'before' | 'after', theirs: 'before' | 'after') =>
    unmatched(
      files.map((it) => ({ ours: it[ours].tests, theirs: it[theirs].tests })),
      (it) => it.name,
    );
  const [gone, added] = [only('before', 'after'), only('after', 'before').flat()];
  const isRenamed = (test: Test) => {
    const at = added.findIndex((it) => keepsBody(test, it));
    return at >= 0 && added.splice(at, 1).length > 0;
  };
  return files.flatMap(({ path }, at): Weakening[] => {
    const names = (gone[at] ?? []).filter((it) => !isRenamed(it)).map((it) => quoted(it.name));
    if (names.length === 0) return [];
    const tests = names.length > 1 ? `${count(names.length, 'test')}:` : 'the test';
    return [{ kind: 'deleted', path, what: `no longer has ${tests} ${listSome(names, 5)}` }];
  });
}

/** A test file that declares no test by name, such as a script of assertions, is itself the test. */
function deletedTestFiles({ files }: Change, outlined: Outlined[]): Weakening[] {
  const nameless = new Set(outlined.filter((it) => it.before.tests.length === 0).map((it) => it.path));
  const added = files.filter((it) => !it.before && TEST_FILE.test(it.path));
  return files
    .filter(({ path, after }) => !after && nameless.has(path) && TEST_FILE.test(path))
    .filter(
      ({ path, before }) =>
        !added.some(
          (it) => it.after?.oid === before?.oid || posix.parse(it.path).name === posix.parse(path).name,
        ),
    )
    .map(({ path }) => ({ kind: 'deleted', path, what: 'is a test file, and was deleted' }));
}

function changedJudges(
  path: string,
  read: (text: string) => Judges,
  before: string,
  after: string,
): Weakening[] {
  const judgesIn = (text: string) => (text ? read(text) : new Map<string, string>());
  const [old, now] = [judgesIn(before), judgesIn(after)];
  const oldLines = new Set(before.split('\n'));
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((name): Weakening[] => {
    const [was, is] = [old.get(name), now.get(name)];
    if (was === is || (was === undefined && !NARROWS.test(is ?? ''))) return [];
    const verb = was === undefined ? 'adds' : is === undefined ? 'removes' : 'changes';
    const isPart = (line: string) =>
      (line.match(/[\w-]+/g) ?? ['\0']).every((word) => `${name} ${is ?? ''}`.includes(word));
    const line = after.split('\n').findIndex((it) => !oldLines.has(it) && isPart(it)) + 1 || undefined;
    const isShort = [was, is].every((it) => it && it.length < QUOTED && !it.includes('\n'));
    const how = isShort ? `, from \`${was ?? ''}\` to \`${is ?? ''}\`` : '';
    return [{ kind: 'settings', path, line, what: `${verb} ${name} by which the work is checked${how}` }];
  });
}

/** The files that the commands run, also by way of a package script or a make target. */
async function checkingPrograms({ place, base }: Change, { tests, verify }: Commands): Promise<Set<string>> {
  const names = ['package.json', 'Makefile'];
  const blobs = await readBlobs(
    place,
    names.map((name) => `${base}:${name}`),
  );
  const inner = names.flatMap((name, at) => [
    ...(judgeReader(name, [...tests, ...verify])?.(cleanText(blobs[at]?.toString() ?? '')).values() ?? []),
  ]);
  // A job's own command often runs the very program that the job is to change.
  return new Set([...programsOf(tests), ...programsOf([...verify, ...inner]).filter(isNamedForChecking)]);
}

export async function findWeakenings(change: Change, commands: Commands): Promise<Weakening[]> {
  const { place } = change;
  const sizes = await sizesOf(place, change.files);
  const programs = await checkingPrograms(change, commands);
  const outlined: Outlined[] = [];
  const settings: Weakening[] = [];
  for (const { path, before, after } of change.files) {
    const reader = judgeReader(path, [...commands.tests, ...commands.verify]);
    const isLarge = [before, after].some((it) => (sizes.get(it?.oid ?? '') ?? 0) > MAX_BYTES);
    if (isLarge || NOT_OURS.test(path) || !(reader ?? languageOf(path) ?? programs.has(path))) continue;
    const textOf = async (entry?: Entry) =>
      isRegularFile(entry) ? cleanText((await readBlob(place, entry.oid, path)).toString()) : '';
    const [old, now] = [await textOf(before), await textOf(after)];
    const file = { path, before: outlineOf(path, old), after: outlineOf(path, now) };
    outlined.push(file);
    const isScript = programs.has(path) && !!before && file.before.tests.length === 0;
    const read = reader ?? (isScript ? scriptJudges : undefined);
    if (read) settings.push(...changedJudges(path, read, old, now));
  }
  return [
    ...addedMarkers(outlined),
    ...deletedTests(outlined),
    ...deletedTestFiles(change, outlined),
    ...settings,
  ];
}
