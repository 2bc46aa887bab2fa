import assert from 'node:assert/strict';
import { mergeFindings } from '../../src/review/consensus/consensus';
import { answerWith, at, finding, review, scripted, source, subjectOf } from './support';

const BEFORE = `function net(items) {
  let sum = 0;
  checkAccess(user);
  sum += items[0].price;
  return sum;
}
`;

const AFTER = `// Totals
function net(items) {
  let sum = 0;
  sum += items[0].price;
  return sum;
}

function gross(items) {
  let sum = 0;

  sum += items[0].price;
  -sum;
  return sum * TAX;
}
`;

describe('placing findings', () => {
  let subject;
  before(async () => {
    subject = await subjectOf(
      {
        'src/cart.js': BEFORE,
        'gone.js': 'old();\n',
        'twice.js': 'lock();\na();\nb();\nc();\nlock();\nd();\n',
        'lib/gone.js': 'x\n',
        'a/x.js': '1\n',
        'b/x.js': '2\n',
      },
      {
        'src/cart.js': AFTER,
        'gone.js': null,
        'twice.js': 'lock();\na();\nb();\nc();\nd();\n',
        'app/[id] é.js': 'one();\r\ntwo();\r\n',
      },
    );
  });

  const placed = async (...findings) => (await review(subject, scripted(answerWith(...findings)))).findings;
  async function expectPlaces(cases) {
    const findings = await placed(...cases.map(([more]) => finding('Wrong.', more)));
    const show = ({ file_path = '-', line_range: lines, line_resolution }) =>
      `${file_path}${lines ? `:${lines.start}-${lines.end}` : ''} ${line_resolution}`;
    assert.deepEqual(
      findings.map(show),
      cases.map(([, expected]) => expected),
    );
  }
  const quote = (existing_code, line?) => ({ ...at('src/cart.js', line), existing_code });

  it('finds quoted code in the change, then the removed lines, then the file', () =>
    expectPlaces([
      [quote('return sum * TAX;', 2), 'src/cart.js:13-13 hunk_new'],
      [quote('let sum = 0;'), 'src/cart.js:9-9 hunk_new'],
      [quote('function net(items) {', 12), 'src/cart.js:2-2 file'],
      [quote('checkAccess(user);'), 'src/cart.js:4-4 hunk_old'],
      [{ file_path: 'twice.js', existing_code: 'lock();' }, 'twice.js:5-5 hunk_old'],
      [{ ...at('twice.js', 2), existing_code: 'lock();' }, 'twice.js:1-1 file'],
    ]));

  it('takes the nearest of several matches', () =>
    expectPlaces([
      [quote('sum += items[0].price;', 5), 'src/cart.js:4-4 file'],
      [quote('sum += items[0].price;', 10), 'src/cart.js:11-11 hunk_new'],
    ]));

  it('reads quotes as reviewers copy them', () =>
    expectPlaces([
      [quote('+  sum += items[0].price;\n+  -sum;'), 'src/cart.js:11-12 hunk_new'],
      [quote('-sum;'), 'src/cart.js:12-12 hunk_new'],
      [quote('-  checkAccess(user);'), 'src/cart.js:4-4 hunk_old'],
      [quote('```js\nreturn sum*TAX;\n```'), 'src/cart.js:13-13 hunk_new'],
      [quote('8: function gross(items) {\n9:   let sum = 0;'), 'src/cart.js:8-9 hunk_new'],
      [quote('gross(items) {\nlet sum = 0;\nsum +='), 'src/cart.js:8-11 hunk_new'],
      [quote('function gross(items) {\n  ...\n}'), 'src/cart.js:8-8 hunk_new'],
      [{ existing_code: 'one();\ntwo();' }, 'app/[id] é.js:1-2 hunk_new'],
    ]));

  it('falls back on the reviewer’s range, checked against the file, and then on the text', () =>
    expectPlaces([
      [quote('not in the file', 3), 'src/cart.js:3-3 vendor'],
      [at('src/cart.js', 13, 99), 'src/cart.js:13-14 vendor'],
      [at('src/cart.js', 15), 'src/cart.js unresolved'],
      [{ ...at('src/cart.js', 99), description: 'See a/x.js:1 and cart.js:5.' }, 'src/cart.js:5-5 text'],
      [{ description: 'At example.com:80 and (src/cart.js:4-5).' }, 'src/cart.js:4-5 text'],
      [{}, '- unresolved'],
    ]));

  it('turns every spelling of a path into the repository’s', () => {
    const spellings = ['a/src/cart.js', 'b/src/cart.js', './src/cart.js', 'src\\cart.js', 'cart.js'];
    const absolute = [`${subject.place.workTree}/src/cart.js`, '/pool/3/src/cart.js', 'C:\\p\\src\\cart.js'];
    return expectPlaces([
      ...[...spellings, ...absolute].map((path) => [at(path, 2), 'src/cart.js:2-2 vendor']),
      [at('b/x.js', 1), 'b/x.js:1-1 vendor'],
    ]);
  });

  it('never makes a location of a path that the commit lacks, and keeps the finding', async () => {
    const paths = ['gone.js', 'x.js', 'made-up.js', '../src/cart.js', '/elsewhere/notes', 'src'];
    const findings = await placed(...paths.map((path) => finding('Wrong.', at(path, 1))));
    assert.deepEqual(
      findings,
      paths.map((reported_path) => finding('Wrong.', { reported_path, line_resolution: 'unresolved' })),
    );
  });

  it('gives one finding with two votes on the second of two identical lines', async () => {
    const line = 'sum += items[0].price;';
    const first = finding('Only the first item is added to the sum.', quote(line, 10));
    const a = await placed(first, { ...first, ...quote(line, 12) });
    const b = await placed(finding('gross() ignores every item after the first.', quote(line, 13)));
    const merged = mergeFindings([source('a', ...a), source('b', ...b)]);
    assert.deepEqual(
      merged.map((it) => [it.status, it.line_range, it.members.map((member) => member.vendor)]),
      [['confirmed', { start: 11, end: 11 }, ['a', 'a', 'b']]],
    );
  });
});
