import { needsUser } from '../../base/finding';
import { clip, listSome, oneLine } from '../../base/text';
import type { Job } from '../../plan/manifest';
import { choicesFor } from '../model/decisions';
import { fixableBlames } from '../model/fixes/fix-jobs';
import type { Violation } from '../model/events';
import { describeEscalation, type JobState } from '../model/job-state';
import { provisionalJobs } from '../model/provisional';
import { isQuestion } from '../model/remarks';
import { isDispatched, isRunning, jobState, type RunState } from '../model/state';
import { blockedJobs } from '../schedule/readiness';
import { hasWork, spentCap } from '../schedule/scheduler';
import { runFindings } from '../model/findings';
import { describeBlame } from './blockers';
import { questionOf } from './remarks';
import { describeShortfall } from './spending';

const MAX_GIST = 200;

/** A decision that only the user can make. It never times out. */
export interface InboxItem {
  /** SCOPE_VIOLATION, CONTENT_HELD, REVIEW_DISAGREEMENT, REVIEW_ESCALATION, BUDGET_EXHAUSTED, TESTS_FAILED, or an agent's own, such as QUESTION. */
  type: string;
  job: string | null;
  finding: string | null;
  reason: string;
  /** Those that a question offers. */
  options?: string[];
  /** The commands that settle it. */
  choices: string[];
}

/** Whether the content gate flagged these files. Scope is checked first, so a job is never blocked for both. */
export const isHeld = (violations: readonly Violation[]): boolean => violations.some((it) => it.marks);

export function describeOffence(violations: readonly Violation[]): string {
  if (isHeld(violations)) return 'is held for what it wrote';
  return violations.every((it) => it.change === 'requested')
    ? 'asks for a wider scope'
    : 'wrote outside its scope';
}

export function describeBlock({ escalation, violations }: JobState): string {
  if (escalation && isQuestion(escalation)) return `asks: ${clip(oneLine(escalation.reason), MAX_GIST)}`;
  if (escalation) return `raised ${describeEscalation(escalation)}`;
  return `${describeOffence(violations)}: ${listSome(
    violations.map((it) => (it.marks ? `${it.path} ${it.reason}` : it.path)),
    3,
  )}`;
}

/** The jobs that the user is to be asked about now. Provisional changes wait until the run can do no more without them. */
export function jobsToDecide(state: RunState): Job[] {
  const provisional = provisionalJobs(state);
  // The wait for CI needs a pull request, and that needs these decisions.
  const isDue = provisional.length > 0 && isDispatched(state) && (!hasWork(state) || isRunning(state, 'ci'));
  return [...blockedJobs(state), ...(isDue ? provisional : [])];
}

export function inboxOf(state: RunState): InboxItem[] {
  if (!isDispatched(state)) return [];
  const cap = spentCap(state);
  const items = [
    ...[...blockedJobs(state), ...provisionalJobs(state)].map(({ id }) => {
      const job = jobState(state, id);
      const question = questionOf(job);
      if (question) {
        const { type, reason, options = [] } = question;
        return {
          type,
          job: id,
          reason: `${id} asks: ${reason}`,
          options,
          choices: ['tell', ...choicesFor(job)],
        };
      }
      return {
        type: job.escalation?.type ?? (isHeld(job.violations) ? 'CONTENT_HELD' : 'SCOPE_VIOLATION'),
        job: id,
        reason: `${id} ${describeBlock(job)}`,
        choices: choicesFor(job),
      };
    }),
    ...(cap
      ? [
          {
            type: 'BUDGET_EXHAUSTED',
            reason: describeShortfall(state, cap),
            choices: [cap === 'run' ? 'dispatch --budget' : 'dispatch --job-budget', 'cancel'],
          },
        ]
      : []),
    ...runFindings(state)
      .filter((it) => needsUser(it) && !it.fix)
      .map(({ id, job, status, description }) => ({
        type: status === 'disagreement' ? 'REVIEW_DISAGREEMENT' : 'REVIEW_ESCALATION',
        job,
        finding: id,
        reason: `${status === 'disagreement' ? 'The reviewers disagree' : 'A reviewer asks you to decide'}: ${description}`,
        choices: ['fix', 'dismiss'],
      })),
    ...fixableBlames(state).map((blame) => ({
      type: 'TESTS_FAILED',
      job: blame.job ?? null,
      reason: describeBlame(blame),
      choices: ['fix'],
    })),
  ];
  return items.map((item) => ({ job: null, finding: null, ...item }));
}
