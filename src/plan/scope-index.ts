import { scopeMatcher } from '../base/glob';
import type { Job } from './manifest';
import { commonPath } from './overlap';
import { patternsOfScope, plainlyApart, type Pattern } from './patterns';
import type { JobSet } from './precedence';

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
class PatternIndex<T> {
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

interface ParsedScope {
  allow: Pattern[];
  deny: Pattern[];
}

interface Writers {
  pattern: Pattern;
  jobs: JobSet;
}

/** Finds the jobs that can write one path without comparing every pair of them. */
export class ScopeIndex {
  private readonly scopes = new Map<Job, ParsedScope>();
  private readonly writers = new Map<Pattern, Writers>();
  private readonly index = new PatternIndex<Writers>();
  private all: JobSet = 0n;

  /** Adds the job, known by `bit`. Returns the jobs added before it that may overlap with it. */
  add(job: Job, bit: JobSet): JobSet {
    const allow = patternsOfScope(job.write_allowed);
    this.scopes.set(job, { allow, deny: patternsOfScope(job.deny) });
    const near = allow.reduce((jobs, pattern) => jobs | this.writersNear(pattern), 0n);
    for (const pattern of allow) {
      const writers = this.writers.get(pattern) ?? { pattern, jobs: 0n };
      if (!this.writers.has(pattern)) this.index.add(pattern, writers);
      this.writers.set(pattern, writers);
      writers.jobs |= bit;
      this.all |= bit;
    }
    return near;
  }

  /** When much is near, naming every job is quicker, since most are then ordered and never compared. */
  private writersNear(pattern: Pattern): JobSet {
    const near = this.index.near(pattern, Math.max(32, this.writers.size / 8));
    return (
      near?.reduce((jobs, it) => (plainlyApart(pattern, it.pattern) ? jobs : jobs | it.jobs), 0n) ?? this.all
    );
  }

  /** A path that both jobs can write. Throws a RangeError when their patterns are too complex to tell. */
  sharedPath(a: Job, b: Job): string | undefined {
    const [left, right] = [this.scopes.get(a), this.scopes.get(b)];
    if (!left || !right) return undefined;
    const deny = [...left.deny, ...right.deny];
    for (const x of left.allow) {
      for (const y of right.allow) {
        const path = commonPath(x, y, deny);
        if (path !== undefined) return x.literal || y.literal ? path : natural(path, [a, b]);
      }
    }
    return undefined;
  }
}

/** `src/x.test.ts` makes the point better than the shortest witness, `src/.test.ts`. */
function natural(path: string, jobs: Job[]): string {
  const named = path.replace(/(^|\/)\.(?=[^/]*$)/, '$1x.');
  return jobs.every((job) => scopeMatcher({ allow: job.write_allowed, deny: job.deny })(named))
    ? named
    : path;
}
