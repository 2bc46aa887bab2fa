import assert from 'node:assert/strict';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { matchEarlier } from '../../src/review/consensus/earlier-findings';
import { at, finding, source } from './support';

const merged = (text, line = 12, more = {}) =>
  mergeFindings([source('a', finding(text, { ...at('src/cart.js', line), ...more }))])[0];
const matches = (earlier, fresh) => matchEarlier([earlier], [fresh])[0] === 0;

const leak = (name) =>
  `${name} registers two callbacks on the shared event bus for each connection and never removes them on disconnect, so closed queues keep growing until the server runs out of memory.`;

describe('matching findings across rounds', () => {
  it('follows a finding that has moved, or is put in other words', () => {
    for (const [before, now] of [
      ['The discount is applied twice to each item.', 'The discount is applied twice to each item.'],
      ['cart.js:12 applies the item discount twice.', 'cart.js:212 applies the item discount twice.'],
      ['Off-by-one in the loop condition.', 'The loop condition is off by one.'],
      [
        leak('openStream'),
        'Each connection registers callbacks on the event bus in openStream. They are never removed on disconnect, so closed queues keep growing, and memory with them, after every browser reload.',
      ],
    ])
      assert.ok(matches(merged(before), merged(now, 212)), now);
  });

  it('takes no other defect for it, not even one that the merge would', () => {
    for (const [before, now] of [
      ['Missing null check on the user.', 'Missing null check on the order.'],
      ['parseUser crashes on null input.', 'parseUser is open to SQL injection.'],
      ['The discount is applied twice.', 'The discount is not applied to gift cards.'],
      [leak('openStream'), leak('openSocket')],
    ])
      assert.ok(!matches(merged(before), merged(now)), now);
  });

  it('keeps to the file, and a vague finding to its neighbourhood', () => {
    const text = 'Missing null check.';
    assert.ok(matches(merged(text), merged(text, 20)));
    assert.ok(!matches(merged(text), merged(text, 300)));
    assert.ok(!matches(merged(text), merged(text, 12, { file_path: 'src/order.js' })));
  });

  it('leaves a second occurrence new', () => {
    const text = 'The result of the database query is not awaited.';
    const earlier = [merged('The README is stale.'), merged(text, 50)];
    assert.deepEqual(matchEarlier(earlier, [merged(text, 5), merged(text, 55)]), [undefined, 1]);
  });

  it('knows the words of every member', () => {
    const [a, b] = ['Off-by-one in the loop condition.', 'The loop reads past the end of the array.'];
    const [both] = mergeFindings(
      [a, b].map((text, n) => source(`v${n}`, finding(text, at('src/cart.js', 12)))),
    );
    assert.ok(matches(both, merged(a, 30)) && matches(both, merged(b, 30)));
  });

  it('matches a criterion by its exact text alone', () => {
    const unmet = (criterion, text = 'It is wrong.') => merged(text, 1, { criterion });
    assert.ok(matches(unmet('Sums to 1'), unmet('Sums to 1', 'No code adds them.')));
    assert.ok(!matches(unmet('Sums to 1'), unmet('Sums to 2')));
    assert.ok(!matches(unmet('Sums to 1'), unmet(undefined)));
  });
});
