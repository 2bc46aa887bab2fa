import { describeOffence, jobState, questionOf, runFindings, type InboxItem, type RunState } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { reviewCommand } from '../sidebar/job-rows';
import { jobTraits } from '../sidebar/traits';
import { decisionsIn } from '../workspace/run-facts';
import { JOB_BUTTONS, thatHold, type Button } from './buttons';
import { fileOfFinding, firstOf, type Card, type Cards } from './card';
import { questionCard } from './question-card';

const PER_FILE: Button[] = [
  { trait: 'approve', command: 'approvePath', title: 'Approve' },
  { trait: 'drop', command: 'dropPath', title: 'Drop' },
];

export const inboxCards: Cards = (run, state) =>
  firstOf(decisionsIn({ runs: [run] }), ({ item }) => inboxCard(run, state, item));

/** An agent may raise any type, so an item's other fields tell the kinds apart. */
function inboxCard(run: RunSubject, state: RunState, item: InboxItem): Card {
  const { job, finding, reason, choices } = item;
  if (finding !== null) return findingCard({ ...run, finding }, state, item);
  if (choices.includes('fix'))
    return {
      key: `tests ${reason}`,
      tone: 'failed',
      heading: 'The tests fail',
      reasons: [reason],
      subject: run,
      buttons: [{ command: 'fixRun', title: 'Fix with an agent' }],
    };
  if (job !== null) return jobCard(run, state, job, item);
  return {
    key: `budget ${reason}`,
    tone: 'ask',
    heading: 'The budget is spent',
    reasons: [reason],
    subject: run,
    buttons: [
      { command: 'raiseBudget', title: 'Raise the cap…' },
      { command: 'cancelRun', title: 'Cancel run' },
    ],
  };
}

function findingCard(subject: RunSubject, state: RunState, { type, reason }: InboxItem): Card {
  const found = runFindings(state).find((it) => it.id === subject.finding);
  return {
    key: `finding ${subject.finding}`,
    tone: 'ask',
    files: found && fileOfFinding(subject, found),
    heading: type === 'REVIEW_DISAGREEMENT' ? 'The reviewers disagree' : 'A reviewer asks you to decide',
    reasons: [found?.description ?? reason],
    subject,
    buttons: [{ command: 'settleDisagreement', title: 'Take a side…' }],
  };
}

function jobCard(run: RunSubject, state: RunState, job: string, { type, reason }: InboxItem): Card {
  const { blockedTree: tree, violations, escalation, attempts, landed } = jobState(state, job);
  const subject = { ...run, job, tree };
  const paths = violations.map((it) => it.path);
  const traits = jobTraits(state, job);
  const buttons = thatHold(JOB_BUTTONS, traits);
  const question = questionOf(jobState(state, job));
  if (question) return questionCard(subject, jobState(state, job), question, buttons);
  const card = {
    key: JSON.stringify([type, job, tree, attempts.length, paths]),
    tone: 'ask',
    subject,
  } as const;
  if (violations.length === 0)
    return {
      ...card,
      heading: escalation ? `${job} cannot go on` : `${job} waits for you`,
      reasons: [escalation ? reason.replace(`${job} raised`, 'Its agent raised') : reason],
      buttons: [...buttons, { command: 'reviewViolation', title: 'Read its message', minor: true }],
    };
  const several = violations.length > 1;
  const forAll = (it: Button) => several && ['approve', 'drop'].includes(it.command);
  return {
    ...card,
    files: violations.map(({ path, change, reason: why, marks }) => ({
      path,
      note: marks || !why.includes('outside') ? `${change}, ${why.replace(/^is /, '')}` : change,
      open: reviewCommand({ ...subject, isOnCard: true }),
      buttons: several ? thatHold(PER_FILE, traits) : [],
    })),
    heading: `${job} ${describeOffence(violations)}`,
    reasons: landed ? ['The work has landed provisionally. Drop undoes these changes and tests again.'] : [],
    buttons: buttons.map((it) =>
      forAll(it) ? { ...it, title: `${it.title} ${paths.length > 2 ? `all ${paths.length}` : 'both'}` } : it,
    ),
  };
}
