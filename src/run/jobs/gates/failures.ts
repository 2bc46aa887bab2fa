import { count, listSome } from '../../../base/text';
import type { Job } from '../../../plan/manifest';
import type { GateName, JobEvent } from '../../model/events';
import { BY_HAND } from '../../model/job-state';
import { isDrop, isReadOnly, isVerification } from '../../model/spec';
import { jobState, type DispatchedState } from '../../model/state';
import type { Verdict } from './table';

/** What follows a failed gate: the agent fixes it, the user decides, or the job fails. Pure. */
export function afterFailure(
  state: DispatchedState,
  job: Job,
  { gate, tree }: { gate: GateName; tree: string },
  { problems, violations }: Verdict,
): JobEvent {
  const { attempts, fixRounds, feedback, askedToUndo, ahead } = jobState(state, job.id);
  // The user's own work goes back to the user, and an agent that mended a drop would put the change back.
  const hasAgent = !isReadOnly(job) && !isDrop(job) && attempts.at(-1)?.backend !== BY_HAND;
  const fix = { type: 'fix-requested', job: job.id, gate, problems } as const;
  if (gate === 'scope') {
    // With nobody to ask, the agent gets one try. A file that it only asks for has nothing to undo.
    const written = problems.filter((_, at) => violations?.[at]?.change !== 'requested');
    if (hasAgent && state.spec.options.unattended && !askedToUndo && written.length > 0)
      return { ...fix, problems: written };
  } else {
    // Content that the agent was told of and kept may be meant, so the user is asked next.
    const isKept =
      gate === 'content' &&
      feedback?.gate === gate &&
      problems.every(({ path, rule }) =>
        feedback.problems?.some((it) => it.path === path && it.rule === rule),
      );
    const hasTry = attempts.length === 0 || !!ahead || fixRounds < (job.retries ?? state.spec.retries);
    if (hasAgent && hasTry && !isKept) return fix;
  }
  if (violations) return { type: 'job-blocked', job: job.id, tree, violations };
  const message = `It failed the ${gate} gate${fixRounds > 0 ? ` after ${count(fixRounds, 'fix round')}` : ''}.`;
  return { type: 'job-failed', job: job.id, failure: { cause: 'gate', message, problems } };
}

const SAYS_IT_FAILED = /(?<!\b0 )\bFAIL(ED)?\b|\b([Vv]erification|[Cc]heck) (has )?failed\b/;

/** How a job ends that passed its gates with no change. Pure. */
export function afterNoChange(state: DispatchedState, job: Job): JobEvent {
  const { attempts, dropped } = jobState(state, job.id);
  const said = attempts.at(-1)?.result?.summary ?? '';
  // With no command to run, the agent's word is all there is.
  if (isVerification(job) && !job.verify?.length && SAYS_IT_FAILED.test(said)) {
    const failure = { cause: 'verdict', message: `Its agent says that the check failed: ${said}` } as const;
    return { type: 'job-failed', job: job.id, failure };
  }
  if (isReadOnly(job) || isVerification(job) || isDrop(job)) return { type: 'job-verified', job: job.id };
  const ignored = attempts.at(-1)?.result?.ignored ?? [];
  const message =
    (dropped.length > 0
      ? 'Nothing is left once its out-of-scope changes are dropped.'
      : 'The agent changed nothing.') +
    (ignored.length > 0 ? ` It wrote only ignored files: ${listSome(ignored)}.` : '');
  return { type: 'job-failed', job: job.id, failure: { cause: 'empty', message } };
}
