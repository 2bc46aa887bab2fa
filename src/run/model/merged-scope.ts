import type { Job } from '../../plan/manifest';
import { mergeScopes } from '../../plan/merged-scope';
import { approvedScope } from './job-state';
import { jobState, type RunState } from './state';

/** What the given jobs could write, with what the user let them. */
export const scopeOfAll = (state: RunState, owners: Job[]) =>
  mergeScopes(
    owners.map((job) => ({
      write_allowed: approvedScope(job, jobState(state, job.id)).allow,
      deny: job.deny,
    })),
  );
