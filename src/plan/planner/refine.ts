import type { AskAgent } from '../../base/agent-call';
import { isError } from '../../base/errors';
import { clip, count, fenceUntrusted } from '../../base/text';
import { checkPlan, type PlanContext } from '../check';
import { formatManifest, type Manifest } from '../manifest';
import { consult, type Outcome } from './consult';
import { applyProposal, notesOnDrops, taskZeroId } from './edits';
import { outlinePlan } from './outline';
import { proposalSchema, readProposal, type Proposal } from './proposal';

interface Refinement {
  manifest: Manifest;
  /** One line for each change, with its reason. Empty when the agent proposed none. */
  notes: string[];
}

const GUIDE = `## What to improve

Read the code that the jobs touch, then propose edits so that no job fails for want of a file or of another job's work, and as many as possible run at once.

- Give a job each file that its task must write and its scope lacks, its tests included. Replace a catch-all scope with the files that the task needs.
- Add an edge where a job needs what another makes. A missed dependency wastes a paid run, so when in doubt, order.
- Drop an edge only when you are sure that the job needs nothing from the other. It then waits for that job's own dependencies instead, unless you drop those too; add an edge for anything else that it needs.
- If jobs are ordered only because they share types, configuration, registries, package manifests or lockfiles, move those changes into a Task 0, which runs alone before all others. Remove those files from the other scopes, and drop the edges that they caused.

Jobs that may run together must have no writable path in common. You cannot remove a job, or change a done job, a job's text, its backend or any command.`;

const answerFormat = (taskZero: string) => `## Your answer

One JSON object with these keys. Leave a list empty when there is nothing to improve. Every reason is one sentence for the plan's author.

- scopes: a list of {job, add, remove, reason}. add holds globs from the repository's root; remove holds exact entries of the job's write_allowed.
- add_edges and drop_edges: lists of {job, depends_on, reason}, where job is the id of the job that waits and depends_on is one id.
- task_zero: null, or {title, body, write_allowed, reason}. body is the whole task for an agent that sees no other job's text, with the exact names and signatures that the others expect. It gets the id ${taskZero} and its edges without your adding them.`;

function check(manifest: Manifest, context: PlanContext) {
  const checked = checkPlan(formatManifest(manifest), 'manifest.yaml', context);
  return {
    jobs: checked.manifest.jobs,
    errors: checked.problems.filter(isError).map(({ message }) => message),
  };
}

function refine(original: Manifest, proposal: Proposal, context: PlanContext): Outcome<Refinement> {
  const { manifest, notes, problems } = applyProposal(original, proposal);
  const { jobs, errors } = check(manifest, context);
  if (problems.length + errors.length > 0) return { problems: [...problems, ...errors] };
  // The check grants lockfiles and orders the jobs that share one, which the user should see in the diff.
  manifest.jobs = manifest.jobs.map((job, at) => {
    const { write_allowed, depends_on, reasons } = jobs[at] ?? job;
    return { ...job, write_allowed, depends_on, reasons };
  });
  return { value: { manifest, notes: [...notes, ...notesOnDrops(manifest, proposal)] } };
}

/** Has a read-only agent propose edits to scopes and order. The result has passed the check of any manifest. */
export async function refineManifest(
  manifest: Manifest,
  context: PlanContext,
  ask: AskAgent,
): Promise<Refinement | { error: string }> {
  const outline = outlinePlan(manifest);
  const errors = clip(check(manifest, context).errors.join('\n'), 20_000);
  const paragraphs = [
    'Refine how a plan divides its work among coding agents that will run in parallel.',
    GUIDE,
    ...outline.paragraphs,
    ...(errors ? ['## Errors that your edits must fix', fenceUntrusted(errors)] : []),
    answerFormat(taskZeroId(manifest)),
  ];
  const read = (answer: string) => {
    const proposal = readProposal(answer);
    return 'value' in proposal ? refine(manifest, proposal.value, context) : proposal;
  };
  const result = await consult(
    { role: 'plan', agent: 'The planner', paragraphs, schema: proposalSchema, read },
    ask,
  );
  if ('notes' in result && outline.omitted > 0) {
    result.notes.push(
      `The plan is too large for one prompt: the planner did not see its last ${count(outline.omitted, 'job')}.`,
    );
  }
  return result;
}
