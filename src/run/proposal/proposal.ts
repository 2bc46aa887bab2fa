import { existsSync } from 'node:fs';
import path from 'node:path';
import { billingWarning, readsPrompts } from '../../agents/backends';
import type { ConfigFile } from '../../base/config';
import { SetupError, type Problem } from '../../base/errors';
import { readInput } from '../../base/files';
import { scopeMatcher } from '../../base/glob';
import { listSome, oneLine } from '../../base/text';
import { resolveLinters } from '../../gates/linters';
import { ignoredPaths, uncommittedFiles } from '../../git/checkout/checkout';
import { WorktreePool } from '../../git/pool/pool';
import { requireRecentGit, type Repository } from '../../git/repository';
import { mayStartEarly } from '../../plan/early-starts';
import { dependencyClosure, isOneChain } from '../../plan/graph';
import type { Job } from '../../plan/manifest';
import { readReviewRules, RULES_FILE } from '../../review/packets/rules';
import { isSettled } from '../model/job-state';
import { isAdded, scopeOf, type DispatchOptions, type RunSpec } from '../model/spec';
import { jobState, openJobs, panelsOf } from '../model/state';
import { tracesRequirements } from '../jobs/gates/requirements';
import { freezeDocuments } from './documents';
import { requireFastPath } from '../stages/fast-path';
import { findInherited } from './inherited';
import { overlappingRun } from './open-runs';
import {
  ciOf,
  formattersOf,
  requireNoSecretCommands,
  setupOf,
  supervisionOf,
  testsOf,
  withSetup,
  workersOf,
} from './settings';
import { RunBackends } from './backends';
import { pastJobs, type PastJob } from '../store/history';
import type { Judgement } from '../model/events';
import type { PaidCall, SplitReviewFile } from '../store/split-reviews';
import type { Target } from './target';

const DEFAULT_PARALLEL = 4;
const PARALLEL_ON_WORKERS = 32;

export interface DispatchRequest extends DispatchOptions {
  only?: string[];
  /** Start a new run even if this file has an open one. */
  fresh?: boolean;
  /** Give all the tasks to one agent, as one job. */
  singleAgent?: boolean;
  /** Review what has landed, and start no job. */
  reviewOnly?: boolean;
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
  reviewOnly?: boolean;
  /** An open run that can write the same files, and that this plan could continue instead. */
  overlaps?: string;
  history: PastJob[];
  split?: SplitReview;
  /** Reads the plan again, with more choices. Absent for a review or a continuation. */
  again?: (more: DispatchRequest) => Promise<Proposal>;
}

/** The partition review that is made before the confirmation. */
export interface SplitReview {
  file: SplitReviewFile;
  /** On the jobs as they are proposed, with its edits. */
  judgement?: Judgement;
  /** One line for each edit. */
  notes: string[];
  calls: PaidCall[];
  /** The review that has yet to be made. */
  pending?: {
    reviewer: string;
    /** False for a command from the configuration that the user has never confirmed, which must not run unseen. */
    isConfirmed(): boolean;
    /** Makes the call, and proposes again. Undefined when `signal` stops it. */
    run(signal: AbortSignal): Promise<Proposal | undefined>;
  };
}

export interface Located {
  configFile: ConfigFile;
  head: string;
  tracked: readonly string[];
  target: Target;
}

