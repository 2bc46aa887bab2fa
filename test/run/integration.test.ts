import Ajv from 'ajv';
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { project, RECORD } from '../support/project';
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

  it('blame no job when they fail on the base too, and can be left out', async () => {
    const p = project({ jobs: { a: 'a.txt' }, config: { gates: { test: 'exit 1' } } });
    const report = await p.dispatch(1);
    assert.deepEqual([report.blames, report.inbox], [[{ command: 'exit 1' }], []]);
    assert.match(report.blockers[0], /fails on the run's base too/);
    assert.equal((await p.dispatch(0, '--no-tests')).untested, true);
    assert.match((await p.exits(0, 'apply', 'demo')).output, /The result is untested/);
  });

  it('blame no job when they fail only now and then', async () => {
    const test = 'test -e "$SIGNALS/ran" || { : > "$SIGNALS/ran"; exit 1; }';
    const p = project({ jobs: { a: 'a.txt', b: 'b.txt' }, config: { gates: { test } } });
    assert.deepEqual((await p.dispatch(1)).blames, [{ command: test, unsteady: true }]);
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
