import { promptLimitOf } from '../../agents/editor-models/reviewers';
import { messageOf } from '../../base/errors';
import { memberKey } from '../../base/finding';
import { clip } from '../../base/text';
import { crossCheck } from '../../review/checks/cross-check';
import { CROSS_CHECK, findingsToCheck } from '../model/reviews';
import { askReadOnly, deferIfWorthIt } from '../jobs/ask';
import type { RunContext } from '../jobs/context';
import { withoutCheckout } from '../jobs/prompt/prompts';
import { tasksText } from './review/briefs';
import type { RunEvent } from '../model/events';
import type { Turn } from '../model/stages/stage';

/** Puts the serious findings that only one vendor made to this reviewer, in one batch. */
export async function checkLoneFindings(
  context: RunContext,
  { reviewer: backend, account }: Turn,
): Promise<RunEvent> {
  const { run, state, signal } = context;
  const { name: reviewer, vendor } = backend;
  const findings = findingsToCheck(state, backend);
  const { feature: title, jobs } = state.manifest;
  const owners = jobs.filter(({ id }) => findings.some((it) => it.job === id || !state.jobs.has(it.job)));
  const tasks = withoutCheckout(tasksText(owners), run.repo.workTree);
  // The tasks are only background here, and the findings must fit beside them.
  const room = Math.floor(promptLimitOf(backend) / 3);
  const brief = tasks.length > room ? `${clip(tasks, room)}\n[The rest does not fit your limit.]` : tasks;
  const caller = { account, job: CROSS_CHECK, call: `${reviewer}-${state.events}`, backend };
  const { result, failure } = await askReadOnly(context, caller, state.tip, (ask) =>
    crossCheck({ findings, title, brief }, ask),
  ).catch((error: unknown) => ({ result: { votes: [], error: messageOf(error) }, failure: undefined }));

  const votes = findings.flatMap(({ id, members }) => {
    const vote = result.votes.find((it) => it.id === id);
    return vote ? { vendor, upheld: vote.upheld, reason: vote.reason, members: members.map(memberKey) } : [];
  });
  const error = votes.length < findings.length ? (result.error ?? 'It left findings out.') : undefined;
  const willRetry = error !== undefined && (signal.aborted || deferIfWorthIt(context, caller, failure));
  if (willRetry && votes.length === 0) return { type: 'cross-check-deferred', reviewer };
  return { type: 'cross-check-finished', reviewer, votes, error: willRetry ? undefined : error };
}
