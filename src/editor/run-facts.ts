import { isSettled } from '../run/journal/job-state';
import { isDispatched, jobState, selectedJobs } from '../run/journal/state';
import { totalSpending } from '../run/report/spending';
import { phaseOf } from '../run/report/status';
import { applyBlockers, verdictOf } from '../run/report/verdict';
import { describeRun } from '../run/report/wording';
import { hasWork, spentCap } from '../run/schedule/scheduler';
import { untilChanged, type FollowedRun } from './followed-run';
import { eachInSlices } from './slices';
import { describeStall } from './stalls';
import { runTraits } from './traits';

/** What the views say of a run. Each takes a walk over all its jobs, and most take several. */
export const facts = {
  progress: untilChanged(({ state }) => {
    const jobs = state ? selectedJobs(state).map((job) => jobState(state, job.id)) : [];
    return { settled: jobs.filter(isSettled).length, total: jobs.length };
  }),
  hasWork: untilChanged(({ state }) => isDispatched(state) && hasWork(state)),
  phase: untilChanged(({ state }) => state && phaseOf(state)),
  spentCap: untilChanged(({ state }) => (isDispatched(state) ? spentCap(state) : undefined)),
  stall: untilChanged(({ state }) => (isDispatched(state) ? describeStall(state) : undefined)),
  verdict: untilChanged(({ state }) => (state ? verdictOf(state) : 'unreviewed')),
  blockers: untilChanged(({ state }) => (isDispatched(state) ? applyBlockers(state) : [])),
  spending: untilChanged(({ state }) => state && totalSpending(state)),
  text: untilChanged(({ state, live }) => (state ? describeRun(state, live) : '')),
};

/** Works them out in slices, so that the views, which are all told of a change at once, find them ready. */
export const prepareFacts = (run: FollowedRun): Promise<void> =>
  eachInSlices([...Object.values(facts), runTraits], (fact) => fact(run));
