import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';

const check = (text) => checkPlan(text, 'plan.yaml', { trackedFiles: ['lib/a.ts'] });

function fixed(text) {
  const { edits } = check(text).problems.find((problem) => problem.fix).fix;
  return edits.reduceRight((it, edit) => it.slice(0, edit.start) + edit.text + it.slice(edit.end), text);
}

const JOBS = 'jobs:\n  - { id: a, write_allowed: [src/] }\n  - { id: other, write_allowed: [] }\n  - ';
const PACKAGES = 'packages:\n  - { id: a, scope: { write_allow: [src/*] } }\n  - ';
const job = (...lines) => JOBS + lines.join('\n    ');
const clashing = (...lines) => job('id: b # mine', 'write_allowed: [src/b.ts]', ...lines);
const free = (...lines) => job('id: b', 'write_allowed: []', ...lines);
const pack = (...lines) => PACKAGES + lines.join('\n    ');
const json = (fields) =>
  JSON.stringify({
    jobs: [
      { id: 'a', write_allowed: ['x'] },
      { id: 'b', ...fields, write_allowed: ['x'] },
    ],
  });

describe('the fix that a problem carries', () => {
  for (const [name, before, after] of [
    ['adds depends_on', clashing(), job('id: b # mine', 'depends_on: [a]', 'write_allowed: [src/b.ts]')],
    ['fills an empty list', clashing('depends_on: [] # none'), clashing('depends_on: [a] # none')],
    ['fills a bare key', clashing('depends_on: # none'), clashing('depends_on: [a] # none')],
    ['replaces null', clashing('depends_on: ~'), clashing('depends_on: [a]')],
    ['makes a list of one id', clashing('depends_on: other'), clashing('depends_on: [other, a]')],
    ['extends a flow list', clashing('Depends_On: [other,]'), clashing('Depends_On: [other, a,]')],
    [
      'extends a block list',
      clashing('depends_on:', '- other # x'),
      clashing('depends_on:', '- other # x', '- a'),
    ],
    [
      'spells out an alias',
      `x: &x [other]\n${clashing('depends_on: *x')}`,
      `x: &x [other]\n${clashing('depends_on: [other, a]')}`,
    ],
    [
      'keeps what is merged in',
      `x: &x { depends_on: [other] }\n${job('<<: *x', 'id: b', 'write_allowed: src/')}`,
      `x: &x { depends_on: [other] }\n${job('depends_on: [other, a]', '<<: *x', 'id: b', 'write_allowed: src/')}`,
    ],
    [
      'extends a flow map',
      job('{ id: b, write_allowed: src/ }'),
      job('{ id: b, depends_on: [a], write_allowed: src/ }'),
    ],
    ['keeps JSON as JSON', json({}), json({}).replace('"b"', '"b", "depends_on": ["a"]')],
    [
      'orders packages',
      pack('package_id: b', 'scope: { write_allow: ["*.ts"] }'),
      pack('package_id: b', 'depends_on: [a]', 'scope: { write_allow: ["*.ts"] }'),
    ],
    [
      'uses the key that the package has',
      pack('{ id: b, dependencies: [], scope: { write_allow: src/b } }'),
      pack('{ id: b, dependencies: [a], scope: { write_allow: src/b } }'),
    ],
    ['corrects a key', free('depend_on: [a]'), free('depends_on: [a]')],
    ['corrects an id', free('depends_on: [a, a, ohter]'), free('depends_on: [a, a, other]')],
    ['ends a folder', free('deny: lib # x'), free('deny: lib/ # x')],
    [
      "ends a package's folder",
      pack('{ id: b, scope: { write_allow: ["d[ab]", lib] } }'),
      pack('{ id: b, scope: { write_allow: ["d[ab]", lib/**] } }'),
    ],
    [
      'moves an exclusion out of a flow list',
      job('id: b', 'write_allowed: [lib/, "!lib/x"]'),
      job('id: b', 'deny: [lib/x]', 'write_allowed: [lib/]'),
    ],
    [
      'moves an exclusion out of a block list',
      job('id: b', 'write_allowed:', '  - "!*.md"', '  - lib/', 'deny: [x]'),
      job('id: b', 'write_allowed:', '  - lib/', 'deny: [x, "*.md"]'),
    ],
    [
      "moves a package's exclusion",
      pack('id: b', 'scope:', '  write_allow: ["!lib/x*", lib/*]'),
      pack('id: b', 'scope:', '  deny: [lib/x*]', '  write_allow: [lib/*]'),
    ],
  ]) {
    it(name, () => {
      for (const save of [(text) => text, (text) => `\uFEFF${text}\n`.replaceAll('\n', '\r\n')]) {
        assert.equal(fixed(save(before)), save(after));
        assert.deepEqual(check(save(after)).problems, []);
      }
    });
  }

  it('is left out where it would change a list that others share, or be a guess', () => {
    for (const text of [clashing('depends_on: &shared [other]'), free('depends_on: [zzz]')]) {
      assert.deepEqual(
        check(text).problems.map((problem) => problem.fix),
        [undefined],
      );
    }
  });
});
