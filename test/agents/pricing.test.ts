import assert from 'node:assert/strict';
import { priced } from '../../src/agents/cost/pricing';
import { describeSpending } from '../../src/run/view/spending';

describe('the price of reported tokens', () => {
  const used = { inputTokens: 2e6, cachedTokens: 1e6, outputTokens: 1e5 };

  it('is an estimate at the rates for ordinary requests, with cached input cheaper', () => {
    // $1.25, $0.125 and $10 a million. One request of this size would cost more.
    const usage = priced({ ...used, model: 'google/gemini-2.5-pro' }, 'pro');
    assert.equal(usage.costUsd.toFixed(3), '2.375');
    assert.match(describeSpending({ ...usage, costUnknown: false }), /^about \$2\.3\d, 2,100,000 tokens$/);
  });

  it("yields to the agent's own figure, and is left out for a model that is not listed", () => {
    assert.deepEqual(priced({ outputTokens: 5, costUsd: 1 }, 'gemini-2.5-pro'), {
      outputTokens: 5,
      costUsd: 1,
    });
    assert.equal(
      describeSpending({ ...priced(used, 'my-own-model'), costUnknown: true }),
      '2,100,000 tokens',
    );
    assert.equal(describeSpending({ costUnknown: true }), '');
  });
});
