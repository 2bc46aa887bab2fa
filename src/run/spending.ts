import type { Usage } from '../base/agent-call';
import { addUsage, amountOf, formatAmount, mapUnits } from '../base/amounts';
import { jobOfAccount } from './ledger';
import type { DispatchedState, RunState } from './state';

export interface Spending extends Usage {
  /** Some call reported no cost, so `costUsd` is at most a part. */
  costUnknown: boolean;
}

/** What each job has used, with its reviews and its calls under way. The partition review is under ''. */
export function spendingByJob({ ledger }: RunState): Map<string, Spending> {
  const byJob = new Map<string, Spending>();
  for (const [name, { usage, live, costUnknown }] of ledger.accounts) {
    const job = jobOfAccount(name) ?? '';
    byJob.set(job, sum(byJob.get(job), { ...addUsage(usage, live?.usage), costUnknown }));
  }
  return byJob;
}

const sum = (a: Spending | undefined, b: Spending): Spending => ({
  ...addUsage(a, b),
  costUnknown: !!a?.costUnknown || b.costUnknown,
});

export const totalSpending = (state: RunState): Spending =>
  [...spendingByJob(state).values()].reduce(sum, { costUnknown: false });

/** Empty while nothing has been called. */
export function describeSpending(spending: Spending | undefined): string {
  const { usd, tokens } = amountOf(spending);
  const known = usd !== undefined && `${spending?.estimated ? 'about ' : ''}${formatAmount({ usd })}`;
  const cost = spending?.costUnknown ? (known ? `${known} and an unknown amount` : 'cost unknown') : known;
  return [cost, tokens !== undefined && formatAmount({ tokens })].filter(Boolean).join(', ');
}

export function describeShortfall({ spec, ledger }: DispatchedState, cap: 'run' | 'job'): string {
  if (cap === 'job') return `A job has spent its cap of ${formatAmount(spec.budget.job ?? {})}.`;
  const { run = {} } = spec.budget;
  const charged = mapUnits((unit) => run[unit] && (ledger.charged[unit] ?? 0));
  return `The run has been charged ${formatAmount(charged)} of its ${formatAmount(run)}, and the next share does not fit.`;
}
