import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blocksApply } from '../../src/base/finding';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { describeWithCorpus } from '../support/corpus';
import { countPairs, keyedSets, score } from './key';
import { at, finding, source } from './support';

const HERE = at('src/cart.js', 12);
const statuses = (...sources) => mergeFindings(sources).map((it) => it.status);
const pair = (a, b, placeA = HERE, placeB = placeA) =>
  statuses(source('a', finding(a, placeA)), source('b', finding(b, placeB)));
const APART = ['unconfirmed', 'unconfirmed'];

const ONE_DEFECT = [
  ['Off-by-one in the loop condition.', 'The loop reads past the end of the array.'],
  ['SQL injection through the name parameter.', 'User input is concatenated into the query.'],
  ['Division by zero when the list is empty.', 'average() returns NaN for no items.'],
  ['The promise from save() is not awaited.', 'Missing await, so failures go unnoticed.'],
  ['The file handle is never closed.', 'Leaks a descriptor on each call.'],
  ['The discount is applied twice.', 'Customers get a double discount.'],
  ['Total ignores the quantity of each item.', 'Price is not multiplied by quantity.'],
  ['user may be null here.', 'Crashes with a TypeError when the lookup finds no user.'],
  ['user.address can be null.', 'The address of the user is not validated.'],
  ['Expired tokens are accepted.', 'No check of the token expiry date.'],
  ['Negative amounts are not rejected.', 'withdraw() lets a negative amount raise the balance.'],
  ['Sorting compares numbers as strings.', 'sort() without a comparator puts 10 before 9.'],
];

const TWO_DEFECTS = [
  ['SQL injection through the name parameter.', 'The password is logged in plain text.'],
  ['parseUser crashes on null input.', 'parseUser is open to SQL injection.'],
  ['The discount is applied twice.', 'Currency symbol is hard-coded to dollars.'],
  ['Off-by-one in the loop over items.', 'The loop over items is quadratic.'],
  ['The variable name is misleading.', 'This function returns the wrong value.'],
  ['The query is built from unescaped input.', 'The query result is not awaited.'],
];

