import * as z from 'zod';
import type { AskAgent } from '../../base/agent-call';
import { clip, count, fenceUntrusted } from '../../base/text';
import type { PlanContext } from '../check';
import type { Manifest } from '../manifest';
import { consult, type Outcome } from './consult';
import { lacksScope, taskZeroId } from './edits';
import { outlinePlan } from './outline';
import { NO_EDITS, proposalSchema, readProposal, type Proposal } from './proposal';
import { check, refine, type Refinement } from './refine';
import { readVerdict, type Verdict } from './verdict';

/* One question has an agent both judge and mend how a plan is split. As `plan` it is also asked for improvements. */

interface PartitionReview extends Verdict {
  /** Absent when the agent would change nothing. With `isWhole`, no fault is left after its edits. */
  repair?: Refinement & { edits: Proposal; isWhole: boolean };
}

type Role = 'partition' | 'plan';

const schema = z.strictObject({
  verdict: z.enum(['PASS', 'FAIL']),
  reasons: z.array(z.string()),
  ...proposalSchema.shape,
  faults_remain: z.boolean(),
});

const FAULTS = `## What to look for

A program checks that ids and dependencies are sound, and that jobs which may run together have no writable path in common. Jobs that are ordered may share files. Look for what only a reader can see:

- MISSING_DEPENDENCY: a job needs a file, symbol or set-up that another job makes, and does not wait for it, directly or through others.
- NO_PARTITION_MAP: a job's scope lacks a file that its task must write, so the run would halt.
- FILE_OVERLAP: jobs that may run together must both change one file, whatever their scopes say.
- SHARED_IN_PARALLEL: shared types, configuration, lockfiles, migrations, registries or generated code change while a job that relies on the change runs.
- SONNET_INELIGIBLE: work on security, authentication, payments, personal data or accessibility is set to a tier below deep.

Give a failing verdict only for a fault that you can point to, and that would break the run or waste an agent's work. A catch-all scope, a cheap tier with no reason, missed parallelism, style and doubts are remarks on a passing verdict.`;

const AIMS = {
  partition: 'Propose the edits that mend each fault and replace each catch-all scope, and no others.',
  plan: "Propose edits so that no job fails for want of a file or of another job's work, and as many as possible run at once.",
};

const editsGuide = (role: Role) => `## What to edit

Read the code that the jobs touch. ${AIMS[role]}

- Give a job each file that its task must write and its scope lacks, its tests included.
- A job with the catch-all scope ** named no files, so it runs alone. Replace ** with the files that its task needs, and drop the edges that only kept it alone.
- Add an edge where a job needs what another makes. A missed dependency wastes a paid run, so when in doubt, order.
- Drop an edge only when you are sure that the job needs nothing from the other. It then waits for that job's own dependencies instead, unless you drop those too; add an edge for anything else that it needs.
- Changes to types, configuration, registries, package manifests or lockfiles that several jobs share can move into a Task 0, which runs alone before all others. Remove those files from the other scopes, and drop the edges that they caused.

Jobs that may run together must have no writable path in common. You cannot remove a job, or change a done job, a job's text, its tier, its backend or any command.`;

const answerFormat = (taskZero: string) => `## Your answer

One JSON object with these keys. Leave a list empty when there is nothing to put in it. Every reason is one sentence for the plan's author.

- verdict: "PASS" or "FAIL", for the plan as it stands before your edits.
- reasons: a list with one sentence for each fault or remark, with its code, jobs and paths.
- scopes: a list of {job, add, remove, reason}. add holds globs from the repository's root; remove holds exact entries of the job's write_allowed.
- add_edges and drop_edges: lists of {job, depends_on, reason}, where job is the id of the job that waits and depends_on is one id.
- task_zero: null, or {title, body, write_allowed, reason}. body is the whole task for an agent that sees no other job's text, with the exact names and signatures that the others expect. It gets the id ${taskZero} and its edges without your adding them.
- faults_remain: true if your edits leave a fault unmended, which stops the run. Otherwise false.`;

/** A plan that passes is its author's, so it loses no order and gains no file unless a scope is missing. */
function onlyMissing({ jobs }: Manifest, edits: Proposal): Proposal {
  return jobs.some(lacksScope) ? edits : { ...NO_EDITS, add_edges: edits.add_edges };
}

async function askAbout(role: Role, manifest: Manifest, context: PlanContext, ask: AskAgent) {
  const outline = outlinePlan(manifest);
  const errors = role === 'plan' ? clip(check(manifest, context).errors.join('\n'), 20_000) : '';
  const paragraphs = [
    `${role === 'plan' ? 'Refine' : 'Review'} how a plan divides its work among coding agents that will run in parallel.`,
    FAULTS,
    editsGuide(role),
    ...outline.paragraphs,
    ...(errors ? ['## Errors that your edits must fix', fenceUntrusted(errors)] : []),
    answerFormat(taskZeroId(manifest)),
  ];
  let answers = 0;
  const read = (answer: string): Outcome<PartitionReview> => {
    answers++;
    const proposed = readProposal(answer);
    const isEditsAlone = role === 'plan' && proposed && !/"verdict"\s*:/.test(answer);
    const judged: Outcome<Verdict> = isEditsAlone
      ? { value: { verdict: 'pass', reasons: [] } }
      : readVerdict(answer);
    if ('problems' in judged || (!proposed && !errors)) return judged;
    const { verdict, reasons } = judged.value;
    // A verdict stands without its edits, once the reviewer has had its chance to correct them.
    const unusable = ({ problems }: { problems: string[] }) =>
      role === 'plan' || answers === 1
        ? { problems }
        : {
            value: { verdict, reasons: [...reasons, 'Its edits gave no valid manifest, and are left out.'] },
          };
    if (proposed && 'problems' in proposed) return unusable(proposed);
    const { edits: all = NO_EDITS, faultsRemain = false } = proposed?.value ?? {};
    const edits = role === 'partition' && verdict === 'pass' ? onlyMissing(manifest, all) : all;
    const refined = refine(manifest, edits, context);
    if ('problems' in refined) return unusable(refined);
    const repair = { ...refined.value, edits, isWhole: verdict === 'pass' || !faultsRemain };
    return { value: { verdict, reasons, ...(repair.notes.length > 0 && { repair }) } };
  };
  const agent = role === 'plan' ? 'The planner' : 'The partition reviewer';
  const result = await consult({ role, agent, paragraphs, schema, read }, ask);
  if ('verdict' in result && outline.omitted > 0) {
    result.reasons.push(
      `The plan is too large for one prompt: the agent did not see its last ${count(outline.omitted, 'job')}.`,
    );
  }
  return result;
}

/** Has one agent judge how the work is divided, and mend it, before any is paid for. An error is never a pass. */
export function reviewPartition(
  manifest: Manifest,
  ask: AskAgent,
  context: PlanContext = { trackedFiles: [] },
): Promise<PartitionReview | { error: string }> {
  return askAbout('partition', manifest, context, ask);
}

/** The same review, with every edit that would make the run surer or faster. */
export async function refineManifest(
  manifest: Manifest,
  context: PlanContext,
  ask: AskAgent,
): Promise<(Refinement & Verdict) | { error: string }> {
  const review = await askAbout('plan', manifest, context, ask);
  if ('error' in review) return review;
  const { repair, reasons } = review;
  const verdict = repair?.isWhole ? 'pass' : review.verdict;
  return { manifest: repair?.manifest ?? manifest, notes: repair?.notes ?? [], verdict, reasons };
}
