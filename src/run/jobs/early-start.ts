import type { Job } from '../../plan/manifest';
import { unlandedNeeds } from '../schedule/early-starts';
import { candidateOf, carriedOnto } from './candidate';
import type { RunContext } from './context';
import { findViolations } from './gates/scope';

/** Where an early start begins: on the run branch, with the waiting work of the jobs that write the same files. */
export async function earlyStartOf(context: RunContext, job: Job): Promise<{ base: string; toCome: Job[] }> {
  const { run, state, git } = context;
  const { builtOn, toCome } = unlandedNeeds(state, job);
  let base = state.tip;
  const waiting = await Promise.all(
    builtOn.map(async (it) => [it, await candidateOf(context, it.id)] as const),
  );
  for (const [other, work] of waiting) {
    if (!work) throw new Error(`Job ${other.id} has no work to start from.`);
    // Set-up and the agent run what they start from, and no gate has seen these changes yet.
    const outside = (await findViolations(context, other, work)).map((it) => it.path);
    const own =
      outside.length > 0 ? await git.revertPaths(run.repo, work.base, work.tree, outside) : work.tree;
    const { tree, conflicts } = await carriedOnto(base, { ...work, tree: own }, git);
    if (conflicts) throw new Error(`The work of job ${other.id} conflicts with what has landed.`);
    base = await git.commitTree(run.repo, `${tree}^{tree}`, [base], other.title);
  }
  if (builtOn.length > 0) await git.setRef(run.repo, run.attemptRef(job.id, 'moved-0'), base);
  return { base, toCome };
}
