import { messageOf } from '../base/errors';
import { reviewPartition } from '../plan/planner/partition-review';
import { askReadOnly, deferIfWorthIt } from './ask';
import type { RunContext } from './context';
import { PARTITION_ACCOUNT as account } from './ledger';
import { PARTITION } from './run';

/** One reviewer judges how the work is divided. If it gives no verdict the next is asked, as none is never a pass. */
export async function reviewThePartition(context: RunContext): Promise<void> {
  const { state, append, signal } = context;
  append({ type: 'partition-started' });
  const failed = [];
  for (const backend of state.spec.reviewers) {
    const caller = { account, job: PARTITION, call: `partition-${backend.name}`, backend };
    const { result, failure } = await askReadOnly(context, caller, state.tip, (ask) =>
      reviewPartition(state.manifest, ask),
    ).catch((error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }));
    if ('verdict' in result) return append({ type: 'partition-finished', ...result, reviewer: backend.name });
    failed.push({ caller, failure, error: result.error });
  }
  if (signal.aborted) return;
  if (failed.some(({ caller, failure }) => deferIfWorthIt(context, caller, failure)))
    append({ type: 'partition-deferred' });
  else append({ type: 'partition-finished', verdict: 'error', reasons: failed.map((it) => it.error) });
}
