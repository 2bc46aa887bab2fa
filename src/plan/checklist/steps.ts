import type { Verification } from '../manifest';
import { plain } from '../markdown/blocks';
import { commandsOfStep, expectsFailure } from '../markdown/gate-commands';
import { needsPerson } from '../markdown/manual';
import type { NamedPaths } from '../markdown/named-paths';
import { subjectOf } from '../ordering/file-cues';
import { isDocument, isTestFile } from '../ordering/task';
import type { Item } from './items';

/** An open task, and what kind of work it is. */
export interface Step extends NamedPaths {
  item: Item;
  kind: 'builds' | 'tests' | 'verifies' | 'check' | 'manual' | 'parent';
  verify: Verification[];
  /** Steps that go wherever this one goes: its parent, and the tests that it makes pass. */
  riders: Step[];
}

const VERIFIES =
  /^((final|full|code) )?(re-?run|run|verify|validate (that|all|quickstart)|confirm|ensure (that )?(all|the|existing) (\w+ )?(tests|build)|check (that|all)|checkpoint|verification|validation:|execut(e|ion of)|(lint|build|type-?check|tests?)( and \w+)?:? `)/i;
const ALSO_WRITES =
  /(^|\b(?:and|then) |[,;:] )(add|create|write|implement|update|document(ing)?|record|save|capture|generate|remove|refactor|commit)\b/im;
const FIXES = /\b(fix(ing)?|resolve|address)\b/i;
export const WRITES_TESTS =
  /^(write|add|create|implement|extend|update)( (?!(and|with|for|to|in)\b)[\w/-]+){0,4} (xc)?tests?\b(?!\/| (data|helper|runner|harness|mode))|^((unit|contract|integration|e2e|cli|property|component|failing) )+tests?\b/i;

export function toStep(item: Item, paths: NamedPaths): Step {
  const step = (kind: Step['kind'], verify: Verification[] = []): Step => {
    const writesNothing = kind === 'verifies' || kind === 'check';
    const own = writesNothing ? { writes: [], reads: [...paths.writes, ...paths.reads] } : paths;
    return { item, kind, verify, riders: [], ...own };
  };
  if (item.children.some(({ ticked }) => !ticked)) return step('parent');
  const tags = item.blocks[0]?.text.slice(0, 60) ?? '';
  if (needsPerson(item.title) || /\[(manual|human)\]/i.test(tags)) return step('manual');

  const prose = item.blocks
    .map(({ kind, text }) => (kind === 'code' ? '' : text.replace(/`[^`]*`/g, '')))
    .join('\n');
  if (VERIFIES.test(item.title) && !ALSO_WRITES.test(plain(prose))) {
    const { gates, others } = commandsOfStep(item.blocks);
    if (gates.length > 0 && others.length === 0 && !asksForMore(item)) return step('check', gates);
    if (!FIXES.test(prose) && !/\b(migrat|generat|install|format)/i.test(item.title)) return step('verifies');
  }
  const onlyTests =
    paths.writes.length > 0 && paths.writes.every((path) => isTestFile(path) && !path.endsWith('/'));
  const saysTests = WRITES_TESTS.test(plain(item.title)) && paths.writes.every(isTestFile);
  return step(onlyTests || saysTests ? 'tests' : 'builds');
}

/** A passing command must not stand for a judgement, as in "Run `npm test` and review the diff". */
function asksForMore({ title, blocks }: Item): boolean {
  const details = blocks
    .slice(1)
    .filter(({ kind, text }) => kind !== 'code' && !/`|^[*_]|^expected/i.test(text));
  const clauses = title
    .replace(/`[^`]*`|\([^()]*\)/g, '')
    .split(/[;,]|\.\s|\band\b|\bthen\b/i)
    .slice(1);
  return [...clauses, ...details.map(({ text }) => text)].some(
    (text) =>
      /\p{L}/u.test(text.replace(/\b(run|in|from|verify|confirm)\b/gi, '')) &&
      !FIXES.test(text) &&
      !/\b(pass\w*|green|succe\w+|clean\w*|compiles?|ask the user|no (\w+ )?(errors|regressions|failures|warnings))\b/i.test(
        text,
      ),
  );
}

/** "Run the new tests and see them fail". */
const watchesFailure = ({ kind, item }: Step): boolean => kind === 'verifies' && expectsFailure(item.title);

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
