import { describeDrift, type Drift } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { facts } from '../workspace/run-facts';
import { fileAt, type Card, type Cards } from './card';

function driftCard(run: RunSubject, drift: Drift): Card {
  const { branch, commit, conflicts } = drift;
  const effect =
    conflicts.length > 0
      ? `An update has an agent resolve ${conflicts.length > 1 ? 'these files' : 'this file'}. Its work is checked like any job's.`
      : 'An update brings that in, and runs the tests again.';
  return {
    key: `drift ${commit}`,
    tone: 'quiet',
    heading: conflicts.length > 0 ? `Conflicts with ${branch}` : `${branch} has moved`,
    files: conflicts.flatMap((path) => fileAt(run, commit, { path })),
    reasons: [describeDrift({ ...drift, conflicts: [] }), effect],
    subject: run,
    buttons: [{ command: 'syncRun', title: `Update from ${branch}`, hint: effect }],
    canHide: true,
  };
}

/** A conflict with the user's branch, once nothing else stands before Apply. */
export const conflictCards: Cards = (run) =>
  run.followed.drift && facts.conflicts(run.followed)
    ? [{ ...driftCard(run, run.followed.drift), tone: 'ask' }]
    : [];

/** Until then, and with no conflict, it is only news. It joins the run's own card, below which it would be out of sight. */
export function withNewsOfBranch(run: RunSubject, [outcome]: Card[]): Card[] {
  const { drift } = run.followed;
  if (!drift || facts.conflicts(run.followed)) return outcome ? [outcome] : [];
  const moved = driftCard(run, drift);
  if (!outcome) return [moved];
  const reasons = [...(outcome.reasons ?? []), describeDrift(drift)];
  return [
    {
      ...outcome,
      key: `${outcome.key} ${moved.key}`,
      reasons,
      buttons: [...outcome.buttons, ...moved.buttons],
    },
  ];
}
