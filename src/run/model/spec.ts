import { posix } from 'node:path';
import { readsPrompts, type Backend } from '../../agents/backends';
import type { FailureClass } from '../../base/agent-call';
import type { Amount } from '../../base/amounts';
import type { Config } from '../../base/config';
import { contractsSchema, type ContractsConfig } from '../../base/config-sections/contracts';
import type { Finding } from '../../base/finding';
import type { Scope } from '../../base/glob';
import { inertText } from '../../base/markdown';
import type { Command } from '../../base/process';
import type { Formatter } from '../../gates/formatting/formatters';
import type { Linter, LinterKind } from '../../gates/linters';
import type { OutOfScope } from '../../gates/scope';
import type { GitHubRepo } from '../../github/client';
import type { Job, Manifest } from '../../plan/manifest';
import type { ReviewRules } from '../../review/packets/rules';
import type { Comment } from './rework/comments';

/** What the user chose at dispatch. A later dispatch of the same run keeps what it does not name. */
export interface DispatchOptions {
  backend?: string;
  maxParallel?: number;
  review?: boolean;
  fixRounds?: number;
  tests?: boolean;
  unattended?: boolean;
  budget?: Amount;
  jobBudget?: Amount;
}

export type Supervision = Pick<Config, 'timeouts' | 'maxTurns' | 'retryDelaySeconds' | 'breaker' | 'sandbox'>;

export interface Fallback {
  from: string;
  to: string;
  /** The one kind of failure that it is for. Absent for all. */
  onlyOn?: FailureClass;
}

/** The file that a run was made from. */
export interface Source {
  file: string;
  digest: string;
}

export interface Assignment {
  job: string;
  backend: string;
  model?: string;
  tier: string;
  effort: string;
  /** Why it goes to a cheaper tier or to another backend. */
  reason?: string;
}

/** A plan, spec or audit as it was on disk at dispatch; worktrees hold only what is committed. */
export interface FrozenDocument {
  path: string;
  text: string;
}

export interface SetupStep {
  command: Command;
  /** From the root. */
  cwd?: string;
  timeout_sec?: number;
  /** The one file that a detected step installs from, from the root. */
  lockfile?: string;
}

export interface ReviewSettings {
  rules: ReviewRules;
  factCheck: boolean;
  /** Landed jobs are reviewed in batches. */
  together?: boolean;
  /** One reviewer of the final review gets a shell. */
  runResult?: boolean;
  /** How often the run starts fix jobs by itself. */
  fixRounds: number;
  /** From earlier reviews of the same branch. */
  dismissed?: { finding: Finding; reason: string }[];
}

export interface ReviewedChange {
  /** The branch, or other revision, as the user knows it. */
  name: string;
  parent: string;
  commit: string;
  tree: string;
  files: string[];
  /** `commit` is a snapshot of the checkout, and on no branch. */
  uncommitted: boolean;
}

export interface Reviewer extends Backend {
  /** It reviews because it is installed. The user did not choose it. */
  detected?: boolean;
  /** Set while the run goes on without it. Never part of a dispatch. */
  unusable?: boolean;
}

/** All that the user confirmed. The runner reads no configuration or manifest but this. */
export interface RunSpec {
  manifest: Manifest;
  source?: Source;
  options: DispatchOptions;
  /** The jobs to run, with all they need. Absent for all jobs. */
  only?: string[];
  backends: Backend[];
  assignments: Assignment[];
  fallbacks: Fallback[];
  reviewers: Reviewer[];
  reviewPartition: boolean;
  review?: ReviewSettings;
  /** Absent unless the repository is on GitHub. */
  ci?: Omit<Config['ci'], 'read'> & { repo: GitHubRepo; holdsReview: boolean };
  delegation?: Config['delegation'];
  /** For a review with no plan. Its one job stands for this change, and has landed from the start. */
  change?: ReviewedChange;
  /** Jobs that another tool's run has already done. */
  inherited: string[];
  /** The job that one agent has in place of the plan's `jobs`. */
  joined?: { id: string; jobs: Job[] };
  linters: Linter[];
  documents: FrozenDocument[];
  setup: SetupStep[];
  test?: Command;
  /** The repository's own type checks and tests, when `test` names none. */
  detectedTests?: Command[];
  /** Which of the scripts and tools that jobs add to the project run too. Absent when no job can add any. */
  ownScripts?: { setup: boolean; tests: boolean; linters?: LinterKind[]; formatters?: boolean };
  formatters?: Formatter[];
  contracts?: ContractsConfig;
  /** Whether the result must cover each requirement. */
  traced?: boolean;
  maxParallel: number;
  /** Absent when jobs are done on this machine. With it, `backends` have their programs as they were written. */
  workers?: Config['workers'];
  /** Whether a job may start before those that it only uses. */
  startEarly?: boolean;
  retries: number;
  onViolation: Config['onViolation'];
  budget: { run?: Amount; job?: Amount };
  supervision: Supervision;
  /** Told when the run needs the user or ends. */
  notify?: Command;
  knowledgeFolder: string;
  recordFolder: string;
}

