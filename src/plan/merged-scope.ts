import type { Job } from './manifest';
import { commonPath } from './overlap';
import { patternsOfScope, type Pattern } from './patterns';

type JobScope = Pick<Job, 'write_allowed' | 'deny'>;

const isWithin = (pattern: Pattern, others: readonly Pattern[]) =>
  commonPath(pattern, pattern, others) === undefined;

/** Whether all that `glob` keeps out of `allow` is named outright by one of the scopes, as its own to write. */
function onlyMarksOff(glob: string, allow: string[], scopes: readonly JobScope[]): boolean {
  try {
    const denied = patternsOfScope([glob]);
    const named = scopes.flatMap(({ write_allowed, deny }) =>
      patternsOfScope(write_allowed).filter(
        (it) => isWithin(it, denied) && !isWithin(it, patternsOfScope(deny)),
      ),
    );
    return (
      named.length > 0 &&
      patternsOfScope(allow).every((it) =>
        denied.every((other) => commonPath(it, other, named) === undefined),
      )
    );
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

/**
 * One scope for the work of several, which can write nothing that none of them could. Every deny stays, except
 * one that only marks off the files that another of them names.
 */
export function mergeScopes(scopes: readonly JobScope[]): JobScope {
  const allow = [...new Set(scopes.flatMap((it) => it.write_allowed))];
  const deny = [...new Set(scopes.flatMap((it) => it.deny))];
  return { write_allowed: allow, deny: deny.filter((glob) => !onlyMarksOff(glob, allow, scopes)) };
}
