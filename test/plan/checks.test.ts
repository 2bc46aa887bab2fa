import assert from 'node:assert/strict';
import { isError } from '../../src/base/errors';
import { checkMarkdown, fence, task } from './support';

const plan = (...steps) =>
  checkMarkdown(
    task('1: A', ['a.ts']) +
      task('2: B', ['b.ts']) +
      task('3: Verify', [], ...steps) +
      task('4: C', ['a.ts']),
  );
const gatesOf = (...steps) => plan(...steps).manifest.jobs[2].verify?.map(({ command }) => command);

describe('a task that only runs commands', () => {
  it('is a check with the scope of its dependencies', () => {
    const { manifest, problems } = plan(fence('bash', 'cd web', 'npm run lint && npm test  # all of them'));
    const { check, verify, write_allowed, depends_on } = manifest.jobs[2];
    assert.deepEqual(problems.filter(isError), []);
    assert.deepEqual([check, write_allowed, depends_on], [true, ['a.ts', 'b.ts'], ['task-1', 'task-2']]);
    assert.deepEqual(verify, [
      { command: 'npm run lint', cwd: 'web' },
      { command: 'npm test', cwd: 'web' },
    ]);
  });

  for (const command of [
    'pnpm tsc --noEmit',
    'CI=1 yarn test:unit',
    'go test ./...',
    'cargo build --release',
    'uv run python -m pytest tests/a.py -q',
    './scripts/run-tests.sh',
    'bash test-all.sh',
    'npx vitest run src/upload.test.ts',
  ]) {
    it(`gates on ${command}`, () =>
      assert.deepEqual(gatesOf(`Run: \`${command}\`\nExpected: no errors, 0 failed`), [command]));
  }

  for (const command of [
    'git push',
    'npm publish',
    'npm run build:deploy',
    'npm run dev',
    'npm test -- --watch',
    'npx vitest',
    'tsc -w',
    'pytest <file>',
    'pytest path/to/test.py',
    'grep -r old src',
    'npm test | grep ok',
    'npm test || true',
    'eslint --fix .',
    'cd ../other && npm test',
    'node server.js',
    'npx vitest run src/api-live.test.ts',
    'npx jest watch.test.js --watch',
  ]) {
    it(`does not gate on ${command}`, () => assert.equal(gatesOf(`Run: \`${command}\``), undefined));
  }

  it('never gates on an expected failure', () => {
    const green = 'Run: `npm run lint`\nExpected: PASS';
    assert.deepEqual(gatesOf('Run: `npm test`\nExpected: FAIL with "no such function"', green), [
      'npm run lint',
    ]);
    assert.deepEqual(gatesOf(fence('sh', 'npm test'), '**Expected:**', fence('', 'FAIL a.test.ts'), green), [
      'npm run lint',
    ]);
    assert.equal(
      gatesOf('**Step 1: See it fail**', fence('sh', 'npm test'), 'Expected: as above'),
      undefined,
    );
  });

  it('leaves the steps that it cannot run to the user', () => {
    const { manifest } = plan(
      '**Step 1: Test**',
      'Run: `npm test`',
      '**Step 2: Release**',
      'Run: `npm publish`',
    );
    assert.deepEqual(manifest.checklist, ['Task 3: **Step 2: Release**\n\nRun: `npm publish`']);
  });

  it('goes to an agent with the earlier files when a step takes judgement', () => {
    const { jobs } = plan(
      '**Step 1: Test**',
      'Run: `npm test`',
      '**Step 2: Read each changed file**',
    ).manifest;
    const { check, type, verify, write_allowed } = jobs[2];
    assert.deepEqual(
      [check, type, verify, write_allowed],
      [undefined, 'verification', [{ command: 'npm test' }], ['a.ts', 'b.ts']],
    );
  });
});

describe('a task that lists "none" for its files', () => {
  for (const files of ['**Files:** none', '**Files:** None (ops only)', '**Files:**\n- No source edits']) {
    it(`is not expected to change any: ${JSON.stringify(files)}`, () => {
      const { manifest, problems } = checkMarkdown(task('0: Baseline', [], files) + task('1: A', ['a.ts']));
      const { type, write_allowed } = manifest.jobs[0];
      assert.deepEqual([type, write_allowed, problems], ['verification', ['a.ts'], []]);
    });
  }
});

