import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { project, statuses } from '../support/project';

const halfway = (job) => ({ write: { [`${job}.js`]: '// half\n' }, signal: job, wait: 'go' });

describe('controls', () => {
  it('pause a run once its running jobs are in, and cancel and retry one job with its work', async () => {
    const p = project({
      jobs: { a: 'a.js', b: 'b.js', c: 'c.js' },
      script: { a: halfway('a'), b: [{ ...halfway('b'), wait: 'never' }, { sh: 'echo "// whole" >> b.js' }] },
      config: { maxParallel: 2 },
    });
    const run = p.start(['dispatch', 'plan.yaml', '--json']);
    await p.signalled('a', 'b');
    await p.exits(0, 'pause', 'demo');
    await p.exits(0, 'cancel', 'demo', 'b');
    p.signal('go');
    const { code, stdout } = await run;
    const report = JSON.parse(stdout);
    assert.deepEqual(
      [code, report.phase, statuses(report)],
      [3, 'PAUSED', { a: 'done', b: 'cancelled', c: 'pending' }],
    );
    assert.match((await p.exits(2, 'pause', 'demo', 'a')).stderr, /Job a, which is done, cannot be paused/);
    assert.equal((await p.json(0, 'retry', 'demo', 'b')).jobs.b.status, 'pending');
    await p.dispatch(0);
    assert.equal(p.landed('b.js'), '// half\n// whole');
  });

  it("take over a running job, and put the user's result through the gates with no agent", async () => {
    const p = project({
      jobs: { a: 'a.js' },
      script: { a: halfway('a') },
      files: { '.gitignore': 'made\n' },
      config: { setup: 'touch made' },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('a');
    const edit = async (text) => {
      const { folder } = await p.json(0, 'take-over', 'demo', 'a');
      const found = ['a.js', 'made'].map((file) => readFileSync(path.join(folder, file), 'utf8'));
      writeFileSync(path.join(folder, 'a.js'), text);
      return found;
    };
    assert.deepEqual(await edit('broken(\n'), ['// half\n', '']);
    assert.equal((await run).code, 3);
    await p.exits(0, 'hand-back', 'demo', 'a');
    assert.match((await p.dispatch(1)).jobs.a.failure.message, /failed the syntax gate/);

    assert.deepEqual(await edit('mended();\n'), ['broken(\n', '']);
    await p.exits(0, 'hand-back', 'demo', 'a');
    await p.dispatch(0);
    assert.deepEqual([p.landed('a.js'), p.calls().length], ['mended();', 1]);

    await p.exits(0, 'apply', 'demo');
    const { folder } = await p.happened('taken-over');
    writeFileSync(path.join(folder, 'later.js'), '');
    assert.match((await p.json(0, 'clean', '--yes')).kept[0].reason, /only at .*taken-over/);
    rmSync(path.join(folder, 'later.js'));
    await p.exits(0, 'clean', '--yes');
    assert.equal(p.git('worktree', 'list').split('\n').length, 1);
  });
});
