import type { Config, ConfigFile } from '../../base/config';
import { findRemote } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { githubRepoOf } from '../../github/client';
import type { RunSpec, SetupStep, Supervision, DispatchOptions } from '../model/spec';
import type { Target } from './target';
import { formatCommand } from '../../base/process';
import type { Manifest } from '../../plan/manifest';
import { detectSetup } from './detect/setup';
import { sandboxProblem } from '../../agents/sandbox';
import { SetupError } from '../../base/errors';
import { listFiles } from '../../git/objects';
import { detectTests } from './detect/tests';

/* Turns the configuration into the settings that a run keeps. */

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

/** A manifest's own command comes first, then the configured one, then what the lockfiles ask for. */
export async function setupOf(
  repo: Repository,
  tracked: readonly string[],
  { config }: ConfigFile,
  manifest?: Manifest,
): Promise<{ steps: SetupStep[]; warnings: string[] }> {
  const command = manifest?.provision_command ?? config.setup;
  if (command === undefined) return detectSetup(repo, tracked);
  return { steps: command ? [{ command, timeout_sec: manifest?.provision_timeout_s }] : [], warnings: [] };
}

/** The configuration as the gates should see it: whatever prepares a worktree may install their programs. */
export function withSetup(configFile: ConfigFile, steps: readonly SetupStep[]): ConfigFile {
  const setup = steps[0] && formatCommand(steps[0].command);
  return { ...configFile, config: { ...configFile.config, setup } };
}

/** Throws a SetupError when a sandbox is asked for and none can be had. */
export async function supervisionOf({ config, problemAt }: ConfigFile): Promise<Supervision> {
  const { timeouts, maxTurns, retryDelaySeconds, breaker, sandbox } = config;
  const problem = sandbox && (await sandboxProblem());
  if (problem) throw new SetupError([problemAt(['sandbox'], problem)]);
  return { timeouts, maxTurns, retryDelaySeconds, breaker, sandbox };
}

/** What is to run on the merged result. Scripts are read at the run's base, so a resume proposes the same ones. */
export async function testsOf(
  repo: Repository,
  base: string,
  { gates }: Config,
  options: DispatchOptions,
): Promise<Pick<RunSpec, 'test' | 'detectedTests'>> {
  if (options.tests === false || gates.test === false) return {};
  if (gates.test) return { test: gates.test };
  const found = await detectTests(repo, base, await listFiles(repo, base));
  return found.length > 0 ? { detectedTests: found } : {};
}
