import { messageOf } from '../../base/errors';
import { reviewPartition } from '../../plan/planner/partition-review';
import { askReadOnly, deferIfWorthIt } from '../jobs/ask';
import type { RunContext } from '../jobs/context';
import type { RunEvent } from '../model/events';
import type { Turn } from '../model/stages/stage';

const subject = 'partition';

/** One reviewer judges how the work is divided. If it gives no verdict, the scheduler turns to the next. */
export async function judgePartition(
  context: RunContext,
  { reviewer: backend, account }: Turn,
): Promise<RunEvent> {
  const { state, signal } = context;
  const { name: reviewer } = backend;
  const caller = { account, job: subject, call: `${subject}-${reviewer}`, backend };
  const { result, failure } = await askReadOnly(context, caller, state.tip, (ask) =>
    reviewPartition(state.manifest, ask),
  ).catch((error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }));
  if ('verdict' in result) return { type: 'judgement-finished', subject, ...result, reviewer };
  if (signal.aborted || deferIfWorthIt(context, caller, failure))
    return { type: 'judgement-deferred', subject };
  return { type: 'judgement-finished', subject, verdict: 'error', reasons: [result.error], reviewer };
}
