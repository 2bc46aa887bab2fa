import assert from 'node:assert/strict';
import test from 'node:test';
import { parseAmount } from '../src/money.js';

test('reads an amount as cents', () => {
  assert.deepEqual(['12', '12.5', '0.07'].map(parseAmount), [1200, 1250, 7]);
  assert.throws(() => parseAmount('1,50'), /not an amount/);
});
