import type { Backend } from '../../agents/backends';
import { messageOf } from '../../base/errors';
import type { Job } from '../../plan/manifest';
import { mergeFindings } from '../../review/consensus';
import { reviewChange } from '../../review/reviewer';
import { reviewAccount } from '../journal/ledger';
import { findingsFile } from '../journal/record';
import { jobState } from '../journal/state';
import { quorumFor } from '../report/verdict';
import { reviewCall } from '../run';
import { askReadOnly, deferIfWorthIt, type Caller } from './ask';
import type { RunContext } from './context';
import { taskToJudge } from './prompts';

/** One reviewer reads one landed job. Its answer is journaled with the consensus so far, so findings stream. */
export async function reviewJob(context: RunContext, job: Job, reviewer: Backend): Promise<void> {
  const { state, append, signal } = context;
  const quorum = quorumFor(state.spec.reviewers);
  append({ type: 'review-started', job: job.id, reviewer: reviewer.name, vendor: reviewer.vendor, quorum });
  const caller = {
    account: reviewAccount(job.id, reviewer.name),
    job: job.id,
    call: reviewCall(reviewer.name),
    backend: reviewer,
  };
  const { result, failure } = await askReviewer(context, job, caller).catch((error: unknown) => ({
    result: { findings: [], error: messageOf(error) },
    failure: undefined,
  }));
  if (result.error !== undefined) {
    if (signal.aborted) return;
    if (deferIfWorthIt(context, caller, failure)) {
      append({ type: 'review-deferred', job: job.id, reviewer: reviewer.name });
      return;
    }
  }

  const { reviews } = jobState(state, job.id);
  const sources = state.spec.reviewers.flatMap(({ name, vendor }) => {
    const review = name === reviewer.name ? result : reviews.get(name);
    return review && review !== 'running'
      ? [{ vendor, file: findingsFile(job.id, name), findings: review.findings }]
      : [];
  });
  append({
    type: 'review-finished',
    job: job.id,
    reviewer: reviewer.name,
    ...result,
    merged: mergeFindings(sources),
  });
}

async function askReviewer(context: RunContext, job: Job, caller: Caller) {
  const { run, state } = context;
  const { landed } = jobState(state, job.id);
  if (!landed) throw new Error(`Job ${job.id} has not landed.`);
  const change = { place: run.repo, base: landed.parent, commit: landed.commit };
  const subject = { ...change, ...taskToJudge(state.spec, job, run.repo.workTree) };
  return askReadOnly(context, caller, landed.commit, (ask) => reviewChange(subject, ask));
}
