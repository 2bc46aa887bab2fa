import { messageOf } from '../../base/errors';
import { listFiles } from '../../git/objects';
import { reviewPartition } from '../../plan/planner/partition-review';
import { askReadOnly, deferIfWorthIt } from '../jobs/ask';
import type { RunContext } from '../jobs/context';
import type { RunEvent } from '../model/events';
import type { Turn } from '../model/stages/stage';
import { planContext } from '../store/plan-files';
import { SplitReviewFile } from '../store/split-reviews';

const subject = 'partition';

/** One reviewer judges how the work is divided. If it gives no verdict, the scheduler turns to the next. */
export async function judgePartition(
  context: RunContext,
  { reviewer: backend, account }: Turn,
): Promise<RunEvent> {
  const { run, state, signal } = context;
  const { name: reviewer } = backend;
  const caller = { account, job: subject, call: `${subject}-${reviewer}`, backend };
  const { result, failure } = await askReadOnly(context, caller, state.tip, async (ask) =>
    reviewPartition(state.manifest, ask, planContext(run.repo, await listFiles(run.repo, state.tip))),
  ).catch((error: unknown) => ({ result: { error: messageOf(error) }, failure: undefined }));
  if ('verdict' in result) {
    const { verdict, reasons, repair } = result;
    const judgement = { verdict, reasons, reviewer };
    if (verdict === 'pass' || !repair) return { type: 'judgement-finished', subject, ...judgement };
    // The run's jobs are as the user confirmed them, so the repair waits for the next confirmation.
    const { manifest, inherited } = state.spec;
    const asWritten = manifest.jobs.map((job) =>
      inherited.includes(job.id) ? { ...job, done: false } : job,
    );
    const { edits, isWhole, notes } = repair;
    const file = new SplitReviewFile(run.repo, state.base, asWritten);
    file.write({ judgement, repair: { edits, isWhole }, calls: [] });
    const offer = [
      ...notes.map((note) => `Proposed: ${note}`),
      'To take that repair, dispatch the run again with no edit.',
    ];
    return { type: 'judgement-finished', subject, ...judgement, reasons: [...reasons, ...offer] };
  }
  if (signal.aborted || deferIfWorthIt(context, caller, failure))
    return { type: 'judgement-deferred', subject };
  return { type: 'judgement-finished', subject, verdict: 'error', reasons: [result.error], reviewer };
}
