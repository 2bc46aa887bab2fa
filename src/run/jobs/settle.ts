import { listSome, tail } from '../../base/text';
import type { Job } from '../../plan/manifest';
import type { verifyTask } from '../../review/reviewer';
import type { AttemptOutcome, AttemptRequest } from '../attempt/executor';
import type { AttemptResult, RunEvent } from '../model/events';
import { jobAccount, PROVIDER_TROUBLE } from '../model/ledger';
import { jobState, type DispatchedState } from '../model/state';
import { planRetry } from '../schedule/retries';
import { backendsOf } from '../schedule/scheduler';
import { childrenFor } from './delegation';
import { agentNow } from './prepare';
import { holdersFor, raisedIn } from './prompt/escalations';
import { assumptionsIn, isLeftToAgent } from './prompt/questions';
import { requestedPaths } from './prompt/scope-requests';

const MAX_DOUBLINGS = 4;

type Review = Awaited<ReturnType<typeof verifyTask>>;

export interface FinishedAttempt {
  request: AttemptRequest;
  outcome: AttemptOutcome;
  /** What the agent of a read-only job found. */
  review?: Review;
}

export function shelvedNotice(job: string, refs: string[]): RunEvent[] {
  const message = `Job ${job} left work in a stash or on another branch, which does not land. It is saved at ${listSome(refs)}.`;
  return refs.length > 0 ? [{ type: 'notice', message }] : [];
}

/** What an attempt comes to: its result, and the events to journal before that. Pure. */
export function settle(
  state: DispatchedState,
  job: Job,
  { request, outcome, review }: FinishedAttempt,
  { now, random, stopped }: { now: number; random: number; stopped: boolean },
): { events: RunEvent[]; result: AttemptResult } {
  const { commit, files, ignored, report, lost } = outcome;
  const events = shelvedNotice(job.id, outcome.shelved);
  const ending = (result: AttemptResult, wait?: RunEvent) => ({
    events: wait ? [wait, ...events] : events,
    result: { ...result, commit: files.length > 0 ? commit : undefined, ignored },
  });
  const payer = { account: jobAccount(job.id), backend: request.call.backend.name };
  const said = review ? readReview(review) : readAnswer(state, job, request, outcome);

  if (said.failure) {
    // Only a failure counts as stopped: an agent that finished just in time is not asked again.
    if (stopped) return ending({ interrupted: true, lost: lost && true });
    if (lost?.isFinal)
      return ending({ interrupted: true, lost: true, failure: { cause: 'setup', message: lost.reason } });
    if (lost) return ending({ interrupted: true, lost: true, deferred: lost.reason });
    const { failure } = report;
    const choices = { backends: backendsOf(state, job), tier: agentNow(state, job).tier };
    const retry = failure && planRetry(state, { ...payer, failure, ...choices }, now, random);
    // An early start is tried again anyway, on top of its needs.
    const isFree = retry?.type === 'deferred' && retry.counted && jobState(state, job.id).ahead === 'unmoved';
    if (retry && !isFree) return ending({ interrupted: true, deferred: said.failure.message }, retry);
    const isSetup = failure && ['auth', 'out_of_credits', ...PROVIDER_TROUBLE].includes(failure.class);
    const cause = isSetup ? 'setup' : said.failure.cause;
    return ending({ ...said, failure: { ...said.failure, cause, class: failure?.class } });
  }

  const holders = said.escalation && holdersFor(state, job.id, said.escalation);
  if (holders?.length !== 0) return ending({ ...said, holders });
  // With no job to wait for, the resource is somebody else's, and only time can free it.
  const doublings = Math.min(request.call.options.attempt, MAX_DOUBLINGS);
  const until = new Date(
    now + state.spec.supervision.retryDelaySeconds * 1000 * 2 ** doublings,
  ).toISOString();
  return ending({ ...said, holders }, { type: 'deferred', ...payer, cause: 'other', counted: false, until });
}

function readAnswer(
  state: DispatchedState,
  job: Job,
  { call, conversation }: AttemptRequest,
  { report, resumed }: AttemptOutcome,
): AttemptResult {
  const summary = tail(report.answer);
  const failed = (message: string): AttemptResult => ({ summary, failure: { cause: 'agent', message } });
  if (report.error !== undefined) return failed(report.error);
  if (call.options.delegation && report.delegated?.length) {
    const children = childrenFor(state, job, call.options.delegation, report.delegated);
    if (typeof children !== 'string') return { summary, children };
    return failed(`It delegated a task that cannot be taken. ${children}`);
  }
  const ownWords = report.answer.replace(
    resumed && conversation ? conversation.followUp : call.question.prompt,
    '',
  );
  const { requests, refused } = requestedPaths(ownWords, job.deny);
  const escalation = raisedIn(ownWords);
  const assumptions = assumptionsIn(ownWords);
  const unanswered = isLeftToAgent(state.spec, jobState(state, job.id), escalation) || undefined;
  // Files that the agent asks for have a decision of their own.
  if (escalation && !(escalation.type === 'SCOPE_VIOLATION' && requests.length > 0))
    return { summary, assumptions, escalation, unanswered };
  if (refused.length === 0) return { summary, assumptions, requests };
  return failed(
    `The agent says that it needs ${listSome(refused)}, which is denied to it or outside the repository.`,
  );
}

function readReview({ findings, error }: Review): AttemptResult {
  if (error !== undefined) return { failure: { cause: 'agent', message: error } };
  const problems = findings
    .filter((it) => it.disposition !== 'accept')
    .map((it) => ({ message: it.description, path: it.file_path, line: it.line_range?.start }));
  if (problems.length === 0) return {};
  return { failure: { cause: 'verdict', message: 'Its check did not pass.', problems } };
}
