import {
  choicesFor,
  controlsFor,
  hasSetupFailure,
  holdsJobs,
  isDispatched,
  isFixable,
  isSettled,
  jobState,
  mayPassOnResume,
  panelsOf,
  selectedJobs,
  type RunState,
} from '../../run';
import { untilChanged } from '../workspace/followed-run';
import { facts } from '../workspace/run-facts';

/* What can be done with a run or a job now, in the words that the `when` clauses of package.json match. */

const thatHold = (traits: Record<string, unknown>) => Object.keys(traits).filter((trait) => traits[trait]);

export const retriableJobs = (state: RunState): string[] =>
  selectedJobs(state)
    .map((job) => job.id)
    .filter((id) => ['failed', 'cancelled'].includes(jobState(state, id).status));

export const runTraits = untilChanged((run): string[] => {
  const { state, live } = run;
  if (!isDispatched(state)) return ['run', 'planned', 'resumable'];
  const working = facts.hasWork(run);
  const phase = facts.phase(run);
  const controls = controlsFor(state);
  const unselected =
    state.spec.only && selectedJobs(state).every((job) => isSettled(jobState(state, job.id)));
  const idle = !live && !working;
  const appliable = idle && state.tip !== state.base && phase !== 'MERGED' && phase !== 'BLOCKED';
  const uncommitted = state.spec.change?.uncommitted;
  return thatHold({
    run: true,
    planned: !state.spec.change,
    resumable:
      !live &&
      !controls.includes('unpause') &&
      (working ||
        state.cancelled ||
        state.error !== undefined ||
        facts.stalls(run).some((wait) => wait.on === 'backend') ||
        mayPassOnResume(state) ||
        hasSetupFailure(state) ||
        unselected ||
        (holdsJobs(state) && phase === 'PAUSED')),
    pausable: live && controls.includes('pause'),
    paused: controls.includes('unpause'),
    retriable: phase !== 'MERGED' && retriableJobs(state).length > 0,
    fixable: isFixable(state),
    overBudget: facts.spentCap(run),
    cancellable: controls.includes('cancel'),
    changed: state.tip !== state.base || state.spec.change,
    reviewed: panelsOf(state).some(([, panel]) => panel.reviews.size > 0),
    appliable,
    committable: appliable && !uncommitted,
    publishable: state.tip !== state.base && !uncommitted,
    continuable: idle && !state.spec.change && !state.manifest.fast_path,
  });
});

export function jobTraits(state: RunState, id: string): string[] {
  if (!isDispatched(state)) return ['job'];
  const job = jobState(state, id);
  return [
    ...choicesFor(job),
    ...controlsFor(state, id).filter((it) => it !== 'takeOver' || !job.takenOver),
    ...thatHold({
      job: true,
      changed: job.landed ?? job.work,
      called: job.attempts.length > 0 || job.reviews.size > 0,
      takenOver: job.takenOver,
    }),
  ];
}
