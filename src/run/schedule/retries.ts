import type { Failure, FailureClass } from '../../base/agent-call';
import type { LedgerEvent } from '../model/ledger';
import type { DispatchedState } from '../model/state';
import { isOpen } from './admission';

const RETRIES: Partial<Record<FailureClass, number>> = {
  rate_limited: 3,
  overloaded: 2,
  network: 2,
  timeout: 1,
  other: 1,
};
const LEAST_RUN_RETRIES = 12;
const MAX_BACKOFF_MS = 60_000;
const NEXT_TIER = new Map([
  ['light', 'standard'],
  ['standard', 'deep'],
]);

export interface FailedCall {
  account: string;
  failure: Failure;
  backend: string;
  /** The backends that could take the next call. */
  backends: readonly string[];
  tier: string;
}

/** When and how to try again after a failed call. Undefined when it should not be. `chance` is from 0 to 1. */
export function planRetry(
  { ledger, spec }: DispatchedState,
  { account, failure, backend, backends, tier }: FailedCall,
  now: number,
  chance: number,
): LedgerEvent | undefined {
  const cause = failure.class;
  const after = (ms: number, counted: boolean, nextTier?: string): LedgerEvent => {
    return {
      type: 'deferred',
      account,
      cause,
      backend,
      until: new Date(now + ms).toISOString(),
      counted,
      tier: nextTier,
    };
  };
  // The breaker or the budget says when these go on.
  if (cause === 'usage_limit' || cause === 'budget') return after(0, false);
  const others = backends.filter((name) => name !== backend).map((name) => ledger.breakers.get(name));
  if (cause === 'auth' || cause === 'out_of_credits') {
    return others.some((breaker) => breaker?.until !== 'dispatch') ? after(0, false) : undefined;
  }
  if (cause === 'context_length')
    return NEXT_TIER.has(tier) ? after(0, false, NEXT_TIER.get(tier)) : undefined;

  const allowed = RETRIES[cause];
  if (!allowed || ledger.retries >= Math.max(LEAST_RUN_RETRIES, spec.manifest.jobs.length)) return undefined;
  if (isOpen(ledger.breakers.get(backend), now) && others.some((breaker) => !isOpen(breaker, now)))
    return after(0, true);
  const made = ledger.accounts.get(account)?.retries.get(cause) ?? 0;
  if (made >= allowed) return undefined;
  const step = spec.supervision.retryDelaySeconds * 1000;
  // Jitter keeps jobs that failed together from coming back together.
  return after(failure.retryAfterMs ?? Math.min(MAX_BACKOFF_MS, step * (2 ** made + chance)), true);
}
