import { SetupError } from '../../base/errors';
import { joinableJobs, joinJobs } from '../../plan/planner/single-agent';
import { hasBegun } from '../model/state';
import type { DispatchRequest, Located, Proposal } from './proposal';
import { withManifest } from './split-review';

export const canJoin = ({ target, spec, again }: Proposal): boolean =>
  !!again && !spec.only && !spec.change && !hasBegun(target.state) && joinableJobs(spec.manifest).length > 0;

/** The target with its tasks as one job. Undefined when they are one already. */
export function forOneAgent({ configFile, target }: Located, { only }: DispatchRequest) {
  const { manifest, state, recorded, run } = target;
  const writers = manifest.jobs.filter((job) => !job.done && !job.check && job.write_allowed.length > 0);
  if (writers.length < 2 || state?.spec.joined) return undefined;
  if (only) throw new SetupError('--single-agent takes the whole plan, so it cannot go with --only.');
  if (hasBegun(target.state))
    throw new SetupError(
      `Jobs of run ${run.id} have begun, so they cannot be joined. Leave out --single-agent, or dispatch the plan with --new.`,
    );
  const jobs = joinableJobs(manifest);
  if (jobs.length === 0)
    throw new SetupError(
      'These jobs cannot be joined, because one fills in a skeleton or waits for a read-only job. To run one at a time, use --max-parallel 1 instead.',
    );
  const { timeouts, maxTurns } = configFile.config;
  const joined = joinJobs(manifest, jobs, { seconds: timeouts.total, turns: maxTurns });
  // The user may have edited the jobs that this replaces.
  const keepAs = recorded && `manifest.before-${Date.now()}.yaml`;
  return { target: { ...withManifest(target, joined.manifest), keepAs }, joined: { id: joined.id, jobs } };
}
