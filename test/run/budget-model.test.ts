import fc from 'fast-check';
import assert from 'node:assert/strict';
import { parseAmount } from '../../src/base/amounts';
import { fold } from '../../src/run/model/fold';
import { initialState } from '../../src/run/model/state';
import { hasWork, schedule, spentCap } from '../../src/run/schedule/scheduler';
import { specOf } from './specs';

const dollars = (most) => fc.integer({ min: 1, max: most * 100 }).map((cents) => cents / 100);
const worlds = fc.record({
  needs: fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1, maxLength: 8 }),
  maxParallel: fc.integer({ min: 1, max: 5 }),
  reviewers: fc.integer({ min: 0, max: 2 }),
  run: dollars(20),
  job: fc.option(dollars(6), { nil: undefined }),
  dice: fc.infiniteStream(fc.double({ min: 0, max: 1, noNaN: true, maxExcluded: true })),
});

/** Drives the real scheduler and fold, with calls that cost a random amount or report nothing. */
function simulate({ needs, maxParallel, reviewers, run, job, dice }) {
  const roll = () => dice.next().value;
  const jobs = needs.map((some, at) => ({
    id: `j${at}`,
    depends_on: at ? some.map((n) => `j${n % at}`) : [],
  }));
  const budget = { run: { usd: run }, job: job && { usd: job } };
  const spec = specOf(jobs, { maxParallel, budget }, reviewers);
  const state = initialState('demo', spec.manifest);
  const append = (event) => {
    fold(state, { at: new Date(0).toISOString(), ...event });
    const held = [...state.ledger.holds.values()].reduce((sum, hold) => sum + hold.amount.usd, 0);
    assert.ok(held + (state.ledger.charged.usd ?? 0) <= run + 1e-6, `over the cap after ${event.type}`);
  };
  append({ type: 'dispatched', base: 'base', spec });

  let active = [];
  for (let turn = 0; ; turn++) {
    assert.ok(turn < 2000, 'the run never ends');
    const { steps, waits } = schedule(state, 1);
    for (const step of steps) {
      append({ type: 'reserved', ...step.reservation });
      append({ type: 'call-started', account: step.reservation.account });
      const names = { job: step.job?.id ?? step.turn.panel, reviewer: step.turn?.reviewer.name };
      append(step.kind === 'job' ? { type: 'job-started', ...names } : { type: 'review-started', ...names });
      active.push({ ...step.reservation, ...names });
    }
    if (active.length === 0) return { state, waits: [...waits.values()] };
    if (roll() < 0.03) {
      append({ type: 'runner-started' });
      active = [];
      continue;
    }
    const [{ account, backend, amount, ...names }] = active.splice(Math.floor(roll() * active.length), 1);
    const wanted = roll() * 3;
    const stopped = wanted >= amount.usd;
    const usage = roll() < 0.1 ? undefined : { costUsd: Math.min(wanted, amount.usd) };
    append({
      type: 'call-finished',
      account,
      backend,
      usage,
      failure: stopped ? { class: 'budget' } : undefined,
    });
    if (names.reviewer)
      append({ type: stopped ? 'review-deferred' : 'review-finished', ...names, merged: [] });
    else append({ type: stopped ? 'job-deferred' : 'job-landed', ...names, commit: names.job, files: [] });
    append({ type: 'released', account });
  }
}

describe('reservations', () => {
  it('never exceed the cap, and every run ends or asks for more', () => {
    const endings = new Set();
    fc.assert(
      fc.property(worlds, (world) => {
        const { state, waits } = simulate(world);
        assert.equal(hasWork(state), false);
        assert.ok(
          waits.every((wait) => wait.on === 'budget'),
          'something waits for a hold that nobody has',
        );
        const finished = [...state.jobs.values()].every(
          (it) => it.status === 'done' && it.reviews.size === world.reviewers,
        );
        assert.equal(spentCap(state) === undefined, finished);
        endings.add(spentCap(state));
      }),
      { seed: 4, numRuns: 400 },
    );
    assert.deepEqual(endings, new Set([undefined, 'run', 'job']));
  });
});

describe('an amount', () => {
  it('is read as people type it, and refused where it could mean two things', () => {
    const read = [
      '20',
      '$2.50',
      '1,500 USD',
      '500k tokens',
      '2M-Tokens',
      '1,50',
      '500k',
      '$5 tokens',
      '0',
      '',
    ];
    assert.deepEqual(read.map(parseAmount), [
      { usd: 20 },
      { usd: 2.5 },
      { usd: 1500 },
      { tokens: 500_000 },
      { tokens: 2_000_000 },
      ...Array(5).fill(undefined),
    ]);
  });
});
