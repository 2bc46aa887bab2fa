import fc from 'fast-check';
import assert from 'node:assert/strict';
import { TextTail } from '../../src/base/text-tail';

describe('the tail of a stream', () => {
  it('is the end of all that was added, however it was cut', () => {
    const chunks = fc.array(fc.string({ unit: 'binary' }));
    const property = fc.property(chunks, fc.integer({ min: 1, max: 20 }), (texts, size) => {
      const tail = new TextTail(size);
      for (const text of texts) tail.add(text);
      assert.equal(tail.text, texts.join('').slice(-size));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
