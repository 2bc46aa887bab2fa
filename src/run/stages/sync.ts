import { messageOf } from '../../base/errors';
import { setRef } from '../../git/refs';
import type { RunContext } from '../jobs/context';
import { commitUpdate, handToJob, mergeUpdate } from '../jobs/sync/merge';
import type { RunEvent } from '../model/events';
import type { SyncWish } from '../model/stages/sync';
import { updateFrom } from '../store/applied';

/** Merges the user's branch into the run, or adds a job that will. No job may land meanwhile. */
export async function syncBranch(context: RunContext): Promise<RunEvent> {
  const { branch = '', commit = '' } = context.state.syncWish ?? {};
  const error = await bringIn(context, { branch, commit }).catch(
    (error: unknown) => `The run could not be updated from ${branch}: ${messageOf(error)}`,
  );
  return { type: 'sync-finished', commit, error };
}

async function bringIn(context: RunContext, { branch, commit: head }: SyncWish): Promise<undefined> {
  const { run, state, append, signal } = context;
  const update = await updateFrom(run, state, branch, head);
  if (!update) return;
  const merged = await mergeUpdate(run.repo, state.tip, update);
  if (merged.conflicts.length > 0) {
    let number = 0;
    while (state.jobs.has(`sync-${++number}`));
    await handToJob(context, `sync-${number}`, { update, parent: state.tip, merged });
    return;
  }
  const commit = await commitUpdate(context, update, merged.tree);
  await setRef(run.repo, run.ref('tip'), commit);
  signal.throwIfAborted();
  append({ type: 'synced', ...update, commit });
}
