import * as z from 'zod';
import { clip } from '../base/text';

export interface CiCheck {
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

export const CHECK_RUNS = z.object({ check_runs: z.array(checkRun) }).transform((it) => it.check_runs);
export const WORKFLOW_RUNS = z
  .object({ workflow_runs: z.array(workflowRun) })
  .transform((it) => it.workflow_runs);
/** The combined status, which holds only the latest of each context. */
export const STATUSES = z.object({ statuses: z.array(status) }).transform(({ statuses }) =>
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
export function latestChecks(runs: CheckRun[], workflows: WorkflowRun[]): CiCheck[] {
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
