import { messageOf } from '../base/errors';
import { reviewPartition } from '../plan/planner/partition-review';
import { askReadOnly } from './ask';
import type { RunContext } from './context';
import type { PartitionResult } from './events';
import { PARTITION } from './run';

/** One reviewer judges how the work is divided. If it fails, the next is asked: no verdict is never a pass. */
export async function reviewThePartition(context: RunContext): Promise<void> {
  const { state, append, signal } = context;
  append({ type: 'partition-started' });
  const errors: string[] = [];
  let result: PartitionResult | undefined;
  for (const backend of state.spec.reviewers) {
    const caller = { job: PARTITION, call: `partition-${backend.name}`, backend };
    const answer = await askReadOnly(context, caller, state.tip, (ask) =>
      reviewPartition(state.manifest, ask),
    ).catch((error: unknown) => ({ error: messageOf(error) }));
    if ('verdict' in answer) {
      result = { ...answer, reviewer: backend.name };
      break;
    }
    errors.push(answer.error);
  }
  if (result || !signal.aborted)
    append({ type: 'partition-finished', ...(result ?? { verdict: 'error', reasons: errors }) });
}
