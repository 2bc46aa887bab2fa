import { requiredState } from '../../github/ci';
import { panelsOf, type RunState } from './state';
import { awaitsIntegration } from './reviews';

/* What waits for CI on the run's head: the final review, if the user wants that, and a plan's `ci` steps. */

const outcomeOf = ({ ci, tip }: RunState) => (ci?.commit === tip ? ci?.outcome : undefined);

/** A review with no plan is its own final review. CI never sees an uncommitted change. */
function owesFinalReview(state: RunState): boolean {
  const { spec, tip, base } = state;
  if (!spec?.change || tip !== base) return awaitsIntegration(state);
  return !spec.change.uncommitted && panelsOf(state).every(([, panel]) => panel.vendors.size === 0);
}

export const isReviewHeld = (state: RunState): boolean =>
  !!state.spec?.ci?.holdsReview &&
  outcomeOf(state) !== 'settled' &&
  outcomeOf(state) !== 'timeout' &&
  owesFinalReview(state);

export const isReviewDropped = (state: RunState): boolean =>
  isReviewHeld(state) && outcomeOf(state) !== undefined;

export const ciStepsOf = ({ spec, manifest }: RunState) => (spec?.ci ? (manifest.ci_steps ?? []) : []);

export const awaitsCi = (state: RunState): boolean =>
  outcomeOf(state) === undefined &&
  (isReviewHeld(state) || (ciStepsOf(state).length > 0 && state.pushed?.commit === state.tip));

/** Why CI stands in the way of Apply, in words for the user. */
export function ciBlockers(state: RunState): string[] {
  const { ci, tip, id, pushed } = state;
  const report = ci?.commit === tip ? ci?.report : undefined;
  const unmet = ciStepsOf(state).flatMap((step) => {
    const found = report && requiredState(report, step);
    if (found === 'passing') return [];
    const next =
      pushed?.commit === tip
        ? `It is ${found ?? 'not read yet'}.`
        : `Push the run with "shardyard pr ${id}".`;
    return `The plan needs CI to pass for "${step.name}". ${next}`;
  });
  const cause = outcomeOf(state) === 'moved' ? 'its head has moved' : 'it was too old';
  return isReviewDropped(state)
    ? [`The review that waited for CI was dropped, since ${cause}.`, ...unmet]
    : unmet;
}
