import { scopeMatcher } from '../base/glob';
import type { Job } from './manifest';
import { commonPath } from './overlap';
import { foldersAbove, patternsOf, plainlyApart, type Pattern } from './patterns';
import type { JobSet } from './precedence';

interface ParsedScope {
  allow: Pattern[];
  deny: Pattern[];
}

/** Finds the jobs that can write one path without comparing every pair of them. */
export class ScopeIndex {
  private readonly scopes = new Map<Job, ParsedScope>();

  private readonly byPath = new Map<string, JobSet>();
  private readonly byGlobFolder = new Map<string, JobSet>();
  private readonly byAnyFolder = new Map<string, JobSet>();

  /** Adds the job, known by `bit`. Returns the jobs added before it that may overlap with it. */
  add(job: Job, bit: JobSet): JobSet {
    const allow = job.write_allowed.flatMap(patternsOf);
    this.scopes.set(job, { allow, deny: job.deny.flatMap(patternsOf) });
    let near = 0n;
    const meet = (sought: Map<string, JobSet>, joined: Map<string, JobSet>, keys: Iterable<string>) => {
      for (const key of new Set(keys)) {
        near |= sought.get(key) ?? 0n;
        joined.set(key, (joined.get(key) ?? 0n) | bit);
      }
    };
    const paths = allow.filter((pattern) => pattern.literal).map((pattern) => pattern.text);
    const globFolders = allow.filter((pattern) => !pattern.literal).map((pattern) => pattern.folder);
    const folders = [...new Set(allow.map((pattern) => pattern.folder))].flatMap(foldersAbove);
    meet(this.byPath, this.byPath, paths);
    meet(this.byAnyFolder, this.byGlobFolder, globFolders);
    meet(this.byGlobFolder, this.byAnyFolder, folders);
    return near & ~bit;
  }

  /** A path that both jobs can write. Throws a RangeError when their patterns are too intricate to tell. */
  sharedPath(a: Job, b: Job): string | undefined {
    const [left, right] = [this.scopes.get(a), this.scopes.get(b)];
    if (!left || !right) return undefined;
    for (const x of left.allow) {
      for (const y of right.allow) {
        if (plainlyApart(x, y)) continue;
        const deny = [...left.deny, ...right.deny].filter((z) => !plainlyApart(x, z) && !plainlyApart(y, z));
        if (x.literal && y.literal && deny.length === 0) return x.text;
        const path = commonPath(
          x.tokens,
          y.tokens,
          deny.map((pattern) => pattern.tokens),
        );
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
