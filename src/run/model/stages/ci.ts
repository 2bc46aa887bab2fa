import { requiredState } from '../../../github/ci';
import type { CiWait } from '../events';
import { awaitsIntegration } from '../reviews';
import { blockers, type Blocker, type Stage } from './stage';
import { openJobs, panelsOf, type RunState } from '../state';

/* What waits for CI on the run's head: the final review, if the user wants that, and a plan's `ci` steps. */

declare module '../events' {
  interface StageEvents {
    'ci-wait-started': { commit: string };
    /** With no outcome, it is only put off. */
    'ci-wait-ended': Pick<CiWait, 'outcome' | 'report'>;
  }
}

declare module '../state' {
  interface RunState {
    ci?: CiWait;
  }
}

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

/** Undefined until CI has been read on the run's head. */
export function ciStepState(state: RunState, name: string) {
  const { ci, tip } = state;
  const step = ciStepsOf(state).find((it) => it.name === name);
  return step && ci?.report && ci.commit === tip ? requiredState(ci.report, step) : undefined;
}

export function ciBlockers(state: RunState): Blocker[] {
  const report = state.ci?.commit === state.tip ? state.ci?.report : undefined;
  const unmet = ciStepsOf(state).filter((step) => !report || requiredState(report, step) !== 'passing');
  const names = unmet.map((step) => step.name);
  return [...blockers('failed', isReviewDropped(state) ? ['ci'] : []), ...blockers('ci-step', names)];
}

/** A dropped review waits anew, and CI is read again for steps that have not passed. */
export function reopenCi(state: RunState): void {
  const { outcome, report } = state.ci ?? {};
  const steps = state.manifest.ci_steps ?? [];
  if (outcome && (!report || steps.some((step) => requiredState(report, step) !== 'passing')))
    state.ci = undefined;
}

export const ci: Stage = {
  due: (state, { isBuilt }) =>
    isBuilt &&
    outcomeOf(state) === undefined &&
    (isReviewHeld(state) || (ciStepsOf(state).length > 0 && state.pushed?.commit === state.tip)),
  start: ({ tip }) => ({ type: 'ci-wait-started', commit: tip }),
  on: {
    // The time waited counts across restarts.
    'ci-wait-started': (state, { commit, at }) =>
      (state.ci = { commit, since: state.ci?.commit === commit ? state.ci.since : at }),
    'ci-wait-ended': (state, { outcome, report }) => (state.ci &&= { ...state.ci, outcome, report }),
  },
  resume: reopenCi,
  blocks: (state) => (openJobs(state).length > 0 ? [] : ciBlockers(state)),
};
