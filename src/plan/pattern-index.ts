import type { Pattern } from './patterns';

interface Branch<T> {
  next: Map<string, Branch<T>>;
  ending: T[];
  passing: T[];
}

const newBranch = <T>(): Branch<T> => ({ next: new Map(), ending: [], passing: [] });

function fileUnder<T>(root: Branch<T>, key: string, item: T): void {
  let branch = root;
  for (const char of key) {
    branch.passing.push(item);
    const next = branch.next.get(char) ?? newBranch<T>();
    branch.next.set(char, next);
    branch = next;
  }
  branch.ending.push(item);
}

/** The items whose key starts with this one, or is the start of it. */
function lookUp<T>(root: Branch<T> | undefined, key: string): T[][] {
  const lists: T[][] = [];
  let branch = root;
  for (const char of key) {
    if (!branch) break;
    if (branch.ending.length > 0) lists.push(branch.ending);
    branch = branch.next.get(char);
  }
  return branch ? [...lists, branch.ending, branch.passing] : lists;
}

const sizeOf = (lists: unknown[][]) => lists.reduce((sum, list) => sum + list.length, 0);

type Segment = Pattern['leading'][number];

// A slash closes a whole name, so that m1 is not taken for the start of m10.
const headOf = (segment?: Segment) => (segment ? segment.head + (segment.literal ? '/' : '') : '');
const tailOf = (segment?: Segment) =>
  segment ? Array.from(segment.tail).reverse().join('') + (segment.literal ? '/' : '') : '';

/** Texts that every match has at a fixed place. If two patterns overlap, one's is the start of the other's. */
function keysOf({ leading, trailing }: Pattern): string[] {
  const firstWild = leading.findIndex((segment) => !segment.literal);
  const fixed = firstWild < 0 ? leading : leading.slice(0, firstWild + 1);
  return [
    fixed.map(headOf).join(''),
    ...[leading[1], leading[2]].map(headOf),
    ...[trailing[0], trailing[1]].flatMap((segment) => [headOf(segment), tailOf(segment)]),
  ];
}

/** Narrows down the patterns that may overlap with one, by whichever part of it is most telling. */
export class PatternIndex<T> {
  private readonly roots: Branch<T>[] = [];

  add(pattern: Pattern, item: T): void {
    for (const [n, key] of keysOf(pattern).entries()) fileUnder((this.roots[n] ??= newBranch()), key, item);
  }

  /** All items that may overlap with the pattern, or undefined when there are more than `max`. */
  near(pattern: Pattern, max: number): T[] | undefined {
    const fewest = keysOf(pattern)
      .map((key, n) => lookUp(this.roots[n], key))
      .reduce((best, lists) => (sizeOf(lists) < sizeOf(best) ? lists : best));
    return sizeOf(fewest) > max ? undefined : fewest.flat();
  }
}
