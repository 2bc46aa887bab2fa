import type { Config } from '../../base/config';
import { findRemote } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { githubRepoOf } from '../../github/client';
import type { Manifest } from '../../plan/manifest';
import type { RunSpec } from '../journal/spec';

/** Where the run reads CI from, if anywhere, and what the user should know when it cannot. */
export async function ciOf(
  repo: Repository,
  config: Config,
  { ci_steps = [] }: Manifest,
): Promise<{ ci?: RunSpec['ci']; warnings: string[] }> {
  const { read, ...limits } = config.ci;
  const { waitForCi: holdsReview } = config.review;
  const remote = read ? await findRemote(repo) : undefined;
  const github = remote && githubRepoOf(remote.url);
  if (github) return { ci: { ...limits, repo: github, holdsReview }, warnings: [] };
  const cause = read ? 'The repository has no remote on GitHub' : 'ci.read is off';
  return {
    warnings: [
      ...(holdsReview ? [`${cause}, so the review will not wait for CI.`] : []),
      ...ci_steps.map(({ name }) => `${cause}, so the CI step "${name}" is yours to check.`),
    ],
  };
}
