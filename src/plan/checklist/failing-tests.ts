import { subjectOf } from '../ordering/file-cues';
import { isDocument, isTestFile } from '../ordering/task';
import type { Item } from './items';
import { watchesFailure, type Step } from './steps';

const TEST_FIRST =
  /\b(failing|(must|should|to|they|will) fail|fails? (first|until|before)|tdd|tests? first|write first|red)\b/i;
const COMMON =
  /^(tests?|write|create|implement|add|and|the|for|src|with|that|from|unit|integration|contract|failing|story|user)$/;
/** How far below a test its code is looked for. */
const REACH = 60;

function wordsOf({ item }: Step): Set<string> {
  const spaced = item.title.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();
  const words = spaced.match(/\p{L}{3,}/gu) ?? [];
  return new Set(words.filter((word) => !COMMON.test(word)).map((word) => word.replace(/s$/, '')));
}

const makesCode = ({ kind, writes }: Step) =>
  kind === 'builds' && (writes.length === 0 || !writes.every(isDocument));

/**
 * Hands each test that is written before its code to the step that makes it pass, since it could not
 * pass the gates alone. Returns the steps that are left.
 */
export function joinFailingTests(steps: readonly Step[], needs: ReadonlyMap<Item, readonly Item[]>): Step[] {
  let latest: Step | undefined;
  return steps.filter((step, at) => {
    let target = step.kind === 'tests' ? makerOf(step, steps.slice(at + 1, at + REACH), needs) : undefined;
    if (watchesFailure(step) && latest && latest.item.line > step.item.line) target = latest;
    if (!target) return true;
    target.riders.push(step, ...step.riders.splice(0));
    latest = target;
    return false;
  });
}

function makerOf(test: Step, later: Step[], needs: ReadonlyMap<Item, readonly Item[]>): Step | undefined {
  const { item } = test;
  const { phase } = item;
  const makers = later.filter(makesCode);
  if (makers.length === 0) return undefined;
  const near = makers.filter((step) => step.item.phase === phase);
  const waiting = near.find((step) => needs.get(step.item)?.includes(item));
  if (waiting) return waiting;

  const saysSo = [item.title, item.section?.text ?? '', phase.title].some((text) => TEST_FIRST.test(text));
  const leads = phase.items[0]?.section === item.section && /^\W*tests?\b/i.test(item.section?.text ?? '');
  // A phase of nothing but tests is made to pass by the phases after it.
  const isOwnPhase = TEST_FIRST.test(phase.title) || (saysSo && phase.story === undefined);
  const candidates =
    near.length === 0 && isOwnPhase ? makers.filter((step) => step.item.phase.story === undefined) : near;

  const subjects = test.writes.filter(isTestFile).map(subjectOf);
  const namesake = candidates.findLast(({ writes }) =>
    writes.some((path) => subjects.includes(subjectOf(path))),
  );
  if (namesake ?? !(saysSo || leads || followsTests(item))) return namesake;

  // With no better sign, a test passes once the last of its code is there.
  const words = wordsOf(test);
  const own = candidates.filter((step) => step.item.phase === candidates[0]?.item.phase);
  const scores = own.map((step) => [...wordsOf(step)].filter((word) => words.has(word)).length);
  const best = Math.max(...scores);
  return best >= 2 ? own[scores.lastIndexOf(best)] : own.at(-1);
}

/** Only tests stand above it in its phase. */
function followsTests(item: Item): boolean {
  const end = item.phase.items.findIndex((other) => other === item || !/test/i.test(other.title));
  return item.phase.items[end] === item;
}
