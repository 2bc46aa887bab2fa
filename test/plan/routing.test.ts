import assert from 'node:assert/strict';
import { routeJob } from '../../src/plan/routing';
import { checkJobs, fence } from './support';

function route(fields, stance = undefined, available = ['claude', 'codex']) {
  const [job] = checkJobs([{ id: 'a', write_allowed: ['src/a.ts'] }]).manifest.jobs;
  return routeJob({ ...job, ...fields }, stance, (name) => available.includes(name));
}

const DEEP = { tier: 'deep', effort: 'high' };
const code = (...more) =>
  fence('ts', ...Array.from({ length: 10 }, (_, n) => `export const n${n} = ${n};`), ...more);

describe('routing', () => {
  it('goes deep on the default backend when nothing speaks for less', () => {
    for (const type of [undefined, 'implement', 'constructor']) assert.deepEqual(route({ type }), DEEP);
  });

  for (const [type, tiers] of Object.entries({
    shared_foundation: 'deep deep deep',
    review: 'deep deep deep',
    external_api: 'deep deep deep',
    core_slice: 'deep deep standard',
    tests_new: 'deep deep standard',
    bounded_crud: 'light deep light',
    large_isolated: 'standard deep standard',
    'Mechanical-Refactor': 'light light light',
    docs: 'light light light',
  })) {
    it(`routes ${type} by stance, with a reason for each cheaper tier`, () => {
      const routes = ['balanced', 'conservative', 'cost-aware'].map((stance) => route({ type }, stance));
      assert.equal(routes.map(({ tier }) => tier).join(' '), tiers);
      for (const { tier, effort, reason, backend } of routes) {
        assert.equal(effort, { deep: 'high', standard: 'medium', light: 'low' }[tier]);
        assert.equal(reason !== undefined, tier !== 'deep');
        assert.equal(backend, type === 'large_isolated' && tier !== 'deep' ? 'codex' : undefined);
      }
    });
  }

  it('keeps sensitive work deep, wherever the job shows it', () => {
    for (const fields of [
      { title: 'Refund endpoint' },
      { write_allowed: ['src/useAuthToken.ts'] },
      { body: 'Mask PII in the export.' },
      { acceptance: ['Works with a screen reader'] },
      { type: 'large_isolated', title: 'security_headers' },
    ]) {
      const { reason, ...rest } = route({ type: 'bounded_crud', ...fields }, 'cost-aware');
      assert.deepEqual(rest, DEEP);
      assert.match(reason, /touches security/);
    }
    assert.equal(route({ type: 'bounded_crud', title: 'List authors and variants' }).tier, 'light');
  });

  it('lowers the tier of a task whose code is all spelled out', () => {
    const reason = 'the plan spells out its code';
    assert.deepEqual(route({ body: code() }), { tier: 'standard', effort: 'medium', reason });
    assert.equal(route({ body: code('f(', '  ...rest,', ');') }, 'cost-aware').tier, 'light');
    assert.deepEqual(route({ body: code() }, 'conservative'), DEEP);
    for (const fields of [
      { body: code('// TODO: the rest') },
      { body: code('// ...') },
      { body: code().replace('```ts', '```bash') },
      { body: fence('ts', 'export type A = 1;') },
      { body: code(), write_allowed: ['a.ts', 'b.ts'] },
      { body: code(), write_allowed: ['src/'] },
      { body: code(), write_allowed: [] },
      { body: code(), type: 'shared_foundation' },
    ]) {
      assert.deepEqual(route(fields), DEEP, JSON.stringify(fields));
    }
  });

  it('says why a large isolated job does not go to Codex', () => {
    const job = { type: 'large_isolated' };
    const reason = 'it would go to codex, but';
    assert.deepEqual(route(job, 'balanced', ['claude']), {
      ...DEEP,
      reason: `${reason} codex is not available`,
    });
    assert.deepEqual(route(job, 'claude-only'), {
      ...DEEP,
      backend: 'claude',
      reason: `${reason} the stance is claude-only`,
    });
    assert.deepEqual(route({ ...job, model: 'opus' }), DEEP);
  });

  it('lets what the job states win', () => {
    assert.deepEqual(route({ type: 'docs', tier: 'frontier' }), { tier: 'frontier', effort: 'high' });
    assert.deepEqual(
      route({ title: 'Payments', backend: 'codex', tier: 'light', effort: 'xhigh' }, 'claude-only'),
      {
        backend: 'codex',
        tier: 'light',
        effort: 'xhigh',
        reason: 'the plan sets tier light',
      },
    );
    assert.equal(route({ tier: 'light', routing_reason: 'a rename' }).reason, 'a rename');
    assert.equal(route({ backend: 'claude', effort: 'xhigh' }).effort, 'high');
  });

  it('falls back from an absent backend, and says so', () => {
    assert.deepEqual(route({ backend: 'codex', tier: 'standard', effort: 'low' }, 'balanced', ['claude']), {
      ...DEEP,
      reason: 'codex is not available, so the default backend runs it at tier deep',
    });
    const { reason, ...rest } = route({ backend: 'claude', tier: 'light' }, 'balanced', ['codex']);
    assert.deepEqual(rest, { tier: 'light', effort: 'low' });
    assert.match(reason, /^claude is not available.*the plan sets tier light$/);
  });
});