describe('consensus', () => {
  for (const [a, b] of ONE_DEFECT) {
    it(`joins "${a}" and "${b}" on one line`, () => assert.deepEqual(pair(a, b), ['confirmed']));
  }
  for (const [a, b] of TWO_DEFECTS) {
    it(`keeps "${a}" and "${b}" apart on one line`, () => assert.deepEqual(pair(a, b), APART));
  }

  it('keeps one sentence at two places apart', () => {
    const text = 'Missing null check on the user before reading the address.';
    assert.deepEqual(pair(text, text, HERE, at('src/order.js', 12)), APART);
    assert.deepEqual(pair(text, text, HERE, at('src/cart.js', 90)), APART);
    assert.deepEqual(statuses(source('a', finding(text, HERE), finding(text, at('src/cart.js', 14)))), APART);
  });

  it('allows for lines that are slightly off and for other spellings of a path', () => {
    const [a, b] = ONE_DEFECT[0];
    assert.deepEqual(pair(a, b, HERE, at('b/src/cart.js', 14)), ['confirmed']);
    assert.deepEqual(pair(a, b, HERE, at('/tmp/tree/src/cart.js', 12)), ['confirmed']);
    assert.deepEqual(pair(a, b, HERE, at('lib/cart.js', 12)), APART);
  });

  it('matches findings with no place by their words', () => {
    const a = 'The migration drops the orders table without a backup.';
    assert.deepEqual(pair(a, 'No backup is taken before the migration drops orders.', {}), ['confirmed']);
    assert.deepEqual(pair(a, 'The README does not mention the migration.', {}), APART);
  });

  it('joins two reports of missing tests, wherever each points, if they ask for the same tests', () => {
    const [code, other] = [at('src/cart.js', 1), at('src/order.js', 40)];
    const absent = (reported_path) => ({ reported_path, line_resolution: 'unresolved' });
    const ghost = absent('test/cart.test.js');
    const cases = [
      [1, 'There are no tests.', code, 'There are no tests.', ghost],
      [1, 'There are no tests.', code, 'There are no tests.', at('test/cart.test.js', 1)],
      [1, 'There are no tests.', code, 'No tests were added.', other],
      [1, 'There are no tests for addItem().', code, 'The change adds no tests.', {}],
      [1, 'addItem has no unit tests, so rounding is unchecked.', code, 'No tests.', absent('tests/')],
      [1, 'This module is untested.', code, 'The test file test/cart.test.js does not exist.', ghost],
      [1, 'Missing tests for the cart.', code, 'Tests for the discount are missing.', ghost],
      [1, 'charge() is not tested.', other, 'No tests cover charge.', absent('test_charge.py')],
      [2, 'No test covers the empty cart.', code, 'No test covers refunds.', ghost],
      [2, 'No tests for addItem().', code, 'No tests for removeItem().', ghost],
      [2, 'No tests for empty input.', other, 'No tests for empty input.', ghost],
      [2, 'This file has no tests.', code, 'This file has no tests.', other],
      [2, 'This function has no tests.', code, 'This function has no tests.', at('src/cart.js', 90)],
      [2, 'Missing test.', code, 'Missing test.', at('src/cart.js', 90)],
      [2, 'The total skips the last item and has no tests.', code, 'There are no tests.', ghost],
      [2, 'No tests are run, since the glob is wrong.', at('package.json', 7), 'There are no tests.', ghost],
    ];
    for (const [expected, a, placeA, b, placeB] of cases)
      assert.equal(pair(a, b, placeA, placeB).length, expected, `${a} ${b}`);

    const none = (place) => finding('There are no tests.', place);
    const merged = mergeFindings([source('a', none(other), none(code)), source('b', none(ghost))]);
    assert.deepEqual(
      merged.map((it) => `${it.file_path} ${it.status}`),
      ['src/cart.js confirmed', 'src/order.js unconfirmed'],
    );
  });

  it('gives a group the highest criticality, the surest lines and every vendor’s words', () => {
    const [a, b] = ONE_DEFECT[0];
    const quoted = { ...HERE, existing_code: 'i <= n', line_resolution: 'hunk_new', resolution: 'Use <.' };
    const merged = mergeFindings([
      source('a', finding('The README is stale.', { criticality: 'low' }), finding(a, quoted)),
      source('b', finding(b, { ...at('src/cart.js', 13), criticality: 'critical' })),
    ]);
    assert.deepEqual(merged[0], {
      ...finding(b, { ...HERE, status: 'confirmed', criticality: 'critical', resolution: 'Use <.' }),
      members: [
        { vendor: 'a', file: 'a.json', index: 1, disposition: 'fix', description: a },
        { vendor: 'b', file: 'b.json', index: 0, disposition: 'fix', description: b },
      ],
    });
    assert.deepEqual([merged[1].file_path, merged[1].line_range], [null, null]);
  });

  it('calls differing dispositions a disagreement, which blocks', () => {
    const [a, b] = ONE_DEFECT[1];
    const accepted = finding(b, { ...HERE, disposition: 'accept' });
    const [merged] = mergeFindings([source('a', finding(a, HERE)), source('b', accepted)]);
    assert.deepEqual(
      [merged.status, merged.disposition, blocksApply(merged)],
      ['disagreement', 'escalate', true],
    );
  });

  it('counts a vendor that repeats itself once, at its stricter word', () => {
    const said = finding('The discount is applied twice.', HERE);
    const again = finding('Discount applied twice here.', { ...HERE, disposition: 'accept' });
    const merged = mergeFindings([source('a', said, again), { ...source('a', said), file: 'other.json' }]);
    assert.deepEqual(
      merged.map((it) => [it.status, it.disposition, it.members.length]),
      [['unconfirmed', 'fix', 3]],
    );
  });

  it('keeps two votes in one group when a vendor repeats itself many times', () => {
    const [a, b] = ONE_DEFECT[0];
    const repeats = Array.from({ length: 40 }, () => finding(a, HERE));
    assert.deepEqual(statuses(source('a', ...repeats), source('b', finding(b, HERE))), ['confirmed']);
  });

  it('pairs each of many like findings with the one on its own line', () => {
    const spread = (text) =>
      Array.from({ length: 300 }, (_, n) => finding(text, at(`f${n % 7}.js`, n * 2 + 1)));
    const [a, b] = ONE_DEFECT[5];
    assert.deepEqual(
      statuses(source('a', ...spread(a)), source('b', ...spread(b))),
      Array(300).fill('confirmed'),
    );
  });

  it('leaves out what the fact-check removed, and keeps the other indexes', () => {
    const [twice, sql] = [ONE_DEFECT[5][0], ONE_DEFECT[1][0]].map((text) => finding(text, HERE));
    const merged = mergeFindings([{ ...source('a', twice, sql), removed: [0] }, source('b', twice)]);
    assert.deepEqual(
      merged.map(({ members }) => members.map((it) => `${it.vendor}${it.index}`)),
      [['a1'], ['b0']],
    );
  });

  it('shows a vendor’s finding on a file that it skipped, and gives it no vote', () => {
    const said = finding('The discount is applied twice.', HERE);
    const accepts = { ...said, disposition: 'accept' };
    const skipper = (own, file = 'src/cart.js') => ({ ...source('a', own), ineligible: [file] });
    const outcome = (...sources) =>
      mergeFindings(sources).map((it) => `${it.status} ${it.disposition} ${it.members.length}`);
    assert.deepEqual(outcome(skipper(said), source('b', said)), ['unconfirmed fix 2']);
    assert.deepEqual(outcome(skipper(said, './src/cart.js'), source('b', said)), ['unconfirmed fix 2']);
    assert.deepEqual(outcome(skipper(finding(said.description)), source('b', said)), ['unconfirmed fix 2']);
    assert.deepEqual(outcome(skipper(accepts), source('b', said), source('c', said)), ['confirmed fix 3']);
    assert.deepEqual(outcome(skipper(said)), ['unconfirmed fix 1']);
    assert.deepEqual(outcome(skipper(said, 'src/other.js'), source('b', said)), ['confirmed fix 2']);
  });

  it('groups unmet criteria by their exact text alone', () => {
    const unmet = (criterion, text = 'The total is wrong.') => finding(text, { criterion });
    const merged = mergeFindings([
      source('a', unmet('One item costs 1'), unmet('One item costs 2'), finding('The total is wrong.')),
      source('b', unmet('One item costs 1', 'Nothing adds prices.')),
    ]);
    assert.deepEqual(
      merged.map((it) => [it.criterion, it.status]),
      [
        ['One item costs 1', 'confirmed'],
        ['One item costs 2', 'unconfirmed'],
        [undefined, 'unconfirmed'],
      ],
    );
  });

  it('joins a vendor’s cause and symptom only through another vendor’s report of both', () => {
    const cause = finding(
      'listOrders omits the customerId column from each row, although the refund endpoint requires that key to look up the payment record in the ledger table.',
      at('api/orders.js', 40),
    );
    const symptom = finding(
      'RefundButton posts a placeholder customerId as the key to the refund endpoint, so the ledger table lookup finds no payment record and the dialog spins while the shopper waits.',
      at('web/refund.jsx', 12),
    );
    const whole = finding(
      'Refunds are broken: listOrders omits customerId from each row, so RefundButton posts a placeholder to the refund endpoint, and the ledger lookup finds no payment record.',
      at('api/refund.js', 7),
    );
    assert.deepEqual(statuses(source('a', cause, symptom)), APART);
    assert.deepEqual(statuses(source('a', cause, symptom), source('b', whole)), ['confirmed']);
  });

  it('loses no finding and does not depend on the order of its sources', () => {
    const anyFinding = fc
      .tuple(
        fc.constantFrom(...ONE_DEFECT.flat()),
        fc.constantFrom('x.js', 'y.js'),
        fc.integer({ min: 1, max: 6 }),
      )
      .map(([text, file, line]) => finding(text, at(file, line)));
    const lists = fc.array(fc.array(anyFinding, { maxLength: 8 }), { maxLength: 4 });
    const property = fc.property(lists, (all) => {
      const sources = all.map((findings, n) => ({ vendor: `v${n % 3}`, file: `${n}.json`, findings }));
      const merged = mergeFindings(sources);
      assert.deepEqual(mergeFindings(sources.toReversed()), merged);
      assert.deepEqual(
        merged.flatMap((it) => it.members.map(({ file, index }) => `${file} ${index}`)).sort(),
        sources.flatMap(({ file, findings }) => findings.map((_, index) => `${file} ${index}`)).sort(),
      );
    });
    fc.assert(property, { seed: 1 });
  });
});

describeWithCorpus('consensus on real reviews', () => {
  it('reaches an F1 of 0.85, also a little above and below its threshold', () => {
    const sets = keyedSets();
    for (const threshold of [undefined, 0.275, 0.375]) {
      const { f1 } = score(sets.map((set) => countPairs(set, threshold)));
      assert.ok(f1 >= 0.85, `F1 is ${f1} at ${threshold}`);
    }
  });
});
