import type { JobEvent } from './events';
import { isJobAccount, jobAccount, jobOfAccount, type LedgerEvent } from './ledger';
import type { RunState } from './state';

/** Keeps with a sent attempt what the next runner needs in order to charge it exactly once. */
export function followSent({ jobs, ledger }: RunState, event: JobEvent | LedgerEvent): void {
  const account = 'account' in event ? event.account : jobAccount(event.job);
  const sent = isJobAccount(account) ? jobs.get(jobOfAccount(account))?.sent : undefined;
  if (!sent) return;
  sent.hold = ledger.holds.get(account) ?? sent.hold;
  if (event.type === 'call-started' || event.type === 'call-finished') sent.told++;
}
