import type { Failure, FailureClass, Usage } from '../../base/agent-call';
import { addAmounts, addUsage, amountOf, mapUnits, type Amount } from '../../base/amounts';
import type { RunSpec } from './spec';

/*
 * The part of a run's state that all agent calls share: what is reserved and spent, how each backend is doing,
 * and who waits to try again. An account is one payer: a job's agent, one review of it, or one judgement of the run.
 */

export const jobAccount = (job: string): string => `job:${job}`;
export const reviewAccount = (job: string, reviewer: string): string => `review:${job}:${reviewer}`;
export const judgementAccount = (subject: string, reviewer: string): string => `${subject}::${reviewer}`;
/** Empty for a judgement of the whole run. */
export const jobOfAccount = (account: string): string => account.split(':')[1] ?? '';
export const isJobAccount = (account: string): boolean => account.startsWith('job:');

export function nameOfAccount(account: string): string {
  const [kind = '', job, reviewer] = account.split(':');
  return (job || kind) + (reviewer ? ` (${reviewer})` : '');
}

/** The right to call one backend, and to spend this much of each capped unit. */
export interface Hold {
  backend: string;
  amount: Amount;
}

export interface Deferral {
  until: string;
  cause: FailureClass;
  /** The one that failed. No other need wait. */
  backend: string;
  /** The tier to try next, when the task did not fit the model. */
  tier?: string;
}

export type LedgerEvent = { account: string } & (
  | ({ type: 'reserved' } & Hold)
  | { type: 'released' }
  /** `most` is what it is taken to cost if it runs to its time limit. */
  | { type: 'call-started'; most?: Amount }
  /** `awaitsEditor`: its question to a model of the editor lies untaken, since no window has that model. */
  | { type: 'activity'; text?: string; usage?: Usage; awaitsEditor?: boolean }
  | {
      type: 'call-finished';
      backend: string;
      usage?: Usage;
      /** Stands for what `usage` lacks. Without it, the whole share does. */
      assumed?: Amount;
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
  live?: { text?: string; usage?: Usage; awaitsEditor?: boolean };
  /** The `most` of its latest call. */
  most?: Amount;
  /** What its last call had cost when it ran out of its share. The same again would be wasted. */
  outgrew?: Amount;
  deferral?: Deferral;
  retries: Map<FailureClass, number>;
  /** Its calls in a row that the provider could not take, and how long it has kept trying. */
  outage?: { tries: number; waitedMs: number; lastTry: number };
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
/** Of the time between two tries, no more counts as waiting: the computer may have slept. */
const LONGEST_GAP_MS = 5 * 60_000;
/** These pass by themselves, and say nothing of the job. */
export const PROVIDER_TROUBLE: FailureClass[] = ['rate_limited', 'overloaded', 'network'];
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
    case 'call-started':
      account.live = {};
      account.most = event.most;
      break;
    case 'activity':
      account.live = { text: event.text, usage: event.usage, awaitsEditor: event.awaitsEditor };
      break;
    case 'call-finished':
      charge(ledger, account, event);
      account.outage = outageAfter(account, event, at);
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
        backend: event.backend,
        tier: event.tier ?? account.deferral?.tier,
      };
      if (!event.counted) break;
      account.retries.set(event.cause, (account.retries.get(event.cause) ?? 0) + 1);
      ledger.retries++;
      break;
  }
}

function outageAfter(
  { outage }: Account,
  { failure, usage, stopped }: Extract<LedgerEvent, { type: 'call-finished' }>,
  at: number,
): Account['outage'] {
  if (!failure || !PROVIDER_TROUBLE.includes(failure.class)) return stopped ? outage : undefined;
  // A model that answered in between ended the earlier outage.
  if (!outage || usage?.outputTokens) return { tries: 1, waitedMs: 0, lastTry: at };
  const waitedMs = outage.waitedMs + Math.min(LONGEST_GAP_MS, at - outage.lastTry);
  return { tries: outage.tries + 1, waitedMs, lastTry: at };
}

