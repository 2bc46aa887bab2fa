import { setTimeout as sleep } from 'node:timers/promises';
import { billingWarning } from '../../agents/backends';
import { loadConfig, type ConfigFile } from '../../base/config';
import { SetupError, type Problem } from '../../base/errors';
import { scopeMatcher } from '../../base/glob';
import { lockHolder } from '../../base/lock';
import { listSome, oneLine } from '../../base/text';
import { resolveLinters } from '../../gates/linters';
import { ignoredPaths, uncommittedFiles } from '../../git/checkout';
import { listFiles } from '../../git/objects';
import { WorktreePool } from '../../git/pool';
import { headCommit, requireRecentGit, userIdentity, type Repository } from '../../git/repository';
import { dependencyClosure } from '../../plan/graph';
import type { Job } from '../../plan/manifest';
import { JOURNAL_VERSION } from '../journal/events';
import { isSettled } from '../journal/job-state';
import { readState, type JournalWriter } from '../journal/journal';
import { isAdded, scopeOf, type DispatchOptions, type RunSpec } from '../journal/spec';
import { jobState, selectedJobs, type DispatchedState } from '../journal/state';
import { asWriter } from '../journal/writer';
import { tracesRequirements } from '../runner/contracts';
import { hasWork } from '../schedule/scheduler';
import { freezeDocuments } from './documents';
import { requireFastPath } from './fast-path';
import { findInherited } from './inherited';
import { Staffing } from './staffing';
import { setupOf, supervisionOf, withSetup } from './supervision';
import { readSkeleton, type Skeleton } from './swarm';
import { findTarget, targetOfPlan, writeRecord, type Reuse, type Target } from './target';
import { testsOf } from './tests';

const DEFAULT_PARALLEL = 4;
const POLL_MS = 20;

export interface DispatchRequest extends DispatchOptions {
  only?: string[];
  /** Start a new run even if this file has an open one. */
  fresh?: boolean;
}

/** What a dispatch would do. Making one changes nothing. */
export interface Proposal {
  target: Target;
  spec: RunSpec;
  /** The jobs that have yet to finish. */
  jobs: Job[];
  warnings: Problem[];
  /** False when the user has already confirmed exactly this. */
  needsConfirming: boolean;
  /** Files in the jobs' scopes whose edits the agents will not see. */
  uncommitted: string[];
}

/** A plan's or manifest's path, a run's id, or a skeleton. */
export type PlanName = string | Skeleton;

async function locate(repo: Repository, cwd: string, name: PlanName, reuse: Reuse) {
  const configFile = loadConfig(repo.workTree);
  const { recordFolder, stance } = configFile.config;
  const head = await headCommit(repo);
  const tracked = await listFiles(repo, head);
  const around = { repo, tracked, recordFolder, stance };
  const target = await (typeof name === 'string'
    ? findTarget(around, cwd, name, reuse)
    : targetOfPlan(around, await readSkeleton(repo, name, tracked), reuse));
  return { configFile, head, tracked, target };
}

/** Writes the run's record without running anything. */
export async function materialize(repo: Repository, cwd: string, name: PlanName) {
  const { target } = await locate(repo, cwd, name, 'undispatched');
  return { run: target.run, manifestFile: writeRecord(target), warnings: target.problems };
}

