import assert from 'node:assert/strict';
import { clip, tail } from '../../src/base/text';

describe('shortened text', () => {
  it('is never cut inside a character', () => {
    assert.deepEqual([clip('😀😀😀', 4), clip('😀😀😀', 5)], ['😀…', '😀😀…']);
    assert.deepEqual([tail('😀😀😀', 4), tail('😀😀😀', 5)], ['…😀', '…😀😀']);
  });
});
