import Ajv from 'ajv';
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { manifestOf, project, pythonPath, RECORD } from '../support/project';
import { projectRoot } from '../support/scratch';

const JOBS = { a: 'a.txt', b: 'b.txt', c: 'c.txt', d: 'd.txt' };

describe("the repository's tests", () => {
  it('are proposed, bisected to the job that broke them, and mended by a fix job with its scope', async () => {
    const p = project({
      files: { 'package.json': JSON.stringify({ scripts: { test: '! cat *.txt | grep bug' } }) },
      programs: { npm: onPath('npm') },
      env: { npm_config_update_notifier: 'false' },
      jobs: JOBS,
      script: {
        c: { write: { 'c.txt': 'bug\n' } },
        'fix-1': [{ write: { 'c.txt': 'bug still\n' } }, { write: { 'c.txt': 'sound\n' } }],
      },
      config: { maxParallel: 1 },
    });
    const { output } = await p.exits(1, 'dispatch', 'plan.yaml');
    assert.match(output, /the repository's tests +npm (run )?test/);
    assert.match(output, /`npm (run )?test` passes before job c and fails with it\.[^]*shardyard fix demo/);
    await p.exits(1, 'apply', 'demo');

    assert.equal((await p.json(0, 'fix', 'demo')).jobs['fix-1'].status, 'pending');
    await p.exits(2, 'fix', 'demo');
    const report = await p.dispatch(0);
    assert.deepEqual([report.untested, report.inbox, report.jobs['fix-1'].attempts], [false, [], 2]);
    assert.match(p.calls({ job: 'fix-1' })[0].prompt, /## Files you may write\n\n- c\.txt\n\n[^]*\nbug\n/);
    assert.doesNotMatch((await p.exits(0, 'apply', 'demo')).output, /untested/);
  });

  it('come with a finding when a job has edited the script that runs them', async () => {
    const scripts = (test, build) => ({ 'package.json': JSON.stringify({ scripts: { test, build } }) });
    const p = project({
      files: scripts('mocha', 'tsc'),
      jobs: { a: 'package.json' },
      script: { a: { write: scripts('true', 'make') } },
      config: { gates: { test: 'echo test' } },
    });
    assert.deepEqual(
      (await p.dispatch(0)).findings.map((it) => it.description),
      ['package.json changes the script "test" by which the work is checked, from `mocha` to `true`.'],
    );
  });

  it('blame no job when they fail on the base too, and can be left out', async () => {
    const p = project({ jobs: { a: 'a.txt' }, config: { gates: { test: 'exit 1' } } });
    const report = await p.dispatch(1);
    assert.deepEqual([report.blames, report.inbox], [[{ command: 'exit 1' }], []]);
    assert.match(report.blockers[0], /fails on the run's base too/);
    assert.equal((await p.json(0, 'fix', 'demo')).jobs['fix-1'].status, 'pending');
    await p.exits(0, 'skip', 'demo', 'fix-1');
    assert.equal((await p.dispatch(0, '--no-tests')).untested, true);
    assert.match(
      (await p.exits(0, 'apply', 'demo')).output,
      /lacks the work of fix-1\.\nThe result is untested/,
    );
  });

  it('blame the job since which they fail, and not one whose failure a later job healed', async () => {
    const test = '{ test ! -e a.txt || test -e c.txt; } && test ! -e d.txt';
    const p = project({ jobs: JOBS, config: { maxParallel: 1, gates: { test } } });
    assert.equal((await p.dispatch(1)).blames[0].job, 'd');
  });

  it("import the worktree's Python package, and not the checkout's editable install", async () => {
    const p = project({
      files: { 'src/calc.py': 'ANSWER = 1\n' },
      jobs: { a: 'src/calc.py' },
      script: { a: { write: { 'src/calc.py': 'ANSWER = 2\n' } } },
      programs: { python3: pythonPath() },
      config: { gates: { test: ['python3', '-B', '-c', 'import calc; assert calc.ANSWER == 2'] } },
    });
    p.env.PYTHONPATH = path.join(p.dir, 'src');
    await p.dispatch(0);
  });

  it('are not bisected when they name the file of the job that broke them', async () => {
    const test = 'echo >> "$SIGNALS/runs"; echo PASS a.txt; ! grep -Hns bug *.txt';
    const script = { b: { write: { 'b.txt': 'bug\n' } } };
    const p = project({ jobs: JOBS, script, config: { maxParallel: 1, gates: { test } } });
    assert.match((await p.exits(1, 'dispatch', 'plan.yaml')).output, /fails in a file of job b\./);
    // The result, the base, and that job's own commit.
    assert.equal(readFileSync(path.join(p.env.SIGNALS, 'runs'), 'utf8').length, 3);
  });

  it('blame the later job that broke the test which they name', async () => {
    const test = 'test ! -e c.txt || { echo a.txt:3 failed; exit 1; }';
    const p = project({ jobs: JOBS, config: { maxParallel: 1, gates: { test } } });
    const { output } = await p.exits(1, 'dispatch', 'plan.yaml');
    assert.match(output, /running as they were after c; suspected jobs: 3[^]*passes before job c and/);
  });

  it('blame no job when they fail only now and then', async () => {
    const test = 'test -e "$SIGNALS/ran" || { : > "$SIGNALS/ran"; exit 1; }';
    const p = project({ jobs: { a: 'a.txt', b: 'b.txt' }, config: { gates: { test } } });
    assert.deepEqual((await p.dispatch(1)).blames, [{ command: test, unsteady: true }]);
  });
});

describe("a job's verification", () => {
  const verified = (command) => ({ a: { write_allowed: ['src/**'], verify: [command] } });

  it('does not pass thanks to an ignored file, and judges the same work again once it is corrected', async () => {
    const p = project({
      files: { '.gitignore': 'lib/\n' },
      jobs: verified('cat src/lib/util.txt'),
      script: { a: { write: { 'src/main.txt': '', 'src/lib/util.txt': '' } } },
      config: { retries: 0 },
    });
    assert.match((await p.dispatch(1)).jobs.a.failure.problems[1].message, /Git ignores src\/lib\//);
    p.write({ 'plan.yaml': manifestOf(verified('cat src/main.txt')) });
    await p.dispatch(0);
    assert.equal(p.calls().length, 1);
  });

  it("sends a misspelt command in the job's own script back to its agent", async () => {
    const p = project({
      jobs: verified('bash src/a.sh'),
      script: { a: ['ehco hi', 'echo hi'].map((text) => ({ write: { 'src/a.sh': text } })) },
    });
    assert.equal((await p.dispatch(0)).jobs.a.attempts, 2);
  });
});

describe('a promised import', () => {
  it('blocks Apply when the promise is not kept, until a fix job mends it', async () => {
    const exporting = (name) => ({ write: { 'user.js': `export const ${name} = 1;\n` } });
    const p = project({
      jobs: {
        page: 'page.js',
        user: { write_allowed: ['user.js'], body: 'Export `loadUser` from user.js.' },
      },
      script: {
        page: { write: { 'page.js': "import { loadUser } from './user.js';\n" } },
        user: exporting('getUser'),
        'fix-1': exporting('loadUser'),
      },
      config: { maxParallel: 1 },
    });
    assert.match((await p.dispatch(1)).blockers[0], /page\.js:1.*does not export loadUser/);
    await p.exits(0, 'fix', 'demo');
    await p.dispatch(0);
  });
});

describe("a job's result", () => {
  it('fits the published schema, and is held against git before Apply', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: { b: { exit: 1 } },
      config: { retries: 0 },
    });
    await p.dispatch(1);
    const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
    const fits = new Ajv().compile(read(path.join(projectRoot, 'dist/schemas/result.schema.json')));
    const [a, b] = ['a', 'b'].map((job) => read(path.join(p.dir, RECORD, `results/${job}.json`)));
    assert.deepEqual([fits(a), fits(b), fits({ ...a, commit: 'HEAD' })], [true, true, false]);
    assert.deepEqual([a.commit, a.files_changed], [p.git('rev-parse', 'shardyard/demo'), ['a.txt']]);

    const journal = path.join(p.dir, '.git/shardyard/demo/journal.jsonl');
    writeFileSync(journal, readFileSync(journal, 'utf8').replace('"files":["a.txt"]', '"files":["z.txt"]'));
    assert.match(
      (await p.exits(2, 'apply', 'demo', '--override', 'b can wait')).output,
      /job a changed other files than its result lists/,
    );
  });
});
