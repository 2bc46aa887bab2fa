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

  it('stays with an agent when a step takes judgement', () => {
    assert.equal(
      gatesOf('**Step 1: Test**', 'Run: `npm test`', '**Step 2: Read each changed file**'),
      undefined,
    );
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
        [['**'], [], undefined],
        [['b.ts'], ['task-1'], undefined],
      ],
    );
    assert.match(problems[0].message, /task-1 .* anywhere in the repository/);
  });
});
