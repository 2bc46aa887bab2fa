import type { Backend } from '../agents/backends';
import { messageOf } from '../base/errors';
import { reviewPartition } from '../plan/planner/partition-review';
import { askReadOnly, deferIfWorthIt } from './ask';
import type { RunContext } from './context';
import { partitionAccount } from './ledger';
import { PARTITION } from './run';

/** One reviewer judges how the work is divided. If it gives no verdict, the scheduler turns to the next. */
export async function reviewThePartition(context: RunContext, backend: Backend): Promise<void> {
  const { state, append, signal } = context;
  const { name: reviewer } = backend;
  append({ type: 'partition-started' });
  const caller = {
    account: partitionAccount(reviewer),
    job: PARTITION,
    call: `partition-${reviewer}`,
    backend,
  };
  const { result, failure } = await askReadOnly(context, caller, state.tip, (ask) =>
    reviewPartition(state.manifest, ask),
  ).catch((error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }));
  if ('verdict' in result) append({ type: 'partition-finished', ...result, reviewer });
  else if (signal.aborted || deferIfWorthIt(context, caller, failure)) append({ type: 'partition-deferred' });
  else append({ type: 'partition-finished', verdict: 'error', reasons: [result.error], reviewer });
}
