import type { Verification } from '../manifest';
import { plain } from '../markdown/blocks';
import { commandsOfStep, expectsFailure } from '../markdown/gate-commands';
import { needsPerson } from '../markdown/manual';
import type { NamedPaths } from '../markdown/named-paths';
import { isTestFile } from '../ordering/task';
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
export const watchesFailure = ({ kind, item }: Step): boolean =>
  kind === 'verifies' && expectsFailure(item.title);
