import { clip, oneLine } from '../../base/text';
import { latestGates, type JobState } from '../model/job-state';
import { takenOnTrust } from '../model/reviews';
import type { RunState } from '../model/state';

/* Jobs that are done though no command showed that they work. */

const MAX_QUOTED = 300;

/** One of its commands failed, and was excused because it fails without the job's work too. */
export const hasExcusedFailure = (job: JobState): boolean =>
  job.status === 'done' && latestGates(job).some((it) => it.gate === 'verify' && it.unchecked.length > 0);

export const uncheckedCaveats = (state: RunState): string[] => [
  ...[...state.jobs]
    .filter(([, job]) => hasExcusedFailure(job))
    .map(([id]) => `Job ${id} is unchecked: one of its commands fails, as it did before the job.`),
  ...takenOnTrust(state).map(
    ({ id, said }) => `No command checked job ${id}. Its agent said: ${clip(oneLine(said), MAX_QUOTED)}`,
  ),
];
