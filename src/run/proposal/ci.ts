import type { Config } from '../../base/config';
import { findRemote } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { githubRepoOf } from '../../github/client';
import type { RunSpec } from '../model/spec';
import type { Target } from './target';

/** Where the run reads CI from, if anywhere, and what the user should know when it cannot. */
export async function ciOf(
  repo: Repository,
  config: Config,
  { manifest: { ci_steps = [] }, state }: Target,
): Promise<{ ci?: RunSpec['ci']; warnings: string[] }> {
  const { read, ...limits } = config.ci;
  const { waitForCi: holdsReview } = config.review;
  const remote = read ? await findRemote(repo) : undefined;
  // A run that has read CI keeps its steps, whatever branch or shell it is resumed from.
  const github = (remote && githubRepoOf(remote.url)) ?? (read ? state?.spec.ci?.repo : undefined);
  if (github) return { ci: { ...limits, repo: github, holdsReview }, warnings: [] };
  const cause = read ? 'The repository has no remote on GitHub' : 'ci.read is off';
  return {
    warnings: [
      ...(holdsReview ? [`${cause}, so the review will not wait for CI.`] : []),
      ...ci_steps.map(({ name }) => `${cause}, so the CI step "${name}" is yours to check.`),
    ],
  };
}
