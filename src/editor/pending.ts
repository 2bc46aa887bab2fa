import type { RunState } from '../run/state';

export const DEFAULT_RECORD_FOLDER = 'docs/superpowers/execution';

export function mayPassOnResume({ tests, jobs }: RunState): boolean {
  return (
    !!tests?.error ||
    !!tests?.problems.length ||
    [...jobs.values()].some(
      (job) =>
        job.failure?.cause === 'setup' ||
        [...job.reviews.values()].some((it) => it !== 'running' && it.error !== undefined),
    )
  );
}
