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
  stalls,
  totalSpending,
  verdictOf,
  inboxOf,
  isApplied,
  type InboxItem,
} from '../../run';
import { untilChanged, type FollowedRun } from './followed-run';

const stallsOf = untilChanged(({ state }) => (isDispatched(state) ? stalls(state) : []));
const spentCap = (run: FollowedRun) => stallsOf(run).find((it) => it.on === 'budget')?.cap;
const phase = untilChanged(({ state }) => state && phaseOf(state));

/** Cached facts about a run. Each walks all its jobs, and later ones use earlier ones. */
export const facts = {
  progress: untilChanged(({ state }) => {
    const jobs = state ? selectedJobs(state).map((job) => jobState(state, job.id)) : [];
    return { settled: jobs.filter(isSettled).length, total: jobs.length };
  }),
  findings: untilChanged(({ state }) => (state ? runFindings(state).length : 0)),
  blockers: untilChanged(({ state }) => (isDispatched(state) ? applyBlockers(state) : [])),
  hasWork: untilChanged(({ state }) => isDispatched(state) && hasWork(state)),
  stalls: stallsOf,
  phase,
  spentCap,
  /** Why the run stopped, when no job is at fault and only the user can fix it. */
  stall: untilChanged((run) => {
    const { state } = run;
    if (!isDispatched(state)) return undefined;
    if (state.error !== undefined) return state.error;
    const cap = spentCap(run);
    if (cap) return describeShortfall(state, cap);
    const wait = stallsOf(run).find((it) => it.on === 'backend');
    return wait && `${wait.backend} cannot be used: ${wait.message}`;
  }),
  verdict: untilChanged(({ state }) => (state ? verdictOf(state) : 'unreviewed')),
  spending: untilChanged(({ state }) => state && totalSpending(state)),
  text: untilChanged((run) => (run.state ? describeRun(run.state, run.live, phase(run)) : '')),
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