const upTo = (held: number | undefined, guess = Infinity) => held && Math.min(held, guess);

/** What a call used but did not report is assumed: from its tokens if it gave them, or else up to all that it was allowed. */
function charge(
  ledger: Ledger,
  account: Account,
  call: Extract<LedgerEvent, { type: 'call-finished' }>,
): void {
  const hold = ledger.holds.get(call.account);
  const reported = amountOf(call.usage);
  const isFree = !reported.usd && !reported.tokens && !!call.failure && REFUSALS.includes(call.failure.class);
  const cost = mapUnits((unit) => {
    const held = hold?.amount[unit];
    if (call.failure?.class === 'budget' && held !== undefined) return Math.max(held, reported[unit] ?? 0);
    const guess = call.assumed?.[unit];
    if (reported.tokens && held !== undefined && guess !== undefined) return reported[unit] ?? guess;
    return reported[unit] ?? (isFree ? undefined : upTo(held, guess));
  });
  if (hold)
    hold.amount = mapUnits((unit) => hold.amount[unit] && Math.max(0, hold.amount[unit] - (cost[unit] ?? 0)));
  ledger.charged = addAmounts(ledger.charged, cost);
  account.charged = addAmounts(account.charged, cost);
  account.usage = addUsage(account.usage, call.usage);
  account.costUnknown ||= !isFree && reported.usd === undefined;
  account.live = undefined;
  account.outgrew = call.failure?.class === 'budget' ? cost : undefined;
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
  else if (cause === 'usage_limit') {
    // A limit that outlasts its own reset time is tried less and less often.
    const outlasted = earlier?.cause === cause ? earlier.failures + Number(Number(earlier.until) <= at) : 0;
    const least = Math.min(UNKNOWN_RESET_MS, 1000 * 4 ** outlasted);
    set(outlasted, at + Math.max(least, retryAfterMs ?? UNKNOWN_RESET_MS), retryAfterMs === undefined);
  } else if (PROVIDER_TROUBLE.includes(cause) || (hasFallback && POSSIBLE_TROUBLE.includes(cause))) {
    const { failures: threshold, cooldownSeconds } = spec.supervision.breaker;
    const failures = (earlier?.failures ?? 0) + 1;
    set(
      failures,
      failures >= threshold ? at + Math.max(cooldownSeconds * 1000, retryAfterMs ?? 0) : undefined,
      true,
    );
  }
}

/** Nobody knows what a call spent whose runner was killed, so it is charged the most that it could have. */
export function forfeitHolds(ledger: Ledger, goOn: readonly string[]): void {
  for (const [name, account] of ledger.accounts) {
    // A question that no window took has cost nothing.
    if (account.live?.awaitsEditor && !account.live.usage) account.live = undefined;
    // A call on a worker outlives its runner, and is charged when it ends.
    if (!account.live || goOn.includes(name)) continue;
    const [held, reported] = [ledger.holds.get(name)?.amount, amountOf(account.live.usage)];
    const amount = mapUnits((unit) =>
      upTo(held?.[unit], Math.max(account.most?.[unit] ?? Infinity, reported[unit] ?? 0)),
    );
    ledger.charged = addAmounts(ledger.charged, amount);
    account.charged = addAmounts(account.charged, amount);
    account.usage = addUsage(account.usage, account.live.usage);
    account.costUnknown = true;
    account.live = undefined;
  }
  ledger.holds.clear();
}

/** The user has had the chance to mend a key or top up, and asks for another go. */
export function forgiveFailures(ledger: Ledger): void {
  ledger.breakers.clear();
  ledger.retries = 0;
  for (const account of ledger.accounts.values()) {
    account.retries.clear();
    account.outage = undefined;
    if (account.deferral) account.deferral.until = new Date(0).toISOString();
  }
}
