import assert from 'node:assert/strict';
import { withoutCheckout } from '../../src/run/jobs/prompt/prompts';

describe("the checkout's path in a prompt", () => {
  it('is hidden only where it is whole', () => {
    assert.equal(withoutCheckout('/app/a.js src/app/b.js /apple', '/app'), './a.js src/app/b.js /apple');
  });

  it('is hidden however Windows lets it be spelled', () => {
    const text = String.raw`C:\Work\app\a.js c:/work/app/b.js`;
    for (const checkout of ['C:/Work/app', String.raw`C:\Work\app`])
      assert.equal(withoutCheckout(text, checkout), String.raw`.\a.js ./b.js`);
  });
});
