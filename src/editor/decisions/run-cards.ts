import { isDispatched } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { facts } from '../workspace/run-facts';
import type { Card, Cards } from './card';
import { conflictCards, withNewsOfBranch } from './drift-cards';
import { jobCards, modelCards, reviewerCards, setupCards } from './failure-cards';
import { inboxCards } from './inbox-cards';
import { outcomeCards } from './outcome-cards';
import { commentCards } from '../comments/card';

/** The kinds of things that hold a run up. While there is one, its card stands in for that of the run. */
const MATTERS: Cards[] = [inboxCards, setupCards, jobCards, modelCards, conflictCards];

/** The kinds that are shown beside the card of the run. */
const NOTICES: Cards[] = [commentCards, reviewerCards];

/** Everything of one run that needs the user, most pressing first. With nothing of that kind, how the run stands. */
export function cardsOf(run: RunSubject): Card[] {
  const { state, fault } = run.followed;
  if (fault !== undefined) {
    const buttons = [{ command: 'openManifest', title: 'Open manifest' }];
    const heading = 'This run cannot be read';
    return [
      { key: 'fault', tone: 'failed', heading, reasons: [fault], subject: run, buttons, canHide: true },
    ];
  }
  const situation = facts.next(run.followed)?.situation;
  if (!isDispatched(state) || situation === 'applied' || situation === 'cancelled') return [];
  const matters = MATTERS.flatMap((kind) => kind(run, state));
  const isFixOffered = matters.some((it) => it.buttons.some(({ command }) => command === 'fixRun'));
  const hasMoreToFix = situation === 'notReady' && !isFixOffered && facts.next(run.followed)?.can.fix;
  const outcome = matters.length === 0 || hasMoreToFix ? outcomeCards(run, state) : [];
  return [...matters, ...withNewsOfBranch(run, outcome), ...NOTICES.flatMap((kind) => kind(run, state))];
}
