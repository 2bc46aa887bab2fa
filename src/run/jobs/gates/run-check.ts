import type { GateResult } from '../../../gates/gate';
import type { Job } from '../../../plan/manifest';
import type { Check, Checkout, Progress } from '../../attempt/executor';
import { setupFor } from '../../model/own-scripts';
import type { RunContext } from '../context';

/** Has the executor run a gate's programs. The other gates read only git's objects. */
export function runCheck(
  { executor, state, signal, append }: RunContext,
  job: Job,
  { workspace, base, tree, isLast }: Pick<Checkout, 'workspace' | 'base' | 'tree' | 'isLast'>,
  check: Check,
): Promise<GateResult> {
  const progress = (update: Progress) => {
    if (update.type === 'worker') append({ ...update, type: 'worker-status', job: job.id });
  };
  return executor.check({ workspace, base, tree, isLast, ...setupFor(state), check }, signal, progress);
}
