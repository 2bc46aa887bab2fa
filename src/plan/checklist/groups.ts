import { posix } from 'node:path';
import { isDocument, isTestFile } from '../ordering/task';
import type { Item, Phase } from './items';
import { WRITES_TESTS, type Step } from './steps';

/** The steps that become one job. */
export interface Group {
  steps: [Step, ...Step[]];
  phase: Phase;
  /** The group need not wait for its parallel neighbours. */
  parallel: boolean;
}

/** Beyond these, steps on the same files are no longer small, and start another job. */
const MAX_STEPS = 10;
const MAX_CHARACTERS = 6000;
const LOOK_BACK = 30;

export const allSteps = ({ steps }: Group): Step[] =>
  steps.flatMap((step) => [step, ...step.riders]).sort((a, b) => a.item.line - b.item.line);

const filesOf = (steps: readonly Step[]) => [...new Set(steps.flatMap(({ writes }) => writes))];
const isCheck = (group: Group) => group.steps[0].kind === 'check';
const isParallel = ({ item, writes }: Step) =>
  item.parallel || (writes.length > 0 && writes.every(isDocument));

/** Groups the steps of one phase, and returns the groups in the order they are to run in. */
export function groupSteps(steps: readonly Step[], needs: ReadonlyMap<Item, readonly Item[]>): Group[] {
  const groups: Group[] = [];
  for (const step of steps) {
    const at = step.kind === 'check' ? -1 : hostOf(step, groups, needs);
    const [host] = at < 0 ? [] : groups.splice(at, 1);
    const parallel = step.kind !== 'check' && isParallel(step);
    if (host) {
      host.steps.push(step);
      host.parallel &&= parallel;
    }
    groups.push(host ?? { steps: [step], phase: step.item.phase, parallel });
  }
  return groups;
}

/** The place of the group that a step joins, or -1. That group then moves to the end. */
function hostOf(step: Step, groups: Group[], needs: ReadonlyMap<Item, readonly Item[]>): number {
  const last = groups.at(-1);
  if (!last || isCheck(last)) return -1;
  if (step.writes.length === 0 || last.steps.every(({ writes }) => writes.length === 0))
    return groups.length - 1;

  const awaited = new Set<Item>();
  for (let at = groups.length - 1, group; at >= groups.length - LOOK_BACK && (group = groups[at]); at--) {
    // A group may pass only those that could have run beside it.
    const isBeside =
      group.parallel && last.parallel && group.steps[0].item.section === last.steps[0].item.section;
    if (group !== last && !isBeside) break;
    if (sharesFiles(step, group) && !allSteps(group).some(({ item }) => awaited.has(item))) return at;
    for (const { item } of needs.size > 0 ? allSteps(group) : [])
      for (const needed of needs.get(item) ?? []) awaited.add(needed);
  }
  return -1;
}

function sharesFiles(step: Step, { steps }: Group): boolean {
  const isSame =
    step.writes.every((path) => steps.some(({ writes }) => writes.includes(path))) ||
    steps.every(({ writes }) => writes.every((path) => step.writes.includes(path)));
  if (!isSame || steps.length >= MAX_STEPS) return false;
  const blocks = [...steps, step].flatMap(({ item }) => item.blocks);
  return blocks.reduce((sum, { text }) => sum + text.length, 0) <= MAX_CHARACTERS;
}

const SETS_UP =
  /^(set ?up|initiali[sz]e|scaffold|bootstrap|install)\b|\b(project|directory|folder) structure\b|\bset-?up$/i;
/** A task with more bullets than this is work of its own, which its neighbours' files will not hold. */
const MAX_DETAILS = 3;
/** How many of the tasks before it lend their files to a task that names none. */
const MAX_SCOPE_SOURCES = 12;
const ADDS_FILES = /^(create|implement|build|write|generate)\b/i;
const ABOUT_DOCUMENTS = /\b(doc(s|ument\w*)?|readme|guid(e|ance)|changelog|research)\b/i;
const TEST_FILES = [
  '**/{test,tests,__tests__}/**',
  '**/*{.test,.spec,_test,_spec,Test,Tests}.*',
  '**/test_*',
];

interface GroupScope {
  /** Empty when the files are not known. */
  writes: string[];
  /** The steps that name no file, and were given those of the phase or the usual test files. */
  guessed: Step[];
}

/** `named` has the files of each task of the phase that names any, ticked ones too. */
export function scopeOfGroup(group: Group, named: readonly [Item, string[]][]): GroupScope {
  if (isCheck(group)) return { writes: [], guessed: [] };
  const steps = allSteps(group);
  const own = filesOf(steps);
  const guessed = steps.filter(
    ({ kind, writes }) => writes.length === 0 && (kind === 'builds' || kind === 'tests'),
  );
  const builders = guessed.filter(({ kind }) => kind === 'builds');
  const end = steps.at(-1)?.item.line ?? 0;
  const upTo = builders.length > 0 ? named.findLastIndex(([item]) => item.line <= end) + 1 : 0;
  const before = named.slice(Math.max(0, upTo - MAX_SCOPE_SOURCES), upTo);
  const known = [...new Set([...own, ...before.flatMap(([, paths]) => paths)])];

  const hasCode = known.some((path) => !isDocument(path) && !isTestFile(path));
  const isCovered = ({ item }: Step) =>
    item.blocks.length <= MAX_DETAILS &&
    !SETS_UP.test(item.title) &&
    (ABOUT_DOCUMENTS.test(`${item.phase.title} ${item.title}`) ? known.some(isDocument) : hasCode);
  if (builders.length > Math.max(2, named.length) || !builders.every(isCovered))
    return { writes: [], guessed: [] };
  if (builders.some(({ item }) => ADDS_FILES.test(item.title))) {
    const folders = known
      .filter((path) => /^[^*]+\/[^/]+$/.test(path) && !isTestFile(path))
      .map((path) => `${posix.dirname(path)}/`);
    known.push(...new Set(folders.filter((folder) => !known.includes(folder))));
  }
  const testsInPassing = steps.some(({ item }) =>
    item.blocks.slice(1).some(({ text }) => WRITES_TESTS.test(text)),
  );
  const needsTests =
    (guessed.length > builders.length || (testsInPassing && known.length > 0)) && !own.some(isTestFile);
  return { writes: needsTests ? [...known, ...TEST_FILES] : known, guessed };
}