describe("a task's own commands", () => {
  const run = (command, expected) => `Run: \`${command}\`\nExpected: ${expected}`;
  const commandsOf = (text, tracked) =>
    checkMarkdown(text, tracked).manifest.jobs.map(({ verify = [] }) =>
      verify.map(({ command, cwd }) => (cwd ? `${cwd}: ${command}` : command)),
    );

  for (const [name, steps, gates] of [
    ['gate it once they are to pass', [run('npm test', 'FAIL'), run('npm test', 'PASS')], ['npm test']],
    [
      'gate it from a code block',
      ['Run:', fence('bash', 'npm ci', 'npm test'), 'Expected: ok'],
      ['npm test'],
    ],
    ['gate it when the tests are about errors', [run('npm test', 'PASS, and bad input fails')], ['npm test']],
    ['gate it when they only would fail', [run('npm test', 'ok, and would fail on a clash')], ['npm test']],
    ['do not when they end in a failure', [run('npm test', 'PASS'), run('npm test -- a', 'FAIL')], []],
    ['do not when only some pass', [run('npm test', 'PASS, except for 2 that fail until Task 2')], []],
    ['do not when they are quoted', ['Add `npm test` to the README:', fence('bash', 'npm run lint')], []],
    ['do not when they are optional', ['**Step 2: Run it (optional)**', run('npm run e2e', 'PASS')], []],
    ['do not in a folder that is not there', [run('cd elsewhere && npm test', 'PASS')], []],
  ]) {
    it(name, () => assert.deepEqual(commandsOf(task('1: A', ['a.ts'], ...steps), ['a.ts']), [gates]));
  }

  it("run in the repository when the plan goes into its author's checkout", () => {
    const steps = ['app', 'app/web', 'other'].map((to) => run(`cd /Users/me/${to} && npm test`, 'PASS'));
    const text = steps.map((step, n) => task(`${n}: Part`, [`${n}.ts`], step)).join('');
    assert.deepEqual(commandsOf(text, ['web/a.ts']), [['npm test'], ['web: npm test'], []]);
  });

  it('follow an install only in a folder that set-up installs', () => {
    const folders = ['web', 'unlocked', 'examples/web'];
    const text = folders.map((it, n) =>
      task(`${n}: Part`, [`${n}.ts`], run(`cd ${it} && npm install && npm test`, 'PASS')),
    );
    const tracked = ['web/package-lock.json', 'unlocked/package.json', 'examples/web/package-lock.json'];
    assert.deepEqual(commandsOf(text.join(''), tracked), [['web: npm test'], [], []]);
  });

  it('are those given earlier for its test file, when it only says to run the tests', () => {
    const files = ['src/a.ts', 'src/a.test.ts'];
    const text =
      task('1: First', files, run('npm test a.test.ts', 'PASS'), run('npm run lint', 'PASS')) +
      task('2: More', files, 'Run tests, and expect 2 failures.', 'Run the tests: all should pass.') +
      task('3: Other', ['src/b.ts'], 'Run the tests: all should pass.') +
      task('4: Red', files, 'Run the tests. The old ones pass, and 2 fail.') +
      task('5: Silent', files);
    assert.deepEqual(commandsOf(text).slice(1), [['npm test a.test.ts'], [], [], []]);
  });

  it('do not gate a job that can run while the plan has the build broken', () => {
    const builds = run('npm run build', 'PASS');
    const text =
      task('1: Break', ['a.ts'], run('npm run build', 'FAIL until Task 3')) +
      task('2: Aside', ['b.ts', 'b.test.ts'], builds, run('npm test b.test.ts', 'PASS')) +
      task('3: Fix', ['a.ts'], builds);
    assert.deepEqual(commandsOf(text), [[], ['npm test b.test.ts'], ['npm run build']]);
  });
});

describe('a task that builds and names no files', () => {
  it('runs alone, and may write anywhere with a warning', () => {
    const { manifest, problems } = checkMarkdown(
      task('1: Add export', [], 'Run: `npm test`') + task('2: B', ['b.ts']),
    );
    assert.deepEqual(
      manifest.jobs.map((job) => [job.write_allowed, job.depends_on, job.verify]),
      [
        [['**'], [], [{ command: 'npm test' }]],
        [['b.ts'], ['task-1'], undefined],
      ],
    );
    assert.match(problems[0].message, /task-1 .* anywhere in the repository/);
  });
});
