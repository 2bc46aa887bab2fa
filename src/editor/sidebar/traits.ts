import {
  jobActions,
  isSettled,
  jobState,
  lackingSecrets,
  panelsOf,
  type JobState,
  type RunState,
} from '../../run';
import { untilChanged } from '../workspace/followed-run';
import { facts } from '../workspace/run-facts';

/* What can be done with a run or a job now, in the words that the `when` clauses of package.json match. */

const thatHold = (traits: Record<string, unknown>) => Object.keys(traits).filter((trait) => traits[trait]);

const hasUnlandedWork = (job: JobState) =>
  !isSettled(job) && job.status !== 'failed' && (job.attempts.length > 0 || !!job.takenOver);

export const runTraits = untilChanged((run): string[] => {
  const [{ state }, can] = [run, facts.next(run)?.can];
  if (!state?.spec || !can) return ['run', 'planned', 'resumable'];
  const { change } = state.spec;
  return thatHold({
    run: true,
    ready: facts.next(run)?.situation === 'ready',
    failed: ['failed', 'planRefused'].includes(facts.next(run)?.situation ?? ''),
    hasFindings: facts.findings(run) > 0,
    planned: !change,
    resumable: can.dispatch,
    pausable: can.pause,
    paused: can.unpause,
    retriable: can.retry,
    fixable: can.fix,
    overBudget: can.raiseBudget,
    cancellable: can.cancel,
    changed: state.tip !== state.base || change,
    unlanded: [...state.jobs.values()].some(hasUnlandedWork),
    reviewed: panelsOf(state).some(([, panel]) => panel.reviews.size > 0),
    appliable: can.apply,
    committable: can.apply && !change?.uncommitted,
    publishable: can.openPullRequest,
    behind: run.drift,
    continuable: can.continue,
  });
});

export function jobTraits(state: RunState, id: string): string[] {
  const job = jobState(state, id);
  return [
    ...jobActions(state, id),
    ...thatHold({
      job: true,
      changed: job.landed ?? job.work,
      unlanded: hasUnlandedWork(job),
      called: job.attempts.length > 0 || job.reviews.size > 0,
      takenOver: job.takenOver,
      lacksSecret: lackingSecrets(job).length > 0,
    }),
  ];
}