/** Checks all that can be checked before an agent is paid. Throws a SetupError for what would stop the run. */
export async function propose(
  repo: Repository,
  cwd: string,
  name: PlanName,
  request: DispatchRequest,
): Promise<Proposal> {
  const { configFile, head, tracked, target } = await locate(
    repo,
    cwd,
    name,
    request.fresh ? 'none' : 'open',
  );
  await requireRecentGit(repo);
  WorktreePool.folderFor(repo);
  keepStartedJobs(target);
  const { config } = configFile;
  const { state, source, recordFolder } = target;
  const inherited =
    state || request.fresh
      ? { done: state?.spec.inherited ?? [], warnings: [] }
      : await findInherited(repo, target, head);
  const manifest = {
    ...target.manifest,
    jobs: target.manifest.jobs.map((job) => (inherited.done.includes(job.id) ? { ...job, done: true } : job)),
  };
  const earlier = state?.spec.options;
  const options: DispatchOptions = {
    backend: request.backend ?? earlier?.backend,
    maxParallel: request.maxParallel ?? earlier?.maxParallel,
    review: request.review ?? earlier?.review,
    tests: request.tests ?? earlier?.tests,
    unattended: request.unattended ?? earlier?.unattended,
    budget: request.budget ?? earlier?.budget,
    jobBudget: request.jobBudget ?? earlier?.jobBudget,
  };
  const only = select(target, request.only);
  const chosen = manifest.jobs.filter((job) => !job.done && (!only || only.includes(job.id)));
  const added = state?.manifest.jobs.filter(isAdded) ?? [];
  const jobs = [...chosen, ...added].filter(
    (job) => !state?.jobs.has(job.id) || !isSettled(jobState(state, job.id)),
  );
  if (!state && jobs.length === 0) {
    const byHand = manifest.checklist?.length
      ? ` For you to do by hand: ${manifest.checklist.map(oneLine).join('; ')}`
      : ' Untick those to run again.';
    const message = `Every task for an agent is done, so nothing is left to run.${byHand}`;
    throw new SetupError([{ severity: 'error', file: target.file, message }]);
  }

  const staffing = new Staffing(configFile, repo.workTree);
  const { documents, warnings } = freezeDocuments(repo, target, tracked);
  const reviewers = options.review === false ? [] : staffing.reviewers();
  const setup = await setupOf(repo, tracked, configFile, manifest);
  const tests = await testsOf(repo, state?.base ?? head, config, options);
  const spec: RunSpec = {
    manifest,
    source,
    options,
    only,
    ...staffing.assign(chosen, options.backend, manifest.routing_stance ?? config.stance, target.file),
    reviewers,
    reviewPartition: config.review.partition && reviewers.length > 0,
    inherited: inherited.done,
    linters: await resolveLinters(repo, tracked, withSetup(configFile, setup.steps)),
    documents,
    setup: setup.steps,
    ...tests.commands,
    contracts: config.gates.contracts,
    traced: tracesRequirements(manifest, config.gates.contracts) || undefined,
    maxParallel: options.maxParallel ?? manifest.max_parallel ?? config.maxParallel ?? DEFAULT_PARALLEL,
    retries: config.retries,
    onViolation: options.unattended ? 'continue' : config.onViolation,
    budget: { run: options.budget ?? config.budget.run, job: options.jobBudget ?? config.budget.job },
    supervision: await supervisionOf(configFile),
    knowledgeFolder: config.knowledgeFolder,
    recordFolder,
  };
  await requireFastPath(target, spec, head);
  const billing = new Set(
    [...spec.backends, ...reviewers].flatMap((backend) => billingWarning(backend) ?? []),
  );
  return {
    target,
    spec,
    jobs,
    warnings: [
      ...target.problems,
      ...inherited.warnings,
      ...idleSettings(configFile),
      ...staffing.warnings,
      ...warnings,
      ...[...setup.warnings, ...tests.warnings, ...billing].map((message) => ({
        severity: 'warning' as const,
        message,
      })),
      ...(await ignoredInScope(repo, target, jobs)),
    ],
    needsConfirming: !state || meaningOf(spec) !== meaningOf(state.spec),
    uncommitted: state ? [] : await uncommittedInScope(repo, spec, jobs),
  };
}

/** What can be chosen at the confirmation. Nothing is read again, so the rest stays as it was shown. */
export function withChoices(proposal: Proposal, { unattended, tests }: DispatchOptions): Proposal {
  const spec = { ...proposal.spec };
  if (unattended) Object.assign(spec, { options: { ...spec.options, unattended }, onViolation: 'continue' });
  if (tests === false)
    Object.assign(spec, { options: { ...spec.options, tests }, test: undefined, detectedTests: undefined });
  return { ...proposal, spec };
}

