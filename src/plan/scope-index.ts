import { scopeMatcher } from '../base/glob';
import type { Job } from './manifest';
import { commonPath } from './overlap';
import { PatternIndex } from './pattern-index';
import { patternsOfScope, plainlyApart, type Pattern } from './patterns';
import type { JobSet } from './precedence';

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
