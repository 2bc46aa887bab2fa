import type { Backend } from '../../agents/backends';
import type { FailureClass } from '../../base/agent-call';
import { addAmounts, mapUnits, UNITS, type Amount, type Unit } from '../../base/amounts';
import { ancestorsOf, descendantsOf } from '../model/family';
import { isJobAccount, jobAccount, jobOfAccount, type Breaker, type Hold } from '../model/ledger';
import { isAdded } from '../model/spec';
import { selectedJobs, type DispatchedState } from '../model/state';

/** Why an agent cannot be called now. */
export type Wait =
  /** Ends by itself. */
  | { on: 'clock'; until: number; cause: FailureClass; backend: string }
  /** Ends when a call under way does. */
  | { on: 'probe'; backend: string }
  | { on: 'hold' }
  /** Only the user can end these. */
  | { on: 'budget'; cap: 'run' | 'job' }
  | { on: 'backend'; backend: string; message: string };

export const isWait = (answer: Hold | Wait): answer is Wait => 'on' in answer;

// Sums of dollars are not exact.
const DUST = 1e-9;
const LEAST_REVIEW_PARTS = 4;

export const isOpen = (breaker: Breaker | undefined, now: number): breaker is Breaker =>
  breaker?.until === 'dispatch' || (breaker?.until ?? 0) > now;

/** A backend, then those that take over from it, given how each is failing. */
export function withFallbacks({ spec, ledger }: DispatchedState, first: Backend): string[] {
  const chain = new Set([first.name]);
  for (const name of chain) {
    const cause = ledger.breakers.get(name)?.cause;
    const next = spec.fallbacks.find(({ from, onlyOn = cause }) => from === name && onlyOn === cause);
    if (next) chain.add(next.to);
  }
  return [...chain];
}

/**
 * Decides who may call an agent at one moment, as if each earlier yes had been journaled. A waiter holds
 * nothing, so waiters never wait on each other.
 */
export class Admissions {
  private readonly holds: (Hold & { account: string })[];

  constructor(
    private readonly state: DispatchedState,
    private readonly now: number,
  ) {
    this.holds = [...state.ledger.holds].map(([account, hold]) => ({ ...hold, account }));
  }

  /** `backends` are in order of preference. */
  admit(account: string, backends: readonly string[]): Hold | Wait {
    const backend = this.route(account, backends);
    if (typeof backend !== 'string') return backend;
    const amount = this.reservationFor(account);
    if ('on' in amount) return amount;
    const hold = { backend, amount };
    this.holds.push({ ...hold, account });
    return hold;
  }

  private route(account: string, backends: readonly string[]): string | Wait {
    const { ledger, spec } = this.state;
    const { deferral } = ledger.accounts.get(account) ?? {};
    const until = deferral ? Date.parse(deferral.until) : 0;
    const waits: Wait[] = [];
    for (const backend of backends) {
      const backoff = deferral?.backend === backend &&
        until > this.now && { on: 'clock' as const, until, cause: deferral.cause, backend };
      const resting = this.waitFor(backend);
      const wait = resting ?? backoff;
      if (!wait) return backend;
      waits.push(wait);
      // A short backoff is sat out: one failure is no reason to change vendor.
      if (!resting && until - this.now <= spec.supervision.breaker.cooldownSeconds * 1000) break;
    }
    const end = (wait: Wait) =>
      wait.on === 'clock' ? wait.until : wait.on === 'probe' ? 0 : Number.MAX_VALUE;
    return waits.reduce((soonest, wait) => (end(wait) < end(soonest) ? wait : soonest));
  }

  private waitFor(backend: string): Wait | undefined {
    const breaker = this.state.ledger.breakers.get(backend);
    if (breaker?.until === undefined) return undefined;
    const { until, cause, message, probe } = breaker;
    if (until === 'dispatch') return { on: 'backend', backend, message };
    if (until > this.now) return { on: 'clock', until, cause, backend };
    return probe && this.holds.some((hold) => hold.backend === backend)
      ? { on: 'probe', backend }
      : undefined;
  }

