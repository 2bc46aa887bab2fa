import assert from 'node:assert/strict';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { globMatcher } from '../../src/base/glob';
import { checkPlan } from '../../src/plan/check';
import { faultOfPath } from '../../src/plan/patterns';
import { fromFnmatch } from '../../src/plan/readers/work-packages-globs';
import { assertOneError, assertRoundTrip, edges } from './support';

const FOLDER = 'openspec/changes/export/';
const checkText = (text, files = {}, trackedFiles = []) =>
  checkPlan(text, `${FOLDER}work-packages.yaml`, {
    trackedFiles,
    readFile: (path) => files[path.replace(FOLDER, '')],
  });
const check = (top, ...rest) => checkText(stringify(top), ...rest);
const pack = (package_id, write_allow, fields = {}) => ({ package_id, scope: { write_allow }, ...fields });

const TASKS = [
  '## Phase 1 — Store (wp-store)',
  '- [ ] 1.1 First',
  '  **Files**: a.py',
  '- [ ] 1.2 Second',
  '- [ ] 1.2a Extra',
  '- [ ] 1.10 Tenth',
  '## 2. Serve',
  '- [ ] **2.1** Route',
  '  - detail',
  '### T7: Heading',
  'Text',
];

describe('work packages', () => {
  it('give jobs their limits, locks, commands and checklist', () => {
    const steps = [
      { name: 'unit', kind: 'command', command: 'pytest', cwd: 'api', env: { N: 1 }, expect_exit_code: 5 },
      { name: 'look', kind: 'manual', manual_instructions: 'Open it.' },
      { name: 'ci', kind: 'ci', ci: { provider: 'other', workflow: 'ci.yml', required_checks: ['lint'] } },
      { name: 'hub', kind: 'ci', ci: { provider: 'GitHub', workflow: 'ci.yml', required_checks: ['unit'] } },
      { kind: 'ci' },
    ];
    const locks = { files: ['a.py'], keys: ['db:migration-slot'] };
    const checked = check({
      feature: { id: 'export', title: 'Export' },
      defaults: { priority: 4, timeout_minutes: 30, retry_budget: 1 },
      packages: [
        {
          package_id: 'a',
          scope: { write_allow: ['api/*'], deny: ['*.md'] },
          locks,
          retry_budget: 0,
          verification: { steps },
        },
        {
          id: 'b',
          name: 'B',
          dependencies: ['a'],
          scope: { write_allow: [] },
          verification: { commands: ['make'] },
        },
      ],
    });
    const { feature, checklist, ci_steps, jobs } = checked.manifest;
    assert.deepEqual(ci_steps, [
      { name: 'a: hub', workflow: 'ci.yml', required_checks: ['unit'] },
      { name: 'a', required_checks: [] },
    ]);
    assert.deepEqual(jobs, [
      {
        ...jobs[0],
        ...{ write_allowed: ['api/**'], deny: ['**.md'], locks: ['db:migration-slot', 'file:a.py'] },
        ...{ priority: 4, timeout_sec: 1800, retries: 0 },
        verify: [{ name: 'unit', command: 'pytest', cwd: 'api', env: { N: '1' }, expect_exit_code: 5 }],
      },
      { ...jobs[1], title: 'B', depends_on: ['a'], check: true, verify: [{ command: 'make' }], retries: 1 },
    ]);
    assert.deepEqual(
      [feature, checklist],
      ['Export', ['a: look: Open it.', 'a: ci: Check that ci.yml passes in CI (lint).']],
    );
    assert.deepEqual(
      checked.problems.map((it) => it.severity),
      ['warning'],
    );
    assertRoundTrip(checked);
  });

  for (const [fields, lines] of [
    ['id: a, tasks: [1.10, 2.1]', [5, 7, 8]],
    ['id: a, tasks: [T7]', [9, 10]],
    ['id: a, description: "Covers tasks 1.1–1.2, after task 2.1."', [1, 2, 3, 4]],
    ['id: a, description: "Tasks 1.2 through 2.1, EXCEPT 1.2a"', [3, 5, 7, 8]],
    ['id: wp-store', [0, 1, 2, 3, 4, 5]],
    ['id: a, title: Serve (Phase 2)', [6, 7, 8, 9, 10]],
  ]) {
    it(`inline their tasks: ${fields}`, () => {
      const files = { 'tasks.md': TASKS.join('\r\n') };
      const { manifest, problems } = checkText(
        `packages: [{ ${fields}, scope: { write_allow: [a] } }]`,
        files,
      );
      assert.deepEqual(problems, []);
      assert.equal(manifest.jobs[0].body.split('## Tasks\n\n')[1], lines.map((n) => TASKS[n]).join('\n'));
    });
  }

  it('point to the documents beside them, and warn of a task that is not there', () => {
    const files = {
      'tasks.md': TASKS.join('\n'),
      'proposal.md': 'Adds `csv`',
      'design.md': '',
      'specs/csv/spec.md': '',
    };
    const packages = [pack('a', [], { tasks: ['9.9'] })];
    const { manifest, problems } = check({ packages }, files, [`${FOLDER}specs/old/spec.md`]);
    const names = ['proposal.md', 'design.md', 'specs/old/spec.md', 'specs/csv/spec.md'];
    assert.deepEqual(
      manifest.references,
      names.map((name) => FOLDER + name),
    );
    assert.match(problems[0].message, /9\.9 of "a" are not in tasks.md/);
  });

  it('put wp-integration after those it overlaps, unless they wait for it', () => {
    const packages = [
      pack('wp-integration', ['src/*']),
      pack('a', ['src/a/*']),
      pack('docs', ['docs/*']),
      pack('late', ['src/b'], { depends_on: ['wp-integration'] }),
    ];
    const checked = check({ packages });
    assert.deepEqual([edges(checked)['wp-integration'], checked.problems], [['a'], []]);
  });

  it('are refused for a fault, at its line', () => {
    assertOneError(
      check({ packages: [pack('a', ['src/*']), pack('b', ['*.py'])] }),
      9,
      /can both write src\/x.py/,
    );
    assertOneError(check({ packages: [pack('a', ['[ab]', '../x'])] }), 6, /leave the repository/);
    assertOneError(check({ packages: [pack('a', ['[!a]'])] }), 5, /is not supported/);
    assertOneError(check({ packages: [{ id: 'a' }] }), 2, /no scope.write_allow/);
    assertOneError(checkText(''), 1, /no packages/);
  });

  it('match the paths that fnmatch matches', () => {
    const model = {
      ...{ a: 'a', b: 'b', '/': '/', '*': '.*', '**': '.*', '?': '.', '{a,b}': '\\{a,b\\}', '\\': '\\\\' },
      ...{ '[ab]': '[ab]', '[a-b/]': '[ab/]', '[]a]': '[\\]a]', '[*]': '\\*', '[b-a]': '[]' },
    };
    const pieces = fc.array(fc.constantFrom(...Object.keys(model), '*', '/'), { minLength: 1, maxLength: 5 });
    const names = ['a', 'b', 'ab', ']', '*', '{a,b}', '\\'];
    const below = (folders) => folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
    const paths = [...names, ...below(names), ...below(below(['a', 'b'])), 'a/b/a/b'];
    const property = fc.property(pieces, (parts) => {
      fc.pre(!faultOfPath(parts.join('')));
      const expected = new RegExp(`^${parts.map((part) => model[part]).join('')}$`);
      assert.deepEqual(
        paths.filter(globMatcher(fromFnmatch(parts.join('')))),
        paths.filter((it) => expected.test(it)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
