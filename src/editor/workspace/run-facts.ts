import {
  applyBlockers,
  describeRun,
  describeShortfall,
  hasWork,
  isDispatched,
  isSettled,
  jobState,
  phaseOf,
  runFindings,
  selectedJobs,
  nextActions,
  totalSpending,
  verdictOf,
  inboxOf,
  isApplied,
  type InboxItem,
} from '../../run';
import { untilChanged, type FollowedRun } from './followed-run';

const next = untilChanged(({ state, live }) => state && nextActions(state, live));

/** Cached facts about a run. Each walks all its jobs, and later ones use earlier ones. */
export const facts = {
  progress: untilChanged(({ state }) => {
    const jobs = state ? selectedJobs(state).map((job) => jobState(state, job.id)) : [];
    return { settled: jobs.filter(isSettled).length, total: jobs.length };
  }),
  findings: untilChanged(({ state }) => (state ? runFindings(state).length : 0)),
  hasWork: untilChanged(({ state }) => isDispatched(state) && hasWork(state)),
  phase: untilChanged(({ state }) => state && phaseOf(state)),
  verdict: untilChanged(({ state }) => (state ? verdictOf(state) : 'unreviewed')),
  blockers: untilChanged(({ state }) => (isDispatched(state) ? applyBlockers(state) : [])),
  next,
  spentCap: (run: FollowedRun) => next(run)?.spentCap,
  /** Why the run stopped, when no job is at fault and only the user can fix it. */
  stall: untilChanged((run) => {
    const { state } = run;
    if (!isDispatched(state)) return undefined;
    if (state.error !== undefined) return state.error;
    const { spentCap, unusable } = next(run) ?? {};
    if (spentCap) return describeShortfall(state, spentCap);
    return unusable && `${unusable.backend} cannot be used: ${unusable.message}`;
  }),
  /** Only a conflict with the user's branch stands before Apply. */
  conflicts: (run: FollowedRun) => !!run.drift?.conflicts.length && next(run)?.situation === 'ready',
  spending: untilChanged(({ state }) => state && totalSpending(state)),
  text: untilChanged((run) => (run.state ? describeRun(run.state, run.live, run.drift) : '')),
};

/** A run that is applied or cancelled needs no more decisions. */
const itemsOf = untilChanged(({ state }) =>
  state && !state.cancelled && !isApplied(state) ? inboxOf(state) : [],
);

/** The open decisions of all runs. */
export const decisionsIn = <T extends { followed: FollowedRun }>({
  runs,
}: {
  runs: T[];
}): (T & { item: InboxItem })[] =>
  runs.flatMap((run) => itemsOf(run.followed).map((item) => ({ ...run, item })));
