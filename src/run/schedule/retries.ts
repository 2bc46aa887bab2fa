import type { Failure, FailureClass } from '../../base/agent-call';
import { isJobAccount, jobOfAccount, PROVIDER_TROUBLE, type LedgerEvent } from '../model/ledger';
import { vendorsHeard } from '../model/panel';
import type { DispatchedState } from '../model/state';
import { isOpen } from './admission';

const RETRIES: Partial<Record<FailureClass, number>> = {
  timeout: 1,
  other: 1,
};
const PATIENCE_MS = 15 * 60_000;
/** For a reviewer that the quorum does not need. */
const SPARE_PATIENCE_MS = 60_000;
const LEAST_RUN_RETRIES = 12;
const MAX_BACKOFF_MS = 60_000;
const MAX_DOUBLINGS = 16;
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

function patienceOf(state: DispatchedState, account: string): number {
  const id = jobOfAccount(account);
  const panel = isJobAccount(account)
    ? undefined
    : (state.integrations.get(id) ?? state.batches.get(id) ?? state.jobs.get(id));
  return panel?.quorum && vendorsHeard(panel) >= panel.quorum ? SPARE_PATIENCE_MS : PATIENCE_MS;
}

/** When and how to try again after a failed call. Undefined when it should not be. `chance` is from 0 to 1. */
export function planRetry(
  state: DispatchedState,
  { account, failure, backend, backends, tier }: FailedCall,
  now: number,
  chance: number,
): LedgerEvent | undefined {
  const { ledger, spec } = state;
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

  const canSwitch = isOpen(ledger.breakers.get(backend), now) && others.some((it) => !isOpen(it, now));
  const step = spec.supervision.retryDelaySeconds * 1000;
  // Jitter keeps jobs that failed together from coming back together.
  const backoff = (made: number) =>
    failure.retryAfterMs ?? Math.min(MAX_BACKOFF_MS, step * (2 ** Math.min(made, MAX_DOUBLINGS) + chance));
  if (PROVIDER_TROUBLE.includes(cause)) {
    const { tries = 1, waitedMs = 0 } = ledger.accounts.get(account)?.outage ?? {};
    if (waitedMs >= patienceOf(state, account)) return undefined;
    return after(canSwitch ? 0 : backoff(tries - 1), false);
  }

  const allowed = RETRIES[cause];
  if (!allowed || ledger.retries >= Math.max(LEAST_RUN_RETRIES, spec.manifest.jobs.length)) return undefined;
  if (canSwitch) return after(0, true);
  const made = ledger.accounts.get(account)?.retries.get(cause) ?? 0;
  return made < allowed ? after(backoff(made), true) : undefined;
}