/** Key order and the lines that jobs were read from are no change to confirm. */
function meaningOf(spec: RunSpec): string {
  return JSON.stringify(spec, (key, value: unknown) => {
    if (key === 'line' && typeof value === 'number') return undefined;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function idleSettings({ config, problemAt }: ConfigFile): Problem[] {
  return (['factCheck'] as const)
    .filter((key) => config.review[key])
    .map((key) => problemAt(['review', key], `review.${key} has no effect in this version.`, 'warning'));
}

function keepStartedJobs({ state, manifest, file }: Target): void {
  if (!state) return;
  const ids = new Set(manifest.jobs.map((job) => job.id));
  const added = state.manifest.jobs.filter(isAdded);
  const twin = added.find((job) => ids.has(job.id));
  if (twin)
    throw new SetupError([
      {
        severity: 'error',
        file,
        message: `The run has added a job ${twin.id} of its own. Give yours another id.`,
      },
    ]);
  const needed = new Set(added.flatMap((job) => job.depends_on));
  const gone = state.spec.manifest.jobs
    .map(({ id }) => id)
    .filter((id) => !ids.has(id) && (needed.has(id) || jobState(state, id).attempts.length > 0));
  if (gone.length === 0) return;
  const message = `The run has work from ${listSome(gone)}. Put that back in the manifest, or start a new run with --new.`;
  throw new SetupError([{ severity: 'error', file, message }]);
}

/** An earlier choice of jobs holds until they are all done; the dispatch after that runs the rest. */
function select({ manifest, state, file }: Target, only: string[] | undefined): string[] | undefined {
  const ids = manifest.jobs.map((job) => job.id);
  const unknown = only?.filter((id) => !ids.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new SetupError(`${file} has no job ${listSome(unknown)}. Its jobs: ${listSome(ids)}.`);
  const unfinished = state && selectedJobs(state).some((job) => !isSettled(jobState(state, job.id)));
  const wanted = only ?? (unfinished ? state.spec.only?.filter((id) => ids.includes(id)) : undefined);
  if (!wanted) return undefined;
  const closure = dependencyClosure(manifest.jobs, wanted);
  return ids.filter((id) => closure.has(id));
}

async function ignoredInScope(repo: Repository, { file }: Target, jobs: Job[]): Promise<Problem[]> {
  const literal = jobs.flatMap((job) => job.write_allowed).filter((glob) => !/[*?{\\]/.test(glob));
  const ignored = await ignoredPaths(repo, [...new Set(literal)]);
  const message = `Git ignores ${listSome(ignored)}, so what agents write there will not land. If it should, change .gitignore and commit.`;
  return ignored.length > 0 ? [{ severity: 'warning', file, message }] : [];
}

async function uncommittedInScope(repo: Repository, spec: RunSpec, jobs: Job[]): Promise<string[]> {
  const frozen = [spec.source?.file, spec.manifest.plan_path, ...spec.documents.map((it) => it.path)];
  const scopes = jobs.map((job) => scopeMatcher(scopeOf(job)));
  return (await uncommittedFiles(repo)).filter(
    (file) =>
      !frozen.includes(file) && !file.startsWith(`${spec.recordFolder}/`) && scopes.some((has) => has(file)),
  );
}

/** Puts a confirmed proposal in the journal, for a runner to act on. A run that is live is left to its runner. */
export async function accept({ target, spec }: Proposal): Promise<void> {
  const { run } = target;
  const [base, author] = await Promise.all([headCommit(run.repo), userIdentity(run.repo)]);
  const differs = (state: DispatchedState) => meaningOf(spec) !== meaningOf(state.spec);
  const record = (journal: JournalWriter) => {
    if (target.state) writeRecord(target);
    if (journal.state) journal.append({ type: 'resumed', spec: differs(journal.state) ? spec : undefined });
    else journal.append({ type: 'dispatched', version: JOURNAL_VERSION, base, author, spec });
  };
  if (!target.state) writeRecord(target);
  while (!(await asWriter(run, record))) {
    const state = readState(run);
    // With no work in hand, the holder is about to dispatch, to record a decision or to leave.
    if (!state || !hasWork(state)) await sleep(POLL_MS);
    else if (!differs(state)) return;
    else {
      throw new SetupError(
        `Run ${run.id} is running in process ${lockHolder(run.lock) ?? ''}, with other jobs or settings than these. ` +
          'Wait for it, or cancel it, and dispatch again.',
      );
    }
  }
}
