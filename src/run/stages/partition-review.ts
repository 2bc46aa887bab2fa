import type { Backend } from '../../agents/backends';
import { messageOf } from '../../base/errors';
import { reviewPartition } from '../../plan/planner/partition-review';
import { judgementAccount } from '../model/ledger';
import { askReadOnly, deferIfWorthIt } from '../jobs/ask';
import type { RunContext } from '../jobs/context';

const subject = 'partition';

/** One reviewer judges how the work is divided. If it gives no verdict, the scheduler turns to the next. */
export async function judgePartition(context: RunContext, backend: Backend): Promise<void> {
  const { state, append, signal } = context;
  const { name: reviewer } = backend;
  append({ type: 'judgement-started', subject });
  const caller = {
    account: judgementAccount(subject, reviewer),
    job: subject,
    call: `${subject}-${reviewer}`,
    backend,
  };
  const { result, failure } = await askReadOnly(context, caller, state.tip, (ask) =>
    reviewPartition(state.manifest, ask),
  ).catch((error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }));
  if ('verdict' in result) append({ type: 'judgement-finished', subject, ...result, reviewer });
  else if (signal.aborted || deferIfWorthIt(context, caller, failure))
    append({ type: 'judgement-deferred', subject });
  else append({ type: 'judgement-finished', subject, verdict: 'error', reasons: [result.error], reviewer });
}
