import { posix } from 'node:path';
import * as z from 'zod';
import type { CiStep } from '../base/config';
import { messageOf } from '../base/errors';
import { clip, count, fenceUntrusted, oneLine, paragraphs } from '../base/text';
import type { GitHub } from './client';
import { GitHubError } from './errors';

interface CiCheck {
  name: string;
  state: 'passing' | 'failing' | 'pending' | 'inconclusive';
  /** The name and the path of its GitHub Actions workflow. */
  workflow?: string;
  workflowFile?: string;
  /** Why it is inconclusive is that it was not meant to run. */
  skipped?: true;
  summary?: string;
  url?: string;
}

const SUMMARY_CHARS = 2000;

const text = z
  .string()
  .nullish()
  .transform((it) => it || undefined);
const progress = { id: z.number(), name: text, status: text, conclusion: text, html_url: text };

const checkRun = z.object({
  ...progress,
  output: z.object({ title: text, summary: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  app: z.object({ slug: text }).nullish(),
});
const workflowRun = z.object({
  ...progress,
  // The path may end in the ref that the workflow was read from, as in "ci.yml@main".
  path: z.string().transform((it) => it.replace(/(?<=\.ya?ml)@.*/, '')),
  event: z.string(),
  check_suite_id: z.number().optional(),
});
const status = z.object({ context: z.string(), state: z.string(), description: text, target_url: text });

type CheckRun = z.output<typeof checkRun>;
type WorkflowRun = z.output<typeof workflowRun>;

const CHECK_RUNS = z.object({ check_runs: z.array(checkRun) }).transform((it) => it.check_runs);
const WORKFLOW_RUNS = z.object({ workflow_runs: z.array(workflowRun) }).transform((it) => it.workflow_runs);
/** The combined status, which holds only the latest of each context. */
const STATUSES = z.object({ statuses: z.array(status) }).transform(({ statuses }) =>
  statuses.map((it): CiCheck => ({
    name: it.context,
    state: stateOf(it.state),
    summary: it.description,
    url: it.target_url,
  })),
);

function stateOf(outcome = ''): CiCheck['state'] {
  if (outcome === 'pending') return 'pending';
  if (['success', 'neutral'].includes(outcome)) return 'passing';
  const failures = ['failure', 'error', 'timed_out', 'action_required', 'startup_failure'];
  return failures.includes(outcome) ? 'failing' : 'inconclusive';
}

function checkOf(run: CheckRun, workflow: WorkflowRun | undefined): CiCheck {
  const summary = [run.output?.title, run.output?.summary].filter(Boolean).join('\n');
  return {
    name: run.name ?? workflow?.path ?? String(run.id),
    state: run.status === 'completed' ? stateOf(run.conclusion) : 'pending',
    ...(workflow && { workflow: workflow.name ?? workflow.path, workflowFile: workflow.path }),
    ...(run.conclusion === 'skipped' && { skipped: true }),
    ...(summary && { summary: clip(summary, SUMMARY_CHARS) }),
    url: run.html_url,
  };
}

function latest<T extends { id: number }>(runs: T[], keyOf: (run: T) => unknown[]): T[] {
  const inOrder = runs.toSorted((a, b) => a.id - b.id);
  return [...new Map(inOrder.map((run) => [JSON.stringify(keyOf(run)), run])).values()];
}

/** One check for each job, from its last run. Two workflows may each have a job of one name. */
function latestChecks(runs: CheckRun[], workflows: WorkflowRun[]): CiCheck[] {
  const current = latest(workflows, (it) => [it.path, it.event]);
  const bySuite = new Map(workflows.map((it) => [it.check_suite_id ?? NaN, it]));
  const jobs = latest(runs, (it) => [it.app?.slug, it.check_suite?.id, it.name]).flatMap((run) => {
    const workflow = run.check_suite ? bySuite.get(run.check_suite.id) : undefined;
    return workflow && !current.includes(workflow) ? [] : { workflow, check: checkOf(run, workflow) };
  });
  // A job that waits for another has no check run yet, and a workflow that cannot start has none at all.
  const untold = current.flatMap((workflow) => {
    const whole = checkOf(workflow, workflow);
    const own = jobs.filter((it) => it.workflow === workflow);
    const isTold = own.some(({ check }) => check.state === whole.state || whole.state === 'passing');
    return isTold ? [] : whole;
  });
  return [...jobs.map((it) => it.check), ...untold];
}

export interface CiReport {
  state: CiCheck['state'] | 'none' | 'unavailable';
  /** The worst first. */
  checks: CiCheck[];
  /** A sentence for each source that could not be read. With one, the state is never passing. */
  unread: string[];
  /** How long GitHub's rate limit lasts. */
  retryAfterMs?: number;
}

const WORST_FIRST = ['failing', 'pending', 'inconclusive', 'passing'] as const;
const NAMED_CHECKS = 10;

function overall(states: CiCheck['state'][], unread: string[]): CiReport['state'] {
  const worst = WORST_FIRST.find((it) => states.includes(it)) ?? 'none';
  return unread.length === 0 || worst === 'failing' || worst === 'pending' ? worst : 'unavailable';
}

/** What CI says of a commit. It never throws. */
export async function readCi(github: GitHub, commit: string, signal?: AbortSignal): Promise<CiReport> {
  const failures = new Map<string, unknown>();
  let limit: GitHubError | undefined;
  async function read<T>(source: string, route: string, fields: object, page: z.ZodType<T[]>) {
    try {
      // GitHub may ban a client that goes on asking past its limit.
      if (limit) throw limit;
      return await github.list(route, fields, page, signal);
    } catch (error) {
      if (error instanceof GitHubError && error.retryAfterMs) limit = error;
      failures.set(source, error);
      return [];
    }
  }
  const ref = { ref: commit };
  // One at a time, as GitHub asks of its clients.
  const runs = await read('Check runs', 'GET /commits/{ref}/check-runs', ref, CHECK_RUNS);
  const statuses = await read('Commit statuses', 'GET /commits/{ref}/status', ref, STATUSES);
  const workflows = await read('Workflow runs', 'GET /actions/runs', { head_sha: commit }, WORKFLOW_RUNS);
  // Where other CI is used, the token may well lack the right to read Actions.
  if (!limit && !runs.some((it) => it.app?.slug === 'github-actions')) failures.delete('Workflow runs');

  const checks = [...latestChecks(runs, workflows), ...statuses].sort(
    (a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state),
  );
  const unread = [...failures].map(([source, error]) => `${source} could not be read: ${messageOf(error)}`);
  const states = checks.map((it) => it.state);
  return {
    state: overall(states, unread),
    checks,
    unread,
    ...(limit && { retryAfterMs: limit.retryAfterMs }),
  };
}

const MEANINGS: Record<CiReport['state'], string> = {
  passing: 'every check passed',
  failing: 'at least one check failed',
  pending: 'some checks have not finished',
  inconclusive: 'no check failed, but some were cancelled, stale or skipped',
  none: 'no check has reported on it',
  unavailable: 'it could not be read in full, so assume neither a pass nor a failure',
};

const HOW_TO_WEIGH =
  'CI outranks the results of local tests. A pending check is neither a pass nor a failure. ' +
  'A local failure after an incomplete set-up is no evidence against the change.';

const tally = (checks: CiCheck[]) =>
  WORST_FIRST.flatMap((state) => {
    const { length } = checks.filter((it) => it.state === state);
    return length > 0 ? `${length} ${state}` : [];
  }).join(', ');

const fullName = ({ workflow, name }: CiCheck) =>
  workflow && workflow !== name ? `${workflow} / ${name}` : name;

/** What every reviewer is told about CI. */
export function ciNote({ state, checks, unread }: CiReport): string {
  const sorted = WORST_FIRST.flatMap((it) => checks.filter((check) => check.state === it));
  const named = sorted.slice(0, NAMED_CHECKS).map((it) => `${it.state}: ${clip(oneLine(fullName(it)), 120)}`);
  const rest = sorted.slice(NAMED_CHECKS);
  return paragraphs(
    `CI on the head commit: ${state} (${MEANINGS[state]}).`,
    named.length > 0 && fenceUntrusted(named.join('\n')),
    rest.length > 0 && `And ${count(rest.length, 'more check')}: ${tally(rest)}.`,
    unread.length > 0 && `Checks may be missing from this note:\n${fenceUntrusted(unread.join('\n'))}`,
    HOW_TO_WEIGH,
  );
}

const same = (a: string | undefined, b: string) => a?.trim().toLowerCase() === b.trim().toLowerCase();

function isInWorkflow({ workflow, workflowFile = '' }: CiCheck, wanted: string): boolean {
  const { base, name } = posix.parse(workflowFile);
  return [workflow, workflowFile, base, name].some((it) => same(it, wanted));
}

/** The name of a matrix job, such as "test", stands for all of "test (20)" and "test (22)". */
const isNamed = (check: CiCheck, wanted: string) =>
  [check.name, fullName(check)].some((it) => same(it, wanted) || same(it.replace(/ \(.*\)$/, ''), wanted));

/** How a plan's step stands. What it requires and has not appeared is pending. */
export function requiredState({ checks, unread }: CiReport, step: CiStep): CiReport['state'] {
  const { workflow, required_checks: required } = step;
  const own = checks.filter((it) => !workflow || isInWorkflow(it, workflow));
  // A required check may come from outside Actions, and then has no workflow.
  const candidates = [...own, ...checks.filter((it) => it.workflow === undefined)];
  const ran = own.filter((it) => !it.skipped);
  const groups =
    required.length > 0
      ? required.map((name) => candidates.filter((it) => isNamed(it, name)))
      : [ran.length > 0 ? ran : own];
  const states = groups.flat().map((it) => it.state);
  const isMissing = groups.some((it) => it.length === 0);
  return overall(isMissing && unread.length === 0 ? [...states, 'pending'] : states, unread);
}
