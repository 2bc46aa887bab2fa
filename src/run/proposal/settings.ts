import type { Config, ConfigFile } from '../../base/config';
import { detectFormatters } from '../../gates/formatting/formatters';
import { kindsToDetect } from '../../gates/linters';
import { Project } from '../../gates/linting/project';
import { findRemote } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { githubRepoOf } from '../../github/client';
import { scopeMatcher } from '../../base/glob';
import { isProjectFile, PROJECT_FILES } from '../model/own-scripts';
import { scopeOf, type RunSpec, type SetupStep, type Supervision, type DispatchOptions } from '../model/spec';
import type { Target } from './target';
import { formatCommand } from '../../base/process';
import type { Job, Manifest } from '../../plan/manifest';
import { detectSetup } from '../attempt/detect/setup';
import { sandboxProblem } from '../../agents/sandbox';
import { SetupError, type Problem } from '../../base/errors';
import { listFiles } from '../../git/objects';
import { listSome } from '../../base/text';
import { includedFiles } from '../../git/pool/included';
import { filterProblem } from '../workers/checkups';
import { requireSendable } from '../workers/secrets';
import { ownSecrets } from '../jobs/secrecy';
import { declaredCommands } from '../../plan/verification';
import { detectTests } from '../attempt/detect/tests';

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

/** Throws a SetupError for a repository that workers cannot serve. */
export async function workersOf(
  repo: Repository,
  { config: { workers }, problemAt }: ConfigFile,
  head: string,
): Promise<Pick<RunSpec, 'workers'> & { warnings: string[] }> {
  if (!workers) return { warnings: [] };
  const problem = await filterProblem(repo, head);
  if (problem) throw new SetupError([problemAt(['workers'], problem)]);
  const included = await includedFiles(repo);
  const warning = `Workers do not get the files of .worktreeinclude: ${listSome(included, 5)}. Give them what they need in their environment.`;
  return { workers, warnings: included.length > 0 ? [warning] : [] };
}

/** Throws a SetupError if a job's command or a linter has a secret in it, and so could not be sent to workers. */
export async function requireNoSecretCommands(
  { run: { repo }, manifest, file }: Target,
  jobs: readonly Job[],
  { config, problemAt }: ConfigFile,
  base: string,
): Promise<void> {
  const commands = [
    ...jobs.flatMap((job) =>
      declaredCommands(manifest, [job]).map((command) => ({
        command,
        problem: (message: string): Problem => ({ severity: 'error', file, line: job.line, message }),
      })),
    ),
    ...config.gates.lint.map(({ command }, at) => ({
      command: command.join(' '),
      problem: (message: string) => problemAt(['gates', 'lint', at], message),
    })),
  ];
  if (commands.length > 0) await requireSendable(repo, base, commands, await ownSecrets(repo, base));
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

const formats = ({ gates }: Config) => gates.format ?? gates.detectLinters;

export async function formattersOf(
  repo: Repository,
  tracked: readonly string[],
  config: Config,
  steps: readonly SetupStep[],
): Promise<Pick<RunSpec, 'formatters'>> {
  if (!formats(config)) return {};
  const formatters = await detectFormatters(new Project(repo, tracked, steps.length > 0 || !!config.workers));
  return formatters.length > 0 ? { formatters } : {};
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
  config: Config,
  { options, manifest, steps }: { options: DispatchOptions; manifest: Manifest; steps: SetupStep[] },
): Promise<Pick<RunSpec, 'test' | 'detectedTests' | 'ownScripts'>> {
  const { gates, setup } = config;
  const detects = {
    setup: (manifest.provision_command ?? setup) === undefined,
    tests: options.tests !== false && gates.test === undefined,
    linters: kindsToDetect(config),
    formatters: formats(config),
  };
  const detectsAny = detects.setup || detects.tests || detects.formatters || detects.linters.length > 0;
  const tracked = detectsAny ? await listFiles(repo, base) : undefined;
  const found = tracked && detects.tests ? await detectTests(repo, base, tracked, steps) : [];
  return {
    ...(options.tests !== false && gates.test && { test: gates.test }),
    ...(found.length > 0 && { detectedTests: found }),
    ...(tracked && manifest.jobs.some((job) => mayWriteProject(job, tracked)) && { ownScripts: detects }),
  };
}

/** Whether its scope names a project's own files, or takes in the root or a new folder in it. */
function mayWriteProject(job: Job, tracked: readonly string[]): boolean {
  const newFolders = job.write_allowed
    .flatMap((glob) => /^[^/*]+\//.exec(glob) ?? [])
    .filter((folder) => !tracked.some((file) => file.startsWith(folder)));
  const files = [...PROJECT_FILES, ...newFolders.map((folder) => `${folder}package.json`)];
  return job.write_allowed.some(isProjectFile) || files.some(scopeMatcher(scopeOf(job)));
}
