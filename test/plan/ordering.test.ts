import assert from 'node:assert/strict';
import { assertOneError, checkMarkdown, edges, fence, task } from './support';

const ts = (...lines) => fence('ts', ...lines);

/** The reasons of a task that follows `first` and an unrelated task. */
function reasonsAfter(first, second, background = '') {
  const [files, ...steps] = first;
  const [otherFiles, ...otherSteps] = second;
  const { manifest, problems } = checkMarkdown(
    `# Plan\n\n${background}\n\n` +
      task('1: First', files, ...steps) +
      task('2: Unrelated', ['other/unrelated.md']) +
      task('3: Second', otherFiles, ...otherSteps),
  );
  assert.deepEqual(problems, []);
  return manifest.jobs[2].reasons;
}

describe('the order of tasks', () => {
  for (const [first, second, reason, background] of [
    [[['src/a.ts']], [['src/']], 'both write src/a.ts'],
    [
      [['src/a.ts']],
      [['src/b.ts'], ts("import x from './a.js';")],
      'it imports src/a.ts, which task-1 writes',
    ],
    [[['src/db/index.ts']], [['src/x/b.ts'], ts("import x from '@/db';")], 'it imports src/db/index.ts'],
    [
      [['src/app/store.py']],
      [['cli.py'], fence('python', 'from app import store')],
      'it imports src/app/store.py',
    ],
    [
      [['internal/store/db.go']],
      [['main.go'], fence('go', 'import (', '\t"x.dev/app/internal/store"', ')')],
      'it imports internal/store/db.go',
    ],
    [
      [['src/lexer.rs']],
      [['src/parser.rs'], fence('rust', 'use crate::lexer::Token;')],
      'it imports src/lexer.rs',
    ],
    [[['bin/gen.sh']], [['b.ts'], 'Run: `./bin/gen.sh`'], 'it names bin/gen.sh'],
    [[['test/sum.test.ts']], [['src/sum.ts']], 'it is tested by test/sum.test.ts'],
    [[['a.ts'], ts('export function slugify() {}')], [['b.ts'], 'Call `slugify(title)`.'], 'it uses slugify'],
    [
      [['a.ts'], '**Interfaces:**\n- Produces: `loadUser(id)`'],
      [['b.ts'], 'Use loadUser.'],
      'it uses loadUser',
    ],
    [[['a.ts'], 'Accept `--dry-run`.'], [['b.ts'], 'Run: `tool --dry-run`'], 'it uses --dry-run'],
    [[['app/api/x/[id]/route.ts']], [['ui/b.ts'], ts('fetch(`/api/x/${id}`);')], 'it calls /api/x/:id'],
    [[['web/tsconfig.json']], [['web/src/b.ts']], 'it builds on web/tsconfig.json'],
    [[['a.ts']], [['b.ts'], '**Depends on:** 1 (unlike 2)'], 'the plan lists it as a dependency'],
    [[['a.ts']], [['b.ts'], 'Reuse the helper of Task 1.'], 'its text refers to task-1'],
    [[['a.ts']], [['b.ts']], 'the plan says "Task 3 runs after Task 1."', 'Task 3 runs after Task 1.'],
    [[['a.ts']], [['b.ts']], 'the plan says "Task 1 → Task 3"', fence('', 'Task 1 → Task 3')],
  ]) {
    it(reason, () => {
      const reasons = reasonsAfter(first, second, background);
      assert.deepEqual(Object.keys(reasons), ['task-1']);
      assert.ok(reasons['task-1'].startsWith(reason), reasons['task-1']);
    });
  }

  for (const [name, first, second] of [
    [
      'have only plain words in common',
      [['src/a.ts'], ts('export function parse() {}')],
      [['src/b.ts'], 'Then parse the input.'],
    ],
    ['import a package named like a file', [['src/path.ts']], [['src/b.ts'], ts("import path from 'path';")]],
    [
      'each import their own types',
      [['a/types.ts']],
      [['b/types.ts', 'b/x.ts'], ts("import t from './types';")],
    ],
    ['are in different packages', [['a/tsconfig.json']], [['b/x.ts']]],
    ['are said to be independent', [['a.ts']], [['b.ts'], 'This is independent of Task 1.']],
  ]) {
    it(`is free for tasks that ${name}`, () => assert.deepEqual(reasonsAfter(first, second), {}));
  }

  it('leaves out edges that others imply, and puts a final check last', () => {
    const plan =
      ['1: A', '2: B', '3: C'].map((name) => task(name, ['a.ts'])).join('') +
      task('4: D', ['d.ts']) +
      task('5: End-to-end tests', ['e2e/x.ts']);
    assert.deepEqual(Object.values(edges(checkMarkdown(plan))), [
      [],
      ['task-1'],
      ['task-2'],
      [],
      ['task-3', 'task-4'],
    ]);
  });

  it('runs waves one after another', () => {
    const plan = `## Wave 1\n${task('1: A', ['a.ts'])}${task('2: B', ['b.ts'])}## Wave 2\n${task('3: C', ['c.ts'])}`;
    assert.deepEqual(Object.values(edges(checkMarkdown(plan))), [[], [], ['task-1', 'task-2']]);
  });

  it('orders open tasks directly when a ticked one stands between them', () => {
    const checked = checkMarkdown(
      task('1: A', ['a.ts']) + task('2: B', ['a.ts'], '- [x] Done') + task('3: C', ['a.ts']),
    );
    assert.deepEqual([edges(checked)['task-3'], checked.problems], [['task-1', 'task-2'], []]);
  });

  it('follows a declared dependency on a later task, and refuses a declared cycle', () => {
    const first = task('1: A', ['a.ts'], '**Depends on:** Task 2');
    assert.deepEqual(edges(checkMarkdown(first + task('2: B', ['a.ts']))), {
      'task-1': ['task-2'],
      'task-2': [],
    });
    assertOneError(
      checkMarkdown(first + task('2: B', ['b.ts'], 'Depends on: Task 1')),
      6,
      /task-1 → task-2 → task-1/,
    );
  });

  it('warns of a declared dependency that is not in the plan', () => {
    const { problems } = checkMarkdown(task('1: A', ['a.ts'], '**Depends on:** Task 9'));
    assert.deepEqual(
      problems.map(({ severity }) => severity),
      ['warning'],
    );
    assert.match(problems[0].message, /task-1 depends on Task 9, which this plan does not have/);
  });
});
