import assert from 'node:assert/strict';
import { fold } from '../../src/run/model/fold';
import { initialState } from '../../src/run/model/state';
import { planRetry } from '../../src/run/schedule/retries';
import { schedule } from '../../src/run/schedule/scheduler';
import { specOf } from './specs';

function world(more, reviewers) {
  const spec = specOf([{ id: 'a' }, { id: 'b' }], more, reviewers);
  const state = initialState('demo', spec.manifest);
  const append = (event, at = 0) => fold(state, { at: new Date(at).toISOString(), ...event });
  append({ type: 'dispatched', base: 'base', spec });
  const call = (failure, account = 'job:a', backend = 'main', now = 0) =>
    append({ type: 'call-finished', account, backend, failure }, now);
  /** Fails a call of job a, and gives the milliseconds until its retry. */
  const fail = (failure, { chance = 0, backends = ['main'], tier = 'deep', now = 0 } = {}) => {
    call(failure, 'job:a', 'main', now);
    const retry = planRetry(
      state,
      { account: 'job:a', failure, backend: 'main', backends, tier },
      now,
      chance,
    );
    if (retry) append(retry);
    return retry && Date.parse(retry.until);
  };
  const starts = (now) =>
    schedule(state, now).steps.map((step) => `${step.job.id} on ${step.reservation?.backend}`);
  return { state, append, call, fail, starts };
}

describe('after a failed call', () => {
  const WAITS = {
    timeout: [2000],
    other: [2000],
    turns: [],
    auth: [],
    out_of_credits: [],
    context_length: [],
  };
  for (const [cause, waits] of Object.entries(WAITS)) {
    it(`${cause} is retried ${waits.length} times, with waits that double`, () => {
      const { fail } = world();
      assert.deepEqual(
        [...waits, 0].map(() => fail({ class: cause })),
        [...waits, undefined],
      );
    });
  }

  for (const cause of ['rate_limited', 'overloaded', 'network']) {
    it(`${cause} is waited out for 15 minutes, and spends no retry`, () => {
      const { fail, state } = world();
      const tries = [0];
      for (let next; tries.length < 99 && (next = fail({ class: cause }, { now: tries.at(-1) }));)
        tries.push(next);
      assert.deepEqual(tries.slice(0, 4), [0, 2000, 6000, 14_000]);
      assert.deepEqual([Math.floor(tries.at(-1) / 60_000), state.ledger.retries], [15, 0]);
    });
  }

  it('a night of sleep does not use up the wait', () => {
    const { fail } = world();
    for (const now of [0, 8 * 3_600_000]) assert.ok(fail({ class: 'network' }, { now }) > now);
  });

  it("the wait has jitter, unless the provider's own is known", () => {
    assert.equal(world().fail({ class: 'rate_limited' }, { chance: 0.5 }), 3000);
    assert.equal(world().fail({ class: 'rate_limited', retryAfterMs: 700 }, { chance: 0.5 }), 700);
  });

  it('a usage limit spends no retry, and holds the whole backend until it resets', () => {
    const { fail, starts, state } = world();
    for (let n = 0; n < 20; n++) assert.equal(fail({ class: 'usage_limit', retryAfterMs: 5000 }), 0);
    assert.deepEqual([state.ledger.retries, starts(4999), starts(5000)], [0, [], ['a on main', 'b on main']]);
  });

  it('a usage limit that outlasts its reset time is tried less and less often', () => {
    const { append, state } = world();
    let now = 0;
    const waits = [1, 2, 3].map(() => {
      append(
        {
          type: 'call-finished',
          account: 'job:a',
          backend: 'main',
          failure: { class: 'usage_limit', retryAfterMs: 0 },
        },
        now,
      );
      const wait = state.ledger.breakers.get('main').until - now;
      now += wait;
      return wait;
    });
    assert.deepEqual(waits, [1000, 4000, 16_000]);
  });

  it('a short wait is sat out, and a long one goes to the fallback', () => {
    const after = (retryAfterMs) => {
      const { fail, starts } = world({ fallbacks: [{ from: 'main', to: 'spare' }] });
      fail({ class: 'rate_limited', retryAfterMs });
      return starts(1);
    };
    assert.deepEqual([after(5000), after(3_600_000)], [['b on main'], ['a on spare', 'b on main']]);
  });

  it('a call that ran out of its share gets a larger one, or the run pauses', () => {
    const { append, state } = world({ maxParallel: 2, budget: { run: { usd: 20 } } });
    const shares = [1, 2].map(() => {
      const reservation = schedule(state, 1).steps.find((step) => step.job.id === 'a')?.reservation;
      if (!reservation) return undefined;
      append({ type: 'reserved', ...reservation });
      append({ type: 'call-finished', ...reservation, failure: { class: 'budget' } });
      append({ type: 'released', account: 'job:a' });
      return reservation.amount.usd;
    });
    assert.deepEqual(shares, [10, undefined]);
  });

  it('a task that is too long goes up a tier', () => {
    const { fail, state } = world();
    fail({ class: 'context_length' }, { tier: 'standard' });
    assert.equal(state.ledger.accounts.get('job:a').deferral.tier, 'deep');
  });
});

describe('the breaker', () => {
  it('opens at its threshold, lets one probe through after the cooldown, and closes when that works', () => {
    const { call, starts } = world();
    call({ class: 'overloaded' });
    call({ class: 'network' }, 'review:b:main');
    assert.equal(starts(1).length, 2);
    call({ class: 'overloaded' });
    assert.deepEqual([starts(29_999), starts(30_000)], [[], ['a on main']]);
    call(undefined);
    assert.equal(starts(1).length, 2);
  });

  it('reroutes to a fallback while it is open, and probes the first choice afterwards', () => {
    const { call, starts } = world({ fallbacks: [{ from: 'main', to: 'spare' }] });
    for (let n = 0; n < 3; n++) call({ class: 'other' });
    assert.deepEqual(starts(1), ['a on spare', 'b on spare']);
    assert.deepEqual(starts(30_000), ['a on main', 'b on spare']);
  });

  it('does not let crashes hold up other jobs when there is no fallback', () => {
    const { call, starts } = world();
    for (let n = 0; n < 5; n++) call({ class: 'other' });
    assert.equal(starts(1).length, 2);
  });

  it('uses a fallback that is for credit only when credit has run out', () => {
    const fallbacks = [{ from: 'main', to: 'spare', onlyOn: 'out_of_credits' }];
    const [broke, refused] = [world({ fallbacks }), world({ fallbacks })];
    broke.call({ class: 'out_of_credits' });
    refused.call({ class: 'auth' });
    assert.deepEqual([broke.starts(1).length, refused.starts(1e12)], [2, []]);
    refused.append({ type: 'resumed' });
    assert.equal(refused.starts(1).length, 2);
  });
});
