import { count } from '../../base/text';
import { unsentComments } from '../../run';
import { fileAt, type Cards } from '../decisions/card';

const MAX_LISTED = 10;

/** Beside the run's own card, so that nobody applies a run and forgets what they had to say about it. */
export const commentCards: Cards = (run) => {
  const unsent = unsentComments(run.followed.run);
  if (unsent.length === 0) return [];
  const files = unsent
    .slice(0, MAX_LISTED)
    .flatMap(({ commit, path, start, text }) => fileAt(run, commit, { path, line: start, note: text }));
  const buttons = [
    { command: 'sendComments', title: 'Send', hint: 'Have the jobs that own these lines fix them' },
    { command: 'discardComments', title: 'Discard', minor: true },
  ];
  const heading = `${count(unsent.length, 'comment')} not sent yet`;
  return [{ key: 'comments', tone: 'ask', heading, files, subject: run, buttons }];
};
