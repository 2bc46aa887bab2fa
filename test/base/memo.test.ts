import assert from 'node:assert/strict';
import { memo } from '../../src/base/memo';

describe('a memo', () => {
  it("shares a search that is under way, but not its caller's failure", async () => {
    const recall = memo(2);
    const searches = [];
    const ask = (caller) =>
      recall('key', async () => {
        searches.push(caller);
        if (caller === 'cancelled') throw new Error('Stopped.');
        return caller;
      }).catch((error) => error.message);
    assert.deepEqual(await Promise.all(['cancelled', 'second', 'third'].map(ask)), [
      'Stopped.',
      'second',
      'second',
    ]);
    assert.equal(await ask('later'), 'second');
    assert.deepEqual(searches, ['cancelled', 'second']);
  });
});
