import type { RunContext } from '../jobs/context';
import type { RunEvent } from '../model/events';
import { STAGES, type StageName } from '../model/stages';
import type { Stage, Turn } from '../model/stages/stage';
import { bisect } from '../stages/bisect';
import { waitForCi } from '../stages/ci';
import { checkContracts } from '../stages/contracts';
import { checkLoneFindings } from '../stages/cross-check';
import { closeFastPath } from '../stages/fast-path';
import { judgePartition } from '../stages/partition-review';
import { review } from '../stages/review/review';
import { testResult } from '../stages/tests';
import { syncBranch } from '../stages/sync';
import type { RunBranch } from './run-branch';

/** Gives the event that ends a stage. A function makes that event from the state as it is when it is journaled. */
type Work<T> = (
  context: RunContext,
  turn: T,
  branch: RunBranch,
) => Promise<RunEvent | (() => RunEvent) | undefined>;

/** Null for a stage whose first event is all that it does. */
const WORK: { [Name in StageName]: Work<Parameters<(typeof STAGES)[Name]['start']>[1]> | null } = {
  sync: (context, _, branch) => branch.move(() => syncBranch(context)),
  partition: judgePartition,
  ci: waitForCi,
  review,
  'cross-check': checkLoneFindings,
  batch: null,
  integration: null,
  tests: testResult,
  bisect,
  contracts: checkContracts,
  fix: null,
  'fast-path': closeFastPath,
};

export async function performStage(
  context: RunContext,
  { stage, turn }: { stage: StageName; turn?: Turn },
  branch: RunBranch,
): Promise<void> {
  context.append((STAGES[stage] as Stage<Turn | undefined>).start(context.state, turn));
  const end = await (WORK[stage] as Work<Turn | undefined> | null)?.(context, turn, branch);
  // A check that was cut short proves nothing, but a reviewer's answer was paid for.
  if (end && (turn ?? !context.signal.aborted)) context.append(typeof end === 'function' ? end() : end);
}
