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

    const { folder } = await p.happened('taken-over');
    assert.match((await p.exits(0, 'status', 'demo')).stdout, /shardyard hand-back demo a/);
    writeFileSync(path.join(folder, 'a.js'), 'mended();\n');
    await p.exits(0, 'hand-back', 'demo', 'a');
    await p.dispatch(0);
    assert.deepEqual([p.landed('a.js'), p.calls().length], ['mended();', 1]);

    await p.exits(0, 'apply', 'demo');
    writeFileSync(path.join(folder, 'later.js'), '');
    assert.match((await p.json(0, 'clean', '--yes')).kept[0].reason, /only at .*taken-over/);
    rmSync(path.join(folder, 'later.js'));
    await p.exits(0, 'clean', '--yes');
    assert.equal(p.git('worktree', 'list').split('\n').length, 1);
  });

  it('go on from saved edits after a resume, a retry or a cancel, and keep those of a skipped job', async () => {
    const ids = ['resumed', 'retried', 'cancelled', 'skipped'];
    const adds = (id) => ({ sh: `echo agent >> ${id}.txt` });
    const p = project({
      jobs: Object.fromEntries(ids.map((id) => [id, `${id}.txt`])),
      script: Object.fromEntries(
        ids.map((id) => [
          id,
          [id === 'retried' ? { print: 'Nothing to do.' } : { signal: id, wait: 'never' }, adds(id)],
        ]),
      ),
      config: { retries: 0 },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('resumed', 'cancelled', 'skipped');
    await p.happened('job-failed', 'retried');
    const folders = {};
    for (const id of ids) {
      folders[id] = (await p.json(0, 'take-over', 'demo', id)).folder;
      writeFileSync(path.join(folders[id], `${id}.txt`), 'mine\n');
    }
    await run;
    await p.exits(0, 'resume', 'demo', 'resumed');
    await p.exits(0, 'resume', 'demo', 'retried');
    await p.exits(0, 'retry', 'demo', 'retried');
    await p.exits(0, 'cancel', 'demo', 'cancelled');
    assert.match((await p.exits(0, 'skip', 'demo', 'skipped')).stdout, /stays in .*taken-over/);
    await p.start(['dispatch', 'demo', '--yes']);

    for (const id of ids.slice(0, 3)) assert.equal(p.landed(`${id}.txt`), 'mine\nagent');
    assert.match(p.calls({ job: 'resumed' }).at(-1).prompt, /changed these files by hand[^]*resumed\.txt/);
    assert.match((await p.json(0, 'clean', 'demo', '--yes')).kept[0].reason, /taken-over\S*skipped/);
  });

  it("merge edits to an old worktree with the agent's later work, and mark where they conflict", async () => {
    const lines = (first, last) => `${first}\n2\n3\n4\n${last}\n`;
    const writes = (text, signal) => ({ write: { 'a.txt': text }, signal, wait: 'never' });
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: [writes(lines(1, 5), 'first'), writes(lines(1, 'agent'), 'second')] },
    });
    const first = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('first');
    const { folder } = await p.json(0, 'take-over', 'demo', 'a');
    await first;
    await p.exits(0, 'resume', 'demo', 'a');
    const second = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('second');
    await p.exits(0, 'pause', 'demo', 'a');
    await second;

    writeFileSync(path.join(folder, 'a.txt'), lines('mine', 'mine'));
    assert.match((await p.exits(2, 'hand-back', 'demo', 'a')).stderr, /conflict with later work in a\.txt/);
    const again = path.join((await p.json(0, 'take-over', 'demo', 'a')).folder, 'a.txt');
    assert.match(readFileSync(again, 'utf8'), /^mine\n2\n3\n4\n<<<<<<<.*\nagent\n=======\nmine\n>>>>>>>/);
    writeFileSync(again, lines('mine', 'both'));
    await p.exits(0, 'hand-back', 'demo', 'a');
    await p.dispatch(0);
    assert.equal(p.landed('a.txt'), lines('mine', 'both').trim());
  });
});
