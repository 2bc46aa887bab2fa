import type { Failure, FailureClass, Usage } from '../base/agent-call';
import { addAmounts, addUsage, amountOf, mapUnits, type Amount } from '../base/amounts';
import type { RunSpec } from './spec';

/*
 * The part of a run's state that all agent calls share: what is reserved and spent, how each backend is doing,
 * and who waits to try again. An account is one payer: a job's agent, one review of it, or the partition review.
 */

export const jobAccount = (job: string): string => `job:${job}`;
export const reviewAccount = (job: string, reviewer: string): string => `review:${job}:${reviewer}`;
export const PARTITION_ACCOUNT = 'partition';
export const jobOfAccount = (account: string): string | undefined => account.split(':')[1];

/** The right to call one backend, and to spend this much of each capped unit. */
export interface Hold {
  backend: string;
  amount: Amount;
}

export interface Deferral {
  until: string;
  cause: FailureClass;
  /** The tier to try next, when the task did not fit the model. */
  tier?: string;
}

export type LedgerEvent = { account: string } & (
  | ({ type: 'reserved' } & Hold)
  | { type: 'released' }
  | { type: 'activity'; text?: string; usage?: Usage }
  | {
      type: 'call-finished';
      backend: string;
      usage?: Usage;
      failure?: Failure & { message: string };
      stopped?: boolean;
    }
  /** `counted` is whether it uses up one of the account's retries. */
  | ({ type: 'deferred'; counted: boolean } & Deferral)
);

export interface Account {
  charged: Amount;
  usage?: Usage;
  /** Some call's cost is not in `usage`. */
  costUnknown: boolean;
  /** The call under way. */
  live?: { text?: string; usage?: Usage };
  deferral?: Deferral;
  retries: Map<FailureClass, number>;
}

export interface Breaker {
  /** In a row. */
  failures: number;
  cause: FailureClass;
  message: string;
  /** Open until this time, or until the user dispatches again. Absent while it is closed. */
  until?: number | 'dispatch';
  /** After `until`, one call goes first to find out. A usage limit says when it ends, and needs none. */
  probe: boolean;
}

export interface Ledger {
  holds: Map<string, Hold>;
  accounts: Map<string, Account>;
  charged: Amount;
  breakers: Map<string, Breaker>;
  retries: number;
}

const UNKNOWN_RESET_MS = 15 * 60_000;
const PROVIDER_TROUBLE: FailureClass[] = ['rate_limited', 'overloaded', 'network'];
/** These are as likely the job's fault, so they hold up others only where there is a backend to go to. */
const POSSIBLE_TROUBLE: FailureClass[] = ['timeout', 'other'];
/** The provider turned the call away, so a call with no reported usage cost nothing. */
const REFUSALS: FailureClass[] = [
  ...PROVIDER_TROUBLE,
  'usage_limit',
  'auth',
  'out_of_credits',
  'context_length',
];

export const emptyLedger = (): Ledger => ({
  holds: new Map(),
  accounts: new Map(),
  charged: {},
  breakers: new Map(),
  retries: 0,
});

export function foldLedger(ledger: Ledger, spec: RunSpec, event: LedgerEvent, at: number): void {
  const account: Account = ledger.accounts.get(event.account) ?? {
    charged: {},
    costUnknown: false,
    retries: new Map(),
  };
  ledger.accounts.set(event.account, account);
  switch (event.type) {
    case 'reserved':
      ledger.holds.set(event.account, { backend: event.backend, amount: event.amount });
      break;
    case 'released':
      ledger.holds.delete(event.account);
      break;
    case 'activity':
      account.live = { text: event.text, usage: event.usage };
      break;
    case 'call-finished':
      charge(ledger, account, event);
      if (event.failure) trip(ledger, spec, event.backend, event.failure, at);
      else if (!event.stopped) {
        ledger.breakers.delete(event.backend);
        account.retries.clear();
      }
      break;
    case 'deferred':
      account.deferral = {
        until: event.until,
        cause: event.cause,
        tier: event.tier ?? account.deferral?.tier,
      };
      if (!event.counted) break;
      account.retries.set(event.cause, (account.retries.get(event.cause) ?? 0) + 1);
      ledger.retries++;
      break;
  }
}

/** What a call used but did not report is taken to be all that it was allowed. */
function charge(
  ledger: Ledger,
  account: Account,
  call: Extract<LedgerEvent, { type: 'call-finished' }>,
): void {
  const hold = ledger.holds.get(call.account);
  const reported = amountOf(call.usage);
  const isFree = !call.usage && !!call.failure && REFUSALS.includes(call.failure.class);
  const cost = mapUnits((unit) => {
    const held = hold?.amount[unit];
    if (call.failure?.class === 'budget' && held !== undefined) return Math.max(held, reported[unit] ?? 0);
    return reported[unit] ?? (isFree ? undefined : held);
  });
  if (hold)
    hold.amount = mapUnits((unit) => hold.amount[unit] && Math.max(0, hold.amount[unit] - (cost[unit] ?? 0)));
  ledger.charged = addAmounts(ledger.charged, cost);
  account.charged = addAmounts(account.charged, cost);
  account.usage = addUsage(account.usage, call.usage);
  account.costUnknown ||= !isFree && reported.usd === undefined;
  account.live = undefined;
}

function trip(
  ledger: Ledger,
  spec: RunSpec,
  backend: string,
  failure: Failure & { message: string },
  at: number,
): void {
  const { class: cause, message, retryAfterMs } = failure;
  const earlier = ledger.breakers.get(backend);
  // A call that was already under way must not cut a longer wait short.
  const set = (failures: number, until: Breaker['until'], probe: boolean) => {
    const keeps =
      earlier?.until === 'dispatch' || (until !== 'dispatch' && (earlier?.until ?? 0) > (until ?? at));
    if (!keeps) ledger.breakers.set(backend, { failures, cause, message, until, probe });
  };
  const hasFallback = spec.fallbacks.some((it) => it.from === backend && !it.onlyOn);
  if (cause === 'auth' || cause === 'out_of_credits') set(0, 'dispatch', false);
  else if (cause === 'usage_limit')
    set(0, at + Math.max(1000, retryAfterMs ?? UNKNOWN_RESET_MS), retryAfterMs === undefined);
  else if (PROVIDER_TROUBLE.includes(cause) || (hasFallback && POSSIBLE_TROUBLE.includes(cause))) {
    const { failures: threshold, cooldownSeconds } = spec.supervision.breaker;
    const failures = (earlier?.failures ?? 0) + 1;
    set(
      failures,
      failures >= threshold ? at + Math.max(cooldownSeconds * 1000, retryAfterMs ?? 0) : undefined,
      true,
    );
  }
}

/** Nobody knows what the calls of a killed runner spent, so the run is charged all that they had reserved. */
export function forfeitHolds(ledger: Ledger): void {
  for (const hold of ledger.holds.values()) ledger.charged = addAmounts(ledger.charged, hold.amount);
  ledger.holds.clear();
  for (const account of ledger.accounts.values()) {
    if (!account.live) continue;
    account.usage = addUsage(account.usage, account.live.usage);
    account.costUnknown = true;
    account.live = undefined;
  }
}

/** The user has had the chance to mend a key or top up, and asks for another go. */
export function forgiveFailures(ledger: Ledger): void {
  ledger.breakers.clear();
  ledger.retries = 0;
  for (const account of ledger.accounts.values()) account.retries.clear();
}