export async function proposeFor(located: Located, request: DispatchRequest): Promise<Proposal> {
  const { configFile, head, target } = located;
  const { repo } = target.run;
  await requireRecentGit(repo);
  WorktreePool.folderFor(repo);
  keepStartedJobs(target);
  const { config } = configFile;
  const { state, source, recordFolder, change } = target;
  const inherited =
    state || change || request.fresh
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
    fixRounds: request.fixRounds ?? earlier?.fixRounds,
    tests: request.tests ?? earlier?.tests,
    unattended: request.unattended ?? earlier?.unattended,
    budget: request.budget ?? earlier?.budget,
    jobBudget: request.jobBudget ?? earlier?.jobBudget,
  };
  const only = select(target, request.only);
  const chosen = manifest.jobs.filter((job) => !job.done && (!only || only.includes(job.id)));
  const added = [...(state?.manifest.jobs.filter(isAdded) ?? []), ...(target.fixes ?? [])];
  const jobs = [...chosen, ...added].filter(
    (job) => !state?.jobs.has(job.id) || !isSettled(jobState(state, job.id)),
  );
  if (!state && !change && jobs.length === 0) {
    const byHand = manifest.checklist?.length
      ? ` For you to do by hand: ${manifest.checklist.map(oneLine).join('; ')}`
      : ' Untick those to run again.';
    const message = `Every task for an agent is done, so nothing is left to run.${byHand}`;
    throw new SetupError([{ severity: 'error', file: target.file, message }]);
  }

  // A review's change has passed no gate, and may not even be committed, so it is pushed nowhere.
  const { workers, warnings: workerWarnings } = change
    ? { warnings: [] }
    : await workersOf(repo, configFile, head);
  if (workers) await requireNoSecretCommands(target, jobs, configFile, state?.base ?? head);
  const agents = new RunBackends(configFile, repo.workTree, !!workers);
  const { documents, warnings } = freezeDocuments(repo, target, located.tracked);
  const local = new RunBackends(configFile, repo.workTree);
  const heard = (state ? panelsOf(state) : []).flatMap(([, panel]) => [...panel.vendors.values()]);
  const reviewers = options.review === false ? [] : local.allReviewers(repo.commonDir, heard);
  const fixRounds = options.fixRounds ?? config.review.fixRounds;
  // A review with no plan needs neither agents nor gates, until it has something to fix.
  const builds = !change || manifest.jobs.length + added.length > 1 || fixRounds > 0;
  const gates = builds ? await gatesOf(located, options) : { spec: { linters: [], setup: [] }, warnings: [] };
  const assigned = change && builds ? manifest.jobs : chosen;
  const { ci, warnings: ciWarnings } = await ciOf(repo, config, target);
  const maxParallel =
    options.maxParallel ??
    manifest.max_parallel ??
    config.maxParallel ??
    (workers ? PARALLEL_ON_WORKERS : DEFAULT_PARALLEL);
  const runsTogether = maxParallel > 1 && !isOneChain(manifest.jobs);
  const spec: RunSpec = {
    manifest,
    source,
    options,
    only,
    ...agents.assign(assigned, options.backend, manifest.routing_stance ?? config.stance, target.file),
    reviewers,
    reviewPartition: config.review.partition && runsTogether && reviewers.some(readsPrompts),
    review: {
      rules: loadRules(repo),
      factCheck: config.review.factCheck,
      together: !config.review.eachJob,
      runResult: config.review.runResult,
      fixRounds,
      dismissed: target.dismissed,
    },
    change,
    ci,
    delegation: config.delegation,
    inherited: inherited.done,
    joined: state?.spec.joined,
    documents,
    ...gates.spec,
    maxParallel,
    workers,
    startEarly: (config.startEarly && manifest.jobs.some(mayStartEarly)) || undefined,
    retries: config.retries,
    onViolation: options.unattended ? 'continue' : config.onViolation,
    budget: { run: options.budget ?? config.budget.run, job: options.jobBudget ?? config.budget.job },
    supervision: await supervisionOf(configFile),
    notify: config.notify === false ? undefined : config.notify,
    knowledgeFolder: config.knowledgeFolder,
    recordFolder,
  };
  await requireFastPath(target, spec, head);
  const billing = new Set(
    [...(workers ? [] : spec.backends), ...reviewers].flatMap((backend) => billingWarning(backend) ?? []),
  );
  return {
    target,
    spec,
    jobs: request.reviewOnly ? [] : jobs,
    reviewOnly: (request.reviewOnly && jobs.length > 0) || undefined,
    warnings: [
      ...target.problems,
      ...inherited.warnings,
      ...agents.warnings,
      ...local.warnings,
      ...warnings,
      ...[...gates.warnings, ...ciWarnings, ...workerWarnings, ...billing].map((message): Problem => ({
        severity: 'warning',
        message,
      })),
      ...(await ignoredInScope(repo, target, jobs)),
    ],
    overlaps:
      state || change || !source || source.file.endsWith('/')
        ? undefined
        : await overlappingRun(target, jobs),
    history: jobs.length > 0 ? await pastJobs(repo, recordFolder) : [],
    needsConfirming: !state || !!target.fixes || meaningOf(spec) !== meaningOf(state.spec),
    uncommitted: state ? [] : await uncommittedInScope(repo, spec, jobs),
  };
}

/** Key order, the lines that jobs were read from and a reviewer's failure to sign in are no change to confirm. */
export function meaningOf(spec: RunSpec): string {
  return JSON.stringify(spec, (key, value: unknown) => {
    if (key === 'line' && typeof value === 'number') return undefined;
    if (key === 'unusable' && value === true) return undefined;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

async function gatesOf({ configFile, head, tracked, target }: Located, options: DispatchOptions) {
  const { run, manifest, state, change } = target;
  const { config } = configFile;
  const { contracts } = config.gates;
  const setup = await setupOf(run.repo, tracked, configFile, manifest);
  const spec = {
    setup: setup.steps,
    linters: await resolveLinters(run.repo, tracked, withSetup(configFile, setup.steps)),
    ...(await testsOf(run.repo, state?.base ?? change?.commit ?? head, config, {
      options,
      manifest,
      steps: setup.steps,
    })),
    ...(await formattersOf(run.repo, tracked, config, setup.steps)),
    contracts,
    traced: (!change && tracesRequirements(contracts)) || undefined,
  };
  return { spec, warnings: setup.warnings };
}

export function loadRules({ workTree }: Repository) {
  const file = path.join(workTree, RULES_FILE);
  return readReviewRules(existsSync(file) ? readInput(file, RULES_FILE) : undefined);
}

function keepStartedJobs({ state, manifest, file }: Target): void {
  if (!state) return;
  const ids = new Set(manifest.jobs.map((job) => job.id));
  const added = state.manifest.jobs.filter(isAdded);
  const twin = added.find((job) => ids.has(job.id));
  const refuse = (message: string) => new SetupError([{ severity: 'error', file, message }]);
  if (twin) throw refuse(`The run has added a job ${twin.id} of its own. Give yours another id.`);
  const needed = new Set(added.flatMap((job) => job.depends_on));
  const gone = state.spec.manifest.jobs
    .map(({ id }) => id)
    .filter(
      (id) =>
        !ids.has(id) &&
        (needed.has(id) || jobState(state, id).attempts.length > 0 || jobState(state, id).sent),
    );
  if (gone.length === 0) return;
  const message = `The run has work from ${listSome(gone)}. Put that back in the manifest (a continued run's is the manifest.yaml in its record), or start a new run with --new.`;
  throw refuse(message);
}

/** An earlier choice of jobs holds until they are all done; the dispatch after that runs the rest. */
function select({ manifest, state, file }: Target, only: string[] | undefined): string[] | undefined {
  const ids = manifest.jobs.map((job) => job.id);
  const unknown = only?.filter((id) => !ids.includes(id)) ?? [];
  if (unknown.length > 0)
    throw new SetupError(`${file} has no job ${listSome(unknown)}. Its jobs: ${listSome(ids)}.`);
  const unfinished = state && openJobs(state).length > 0;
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
