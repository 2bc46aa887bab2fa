import assert from 'node:assert/strict';
import { project, statuses } from '../support/project';

const after = (needs, file) => ({ depends_on: needs, write_allowed: [file] });
const diamond = {
  a: 'a.js',
  b: after(['a'], 'b.js'),
  c: after(['a'], 'c.js'),
  d: after(['b', 'c'], 'd.txt'),
};

function mostAtOnce(journal) {
  let [now, most] = [0, 0];
  for (const { type } of journal) {
    if (type === 'job-started') most = Math.max(most, ++now);
    if (type === 'job-landed') now--;
  }
  return most;
}

describe('scheduling', () => {
  it('runs independent jobs at the same time, each in a worktree outside the checkout', async () => {
    const ids = ['a', 'b', 'c'];
    const meet = (id) => [id, { signal: id, wait: ids, write: { [`${id}.js`]: '' } }];
    const p = project({
      jobs: { a: 'a.js', b: 'b.js', c: 'c.js' },
      script: Object.fromEntries(ids.map(meet)),
    });
    await p.dispatch();
    const folders = new Set(p.calls().map((call) => call.cwd));
    assert.equal(folders.size, 3);
    for (const folder of folders) assert.ok(folder.startsWith(p.env.SHARDYARD_HOME), folder);
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'c.js']);
    assert.equal(p.git('status', '--porcelain'), '');
    assert.equal(p.git('log', '--format=%s', 'main'), 'Start');
  });

  it('keeps to --max-parallel, reuses its worktrees and starts the longest path first', async () => {
    const jobs = { a: 'a.js', b: 'b.js', c: 'c.js', d: after(['c'], 'd.js') };
    const p = project({ jobs, config: { maxParallel: 4 } });
    await p.dispatch(0, '--max-parallel', '2');
    assert.equal(mostAtOnce(p.journal()), 2);
    assert.equal(p.journal().find((event) => event.type === 'job-started').job, 'c');
    assert.equal(new Set(p.calls().map((call) => call.cwd)).size, 2);
  });

  it('starts sixteen jobs at once from a tracking branch, and writes no git configuration', async () => {
    const ids = Array.from({ length: 16 }, (_, n) => `job-${n}`);
    const meet = (id) => [id, { signal: id, wait: ids, write: { [id]: '' } }];
    const p = project({
      jobs: Object.fromEntries(ids.map((id) => [id, id])),
      script: Object.fromEntries(ids.map(meet)),
    });
    p.git('remote', 'add', 'origin', p.dir);
    p.git('fetch', '--quiet', 'origin');
    p.git('config', 'branch.autoSetupMerge', 'always');
    p.git('switch', '--quiet', '--create', 'feature', 'origin/main');
    const config = p.read('.git/config');
    await p.dispatch(0, '--max-parallel', '16');
    assert.deepEqual(p.landed(), ids.toSorted());
    assert.equal(p.read('.git/config'), config);
  });

  it('starts a job with the work of all that it needs', async () => {
    const p = project({ jobs: diamond, script: { d: { sh: 'cat a.js b.js c.js > d.txt' } } });
    await p.dispatch();
    assert.equal(p.landed('d.txt'), '// a\n// b\n// c');
  });

  it("leaves a crashed job's dependents pending, and cancels nothing else", async () => {
    const script = {
      b: { write: { 'b.js': 'half' }, complain: 'out of memory', sh: 'kill -9 $PPID' },
      c: { wait: 'crashed', write: { 'c.js': '' } },
    };
    const p = project({ jobs: diamond, script });
    const run = p.dispatch(1);
    await p.happened('attempt-finished', 'b');
    p.signal('crashed');
    const report = await run;
    assert.deepEqual(statuses(report), { a: 'done', b: 'failed', c: 'done', d: 'pending' });
    assert.equal(report.phase, 'FAILED');
    assert.match(report.jobs.b.failure.message, /ended by a signal\nout of memory/);
    assert.equal(p.git('show', `${report.jobs.b.ref}:b.js`), 'half');
    assert.deepEqual(p.landed(), ['a.js', 'c.js']);
  });

  it('runs --only jobs with what they need, and the rest later in the same run, even after Apply', async () => {
    const p = project({ jobs: { ...diamond, e: 'e.js' } });
    const first = await p.dispatch(0, '--only', 'b,e');
    assert.deepEqual(statuses(first), { a: 'done', b: 'done', c: 'pending', d: 'pending', e: 'done' });
    await p.exits(0, 'apply', 'demo');
    assert.equal((await p.dispatch()).run_id, 'demo');
    assert.deepEqual(
      p
        .calls()
        .map((call) => call.job)
        .sort(),
      ['a', 'b', 'c', 'd', 'e'],
    );
    await p.exits(0, 'apply', 'demo');
    assert.equal(p.read('d.txt'), '// d\n');
  });

  it('gives each job its own backend and model, unless --backend names one for all', async () => {
    const jobs = { a: 'a.js', b: { write_allowed: ['b.js'], backend: 'other', model: 'large' } };
    const p = project({ jobs, backends: { other: {} } });
    const staffed = () => p.calls().map(({ job, backend, model }) => `${job} ${backend} ${model}`.trim());
    await p.dispatch();
    assert.deepEqual(staffed().sort(), ['a agent', 'b other large']);
    await p.dispatch(0, '--new', '--backend', 'agent');
    assert.deepEqual(staffed().slice(2).sort(), ['a agent', 'b agent']);
  });

  it('ends a job that outlasts its time limit', async () => {
    const p = project({
      jobs: { a: { write_allowed: ['a.js'], timeout_sec: 1 } },
      script: { a: { wait: 'never' } },
    });
    assert.match((await p.dispatch(1)).jobs.a.failure.message, /ran out of time/);
  });

  it('makes the dependents of a skipped job wait for what that job needed', async () => {
    const chain = (depends_on, file) => ({ depends_on, write_allowed: [file] });
    const p = project({
      jobs: { a: 'a.txt', b: chain('a', 'b.txt'), c: chain('b', 'c.txt') },
      script: { a: { signal: 'a', wait: 'skipped', write: { 'a.txt': 'a' } }, c: { sh: 'cp a.txt c.txt' } },
    });
    const running = p.dispatch();
    await p.signalled('a');
    await p.exits(0, 'skip', 'demo', 'b');
    p.signal('skipped');
    assert.deepEqual(statuses(await running), { a: 'done', b: 'skipped', c: 'done' });
  });
});
