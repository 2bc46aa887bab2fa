import { isError } from '../../base/errors';
import { checkPlan, type PlanContext } from '../check';
import { formatManifest, type Manifest } from '../manifest';
import type { Outcome } from './consult';
import { applyProposal, notesOnDrops } from './edits';
import type { Proposal } from './proposal';

export interface Refinement {
  manifest: Manifest;
  /** One line for each change, with its reason. Empty when the agent proposed none. */
  notes: string[];
}

export function check(manifest: Manifest, context: PlanContext) {
  const checked = checkPlan(formatManifest(manifest), 'manifest.yaml', context);
  return {
    jobs: checked.manifest.jobs,
    errors: checked.problems.filter(isError).map(({ message }) => message),
  };
}

/** The manifest with an agent's edits. The result has passed the check of any manifest. */
export function refine(original: Manifest, proposal: Proposal, context: PlanContext): Outcome<Refinement> {
  const { manifest, notes, problems } = applyProposal(original, proposal);
  const { jobs, errors } = check(manifest, context);
  if (problems.length + errors.length > 0) return { problems: [...problems, ...errors] };
  // The check grants lockfiles and orders the jobs that share one, which the user should see in the diff.
  manifest.jobs = manifest.jobs.map((job, at) => {
    const { write_allowed, depends_on, reasons, only_uses } = jobs[at] ?? job;
    return { ...job, write_allowed, depends_on, reasons, ...((only_uses ?? job.only_uses) && { only_uses }) };
  });
  return { value: { manifest, notes: [...notes, ...notesOnDrops(manifest, proposal)] } };
}
