import assert from 'node:assert/strict';
import fc from 'fast-check';
import { mapLines } from '../../src/editor/findings/line-map';

/** Each character is a line. */
async function moved(before, after, start, end = start) {
  const lines = (await mapLines([...before].join('\n'), [...after].join('\n')))({ start, end });
  return `${lines.start}-${lines.end}${lines.changed ? ' changed' : ''}`;
}

describe('following reviewed lines into an edited file', () => {
  for (const [what, before, after, lines, expected] of [
    ['lines added above', 'abc', 'xyabc', [2], '4-4'],
    ['lines removed above', 'abcd', 'cd', [3, 4], '1-2'],
    ['the second of two equal lines', 'arsr', 'rxarsr', [4], '6-6'],
    ['a line moved past others', 'abcde', 'acdeb', [2], '5-5'],
    ['a rewritten line', 'abcd', 'xaBCd', [3], '4-4 changed'],
    ['a block rewritten shorter', 'abcde', 'aXe', [4], '2-2 changed'],
    ['a deleted line', 'abc', 'ac', [2], '2-2 changed'],
    ['a deleted end', 'abc', 'a', [2, 3], '1-1 changed'],
    ['a line added inside', 'abcd', 'abxcd', [2, 3], '2-4 changed'],
    ['an emptied file', 'abc', '', [3], '1-1 changed'],
  ])
    it(`follows ${what}`, async () => assert.equal(await moved(before, after, ...lines), expected));

  it('sees no change in CRLF, a BOM or indenting', async () => {
    const move = await mapLines('a\nb\n', '\ufeff  a\r\n\tb\r\n');
    assert.deepEqual(move({ start: 1, end: 2 }), { start: 1, end: 2, changed: false });
  });

  it('still finds a line in a file that is too reordered to diff', async () => {
    const lines = Array.from({ length: 2000 }, (_, n) => `line ${n}`);
    const move = await mapLines(lines.join('\n'), lines.toReversed().join('\n'));
    assert.deepEqual(move({ start: 10, end: 10 }), { start: 1991, end: 1991, changed: false });
  });

  it('stays inside the file, and calls a line unchanged only when it is', async () => {
    const text = fc.array(fc.constantFrom(...'abcdef'), { minLength: 1, maxLength: 15 });
    const property = fc.asyncProperty(text, text, fc.nat(), async (before, after, n) => {
      const line = (n % before.length) + 1;
      const move = await mapLines(before.join('\n'), after.join('\n'));
      const { start, end, changed } = move({ start: line, end: line });
      assert.ok(start >= 1 && start === end && end <= after.length);
      assert.equal(changed, after[start - 1] !== before[line - 1]);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
