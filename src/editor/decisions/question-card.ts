import { oneLine } from '../../base/text';
import { askedIn, optionLines, type Escalation, type JobState } from '../../run';
import type { JobSubject } from '../commands/subjects';
import type { Reply } from '../commands/tell';
import type { Button } from './buttons';
import type { Card } from './card';

/** A longer option is read in the card's text, and its button has only its number. */
const MAX_TITLE = 80;

/** The whole question, with a button for each option. `others` are the job's usual buttons, which become links. */
export function questionCard(
  subject: JobSubject,
  job: JobState,
  question: Escalation,
  others: Button[],
): Card {
  const { reason, options = [] } = question;
  const answers = askedIn(job);
  const fits = options.every((it) => it.length <= MAX_TITLE);
  const choices = options.map((text, at) => ({
    command: 'answer',
    title: fits ? oneLine(text) : `Option ${at + 1}`,
    with: { text, answers } satisfies Reply,
  }));
  return {
    key: `question ${subject.job} ${answers}`,
    tone: 'ask',
    heading: `${subject.job} asks`,
    reasons: [...reason.split(/\n{2,}/), ...(fits ? [] : optionLines(question))],
    subject,
    buttons: [
      { command: 'answer', title: 'Answer…', hint: 'In your own words' },
      ...choices,
      ...others.map((it) => ({ ...it, minor: true })),
    ],
  };
}