/** A job that the run took on by itself. It has the agent of `owner`, which is a job of the manifest. */
export interface AddedJob extends Job {
  owner: string;
  /** The vendors' findings that it is to fix, as `memberKey` names them. */
  mends: string[];
  /** The job that delegated it, and the part of what is left of that job's budget that it may spend. */
  parent?: string;
  share?: number;
  /** What git is to take off the run branch for it: provisional changes of `job`, or the whole commits of `jobs`, oldest first. */
  drops?: { job: string; violations: Violation[]; jobs?: string[] };
  /** The job whose work is back once this one has taken its removal out. */
  restores?: string;
  /** The landed job whose work it changes. It goes if that work is taken out. */
  amends?: string;
  redoes?: boolean;
  /** What the user asked of it. */
  remarks?: { text: string; lines?: Comment['lines'] }[];
}

export type DropJob = AddedJob & Required<Pick<AddedJob, 'drops'>>;

export const isDrop = (job: Job): job is DropJob => 'drops' in job;

export const droppedBy = (job: Job): string[] =>
  isDrop(job) ? job.drops.violations.map((it) => it.path) : [];

export const revertedBy = (job: Job): string[] => (isDrop(job) ? (job.drops.jobs ?? []) : []);

export const amendedBy = (job: Job): string | undefined => (isAdded(job) ? job.amends : undefined);

/** It redoes a landed job, takes one out or puts one back. */
export const isRework = (job: Job): boolean => revertedBy(job).length > 0 || (isAdded(job) && !!job.redoes);

export const isAdded = (job: Job): job is AddedJob => 'owner' in job;

export const testCommands = (spec: RunSpec | undefined): Command[] =>
  spec?.test ? [spec.test] : (spec?.detectedTests ?? []);

/** The reviewers that can be asked anything, as opposed to a tool that only reviews diffs. */
export const judgesOf = (spec: RunSpec | undefined): Reviewer[] => usableReviewers(spec).filter(readsPrompts);

export const usableReviewers = (spec: RunSpec | undefined): Reviewer[] =>
  spec?.reviewers.filter((it) => !it.unusable) ?? [];

export const contractsOf = (spec: RunSpec): ContractsConfig => spec.contracts ?? contractsSchema.parse({});

export const scopeOf = (job: Job): Scope => ({ allow: job.write_allowed, deny: job.deny });

export const isReadOnly = (job: Job): boolean => job.write_allowed.length === 0;

/** Its work is to try the result, or to make its commands pass, so it may well have nothing to change. */
export const isVerification = ({ check, verify, type = '' }: Job): boolean =>
  !!check ||
  /^verif(y|ication)$/i.test(type) ||
  (!!verify?.length && /^(integrat(e|ion)|validat(e|ion))$/i.test(type));

const assignmentsOf = new WeakMap<RunSpec, Map<string, Assignment>>();

export function agentFor(spec: RunSpec, job: Job): Omit<Assignment, 'backend'> & { backend: Backend } {
  if (!assignmentsOf.has(spec)) assignmentsOf.set(spec, new Map(spec.assignments.map((it) => [it.job, it])));
  const assignments = assignmentsOf.get(spec);
  const assignment = isAdded(job)
    ? (assignments?.get(job.owner) ?? spec.assignments[0])
    : assignments?.get(job.id);
  const backend = spec.backends.find((it) => it.name === assignment?.backend);
  if (!assignment || !backend) throw new Error(`Job ${job.id} has no backend.`);
  return { ...assignment, backend };
}

/** A job's own limits come before the configured ones. */
export function limitsFor(
  { timeouts, maxTurns, sandbox }: Supervision,
  job: Pick<Job, 'max_turns' | 'timeout_sec'> = {},
) {
  return {
    timeoutMs: (job.timeout_sec ?? timeouts.total) * 1000,
    idleMs: timeouts.silence * 1000,
    exitGraceMs: timeouts.exit * 1000,
    maxTurns: job.max_turns ?? maxTurns,
    sandbox,
  };
}

/** Any run may be pushed one day, and on GitHub a plan's words would then mention people and close issues. */
export const commitMessageOf = ({ commit_message, title }: Pick<Job, 'commit_message' | 'title'>): string =>
  inertText((commit_message ?? title).replaceAll('\0', '').trim());

/** A task cut from a plan stands alone, and the rest of the plan would tempt its agent to do more. */
export const needsPlan = (job: Job, planPath: string): boolean =>
  job.body === undefined || job.body.includes(posix.basename(planPath));

/** A change, or a request for a file, that the user must decide on. */
export interface Violation extends OutOfScope {
  /** `requested` is a file that the agent asks for, and has not written. */
  change: 'added' | 'modified' | 'deleted' | 'requested';
  /** Mode and object id. An approval holds only while the path has this content. */
  content: string;
  /** Only when the content gate holds it: each fault, as `rule` or `rule:which`. An approval holds for these alone. */
  marks?: string[];
}

/** The empty fields of a job that Shardyard makes itself. */
export const blankJob = () => ({
  done: false,
  depends_on: [],
  reasons: {},
  read_allowed: [],
  acceptance: [],
});
