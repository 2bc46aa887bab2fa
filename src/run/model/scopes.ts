import { escapeGlob } from '../../base/glob';
import type { Grant } from '../../gates/protected-files';
import type { Job } from '../../plan/manifest';
import { mergeScopes } from '../../plan/merged-scope';
import { approvedScope, grantedScope } from './job-state';
import { droppedBy } from './spec';
import { jobState, type DispatchedState, type RunState } from './state';

/** What the given jobs could write, with what the user let them and without what the user dropped. */
export const scopeOfAll = (state: RunState, owners: Job[]) =>
  mergeScopes(
    owners.map((job) => ({
      write_allowed: approvedScope(job, jobState(state, job.id)).allow.filter(
        (glob) => !droppedBy(job).map(escapeGlob).includes(glob),
      ),
      deny: job.deny,
    })),
  );

export const grantOf = (state: DispatchedState, job: Job): Grant => ({
  ...grantedScope(job, jobState(state, job.id)),
  locks: job.locks,
  recordFolder: state.spec.recordFolder,
});
