import { globMatcher } from '../base/glob';
import type { Job } from './manifest';
import { Precedence, type JobSet } from './precedence';
import { ScopeIndex } from './scope-index';
import type { Fault } from './validate';

const MAX_REPORTED = 100;

/** Finds jobs that may run together and can write one path. Two that share a lock never run together. */
export function checkPartition(jobs: readonly Job[]): Fault[] {
  const precedence = new Precedence(jobs);
  const scopes = new ScopeIndex();
  const holders = new Map<string, JobSet>();
  const faults: Fault[] = [];
  for (const job of precedence.walk()) {
    if (job.done) continue;
    const bit = precedence.only(job);
    let lockedOut = 0n;
    for (const key of job.locks ?? []) {
      lockedOut |= holders.get(key) ?? 0n;
      holders.set(key, (holders.get(key) ?? 0n) | bit);
    }
    for (const other of precedence.unordered(job, scopes.add(job, bit) & ~lockedOut)) {
      const clash = describeClash(scopes, other, job);
      if (!clash) continue;
      if (faults.length === MAX_REPORTED) {
        return [
          ...faults,
          { job, at: [], message: 'More jobs overlap from here on. Fix those above first.' },
        ];
      }
      const message =
        `Jobs "${other.id}" and "${job.id}" may run together and ${clash}. ` +
        `Order them by adding "${other.id}" to depends_on of "${job.id}", or narrow write_allowed.`;
      const title = `Order these two jobs: "${job.id}" after "${other.id}"`;
      const at = ['write_allowed', ...placeOfClash(scopes, other, job)];
      faults.push({ job, at, message, repair: { kind: 'depend', id: other.id, title } });
    }
  }
  return faults;
}

/** Which of `job`'s paths the other job can write too. None, when the patterns are too complex to tell. */
function placeOfClash(scopes: ScopeIndex, other: Job, job: Job): number[] {
  try {
    const path = scopes.sharedPath(other, job) ?? '';
    const place = job.write_allowed.findIndex((glob) => globMatcher([glob])(path));
    return place < 0 ? [] : [place];
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
}

/** Why two jobs of the index may not run together, as the end of a sentence about them. */
export function describeClash(scopes: ScopeIndex, a: Job, b: Job): string | undefined {
  try {
    const path = scopes.sharedPath(a, b);
    return path === undefined ? undefined : `can both write ${path}`;
  } catch (error) {
    if (error instanceof RangeError) return `${error.message} to rule out an overlap`;
    throw error;
  }
}
