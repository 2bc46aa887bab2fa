import type { Usage } from '../../base/agent-call';
import { addUsage, amountOf, formatAmount, mapUnits } from '../../base/amounts';
import { jobOfAccount } from '../model/ledger';
import type { DispatchedState, RunState } from '../model/state';

export interface Spending extends Usage {
  /** Some call reported no cost, so `costUsd` is at most a part. */
  costUnknown: boolean;
}

/** What each job has used, with its reviews and its calls under way. Judgements of the whole run are under ''. */
export function spendingByJob({ ledger }: RunState): Map<string, Spending> {
  const byJob = new Map<string, Spending>();
  for (const [name, { usage, live, costUnknown }] of ledger.accounts) {
    const job = jobOfAccount(name);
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

/** Says only what is known, so it is empty for an agent that reports nothing. */
export function describeSpending(spending: Spending | undefined): string {
  const { usd, tokens } = amountOf(spending);
  const hedge = spending?.estimated ? 'about ' : spending?.costUnknown ? 'at least ' : '';
  const cost = usd !== undefined && hedge + formatAmount({ usd });
  return [cost, tokens !== undefined && formatAmount({ tokens })].filter(Boolean).join(', ');
}

export function describeShortfall(state: DispatchedState, cap: 'run' | 'job'): string {
  const { run = {}, job } = state.spec.budget;
  const spending = totalSpending(state);
  const reported = describeSpending(spending);
  const assumed = spending.costUnknown
    ? ` That includes a guess for calls that did not report their cost.${reported && ` The agents reported ${reported}.`}`
    : '';
  if (cap === 'job')
    return `A job or review has been charged its cap of ${formatAmount(job ?? {})}.${assumed}`;
  const charged = mapUnits((unit) => run[unit] && (state.ledger.charged[unit] ?? 0));
  const need = job ? `, which may take up to ${formatAmount(job)}` : '';
  return `The run has been charged ${formatAmount(charged)} of its ${formatAmount(run)}, and too little is left for the next call${need}.${assumed}`;
}