  private reservationFor(account: string): Amount | Wait {
    const { spec, ledger } = this.state;
    const { run = {} } = spec.budget;
    const jobLeft = this.jobAllowance(account);
    if ('on' in jobLeft) return jobLeft;

    const held = this.holds.reduce<Amount>((sum, hold) => addAmounts(sum, hold.amount), {});
    const reservation = { ...jobLeft };
    for (const unit of UNITS) {
      if (run[unit] === undefined) continue;
      const free = run[unit] - (ledger.charged[unit] ?? 0) - (held[unit] ?? 0);
      const part = this.partOf(account, unit, free, jobLeft[unit]);
      if (part === undefined) return this.holds.length > 0 ? { on: 'hold' } : { on: 'budget', cap: 'run' };
      reservation[unit] = part;
    }
    return reservation;
  }

  /** What is left of the job cap, which a job shares with its children. A child gets its part of that. */
  private jobAllowance(account: string): Amount | Wait {
    const { state } = this;
    const { job: cap } = state.spec.budget;
    if (!cap) return {};
    const id = isJobAccount(account) ? jobOfAccount(account) : undefined;
    const root = id && (ancestorsOf(state, id).at(-1) ?? id);
    const family = root ? [root, ...descendantsOf(state, root)].map(jobAccount) : [account];
    const charged = family.reduce<Amount>(
      (sum, it) => addAmounts(sum, state.ledger.accounts.get(it)?.charged),
      {},
    );
    const left = mapUnits((unit) => cap[unit] && cap[unit] - (charged[unit] ?? 0));
    if (UNITS.some((unit) => (left[unit] ?? 1) <= DUST)) return { on: 'budget', cap: 'job' };
    if (root === id) return left;

    const line = id === undefined ? [] : [id, ...ancestorsOf(state, id)];
    const share = state.manifest.jobs
      .filter(isAdded)
      .reduce((part, job) => part * (line.includes(job.id) ? (job.share ?? 1) : 1), 1);
    const { outgrew } = state.ledger.accounts.get(account) ?? {};
    const part = mapUnits(
      (unit) => left[unit] && Math.min(left[unit], Math.max(share * left[unit], 2 * (outgrew?.[unit] ?? 0))),
    );
    const held = this.holds
      .filter((it) => family.includes(it.account))
      .reduce<Amount>((sum, it) => addAmounts(sum, it.amount), {});
    // With nothing held it always fits, so a child waits only for a sibling that runs.
    return UNITS.some((unit) => (part[unit] ?? 0) + (held[unit] ?? 0) > (left[unit] ?? Infinity) + DUST)
      ? { on: 'hold' }
      : part;
  }

  /** A job reserves its own cap. With none, the run's cap is split evenly among the jobs that run at a time. */
  private partOf(account: string, unit: Unit, free: number, jobLeft: number | undefined): number | undefined {
    const { spec, ledger } = this.state;
    const cap = spec.budget.run?.[unit] ?? 0;
    if (jobLeft !== undefined)
      return Math.min(jobLeft, cap) <= free + DUST ? Math.min(jobLeft, cap) : undefined;
    const lanes = Math.min(spec.maxParallel, selectedJobs(this.state).length);
    const even = cap / Math.max(lanes, isJobAccount(account) ? 1 : LEAST_REVIEW_PARTS);
    const outgrew = ledger.accounts.get(account)?.outgrew?.[unit];
    if (outgrew) return free > outgrew + DUST ? Math.min(Math.max(even, 2 * outgrew), free) : undefined;
    // A sliver would only stop the agent half-way, so it is handed out only when nothing more will come free.
    return free >= even / 2 || (this.holds.length === 0 && free > DUST) ? Math.min(even, free) : undefined;
  }
}
