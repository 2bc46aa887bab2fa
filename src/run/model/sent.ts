import type { JobEvent } from './events';
import { isJobAccount, jobAccount, jobOfAccount, type LedgerEvent } from './ledger';
import { jobState, type RunState } from './state';

/** Keeps with a sent attempt what the next runner needs in order to charge it exactly once. */
export function followSent({ jobs, ledger }: RunState, event: JobEvent | LedgerEvent): void {
  const account = 'account' in event ? event.account : jobAccount(event.job);
  const sent = isJobAccount(account) ? jobs.get(jobOfAccount(account))?.sent : undefined;
  if (!sent) return;
  sent.hold = ledger.holds.get(account) ?? sent.hold;
  if (event.type === 'call-started' || event.type === 'call-finished') sent.told++;
}

export const sentJobs = ({ jobs }: RunState): string[] =>
  [...jobs].flatMap(([id, job]) => (job.sent ? id : []));

/** Workers have its attempt, but the job has been stopped since. */
export function isCalledOff(state: RunState, id: string): boolean {
  const { sent, status, halt } = jobState(state, id);
  return !!sent && (state.cancelled || !!halt || (status !== 'pending' && status !== 'running'));
}

/** What must come back from workers even with no runner. A pause takes back all that is not known to have begun. */
export const jobsToRecall = (state: RunState): string[] =>
  sentJobs(state).filter(
    (id) => isCalledOff(state, id) || (state.paused && !jobState(state, id).sent?.worker),
  );
