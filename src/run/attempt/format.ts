import { formattedTree, toFormat } from '../../gates/formatting/format';
import { changedFiles } from '../../git/objects';
import type { Lease } from '../../git/pool/lease';
import type { AttemptRequest, SavedWork } from './executor';
import { prepareForJob, type SetupContext } from './setup';
import type { Workbench } from './workbench';

/** Replaces an agent's snapshot with a formatted one. Undefined when it stays as it is. */
export async function formatWork(
  context: SetupContext & { bench: Workbench; lease: Lease },
  { base, ref, formatters = [] }: AttemptRequest,
  { commit, files, ignored }: SavedWork,
): Promise<Pick<SavedWork, 'commit' | 'files'> | undefined> {
  if (toFormat(files, formatters).length === 0) return undefined;
  const { bench, lease, signal } = context;
  const { worktree } = lease;
  const place = worktree.origin.repo;
  // Whatever happens from here, the job's files are shown and set up anew.
  bench.holds(base);
  await worktree.show(base);
  // The agent may have edited the installed formatter.
  await prepareForJob(context, lease, base);
  const tree = await formattedTree({ place, base, tree: commit, files }, worktree, formatters, signal);
  if (!tree) return undefined;
  return { commit: await lease.keep(ref, base, tree, ignored), files: await changedFiles(place, base, tree) };
}
