import assert from 'node:assert/strict';
import { project, statuses, until } from '../support/project';

const writes = (...files) => ({ write: Object.fromEntries(files.map((file) => [file, `${files[0]}\n`])) });
const after = (need, ...write_allowed) => ({ write_allowed, depends_on: [need] });

describe('an out-of-scope change in an unattended run', () => {
  it('lands, lets dependents go on, and leaves the branch only once approved or dropped and retested', async () => {
    const p = project({
      files: { 'old.txt': 'old\n' },
      jobs: { a: 'a.txt', b: after('a', 'b.txt') },
      script: { a: writes('a.txt', 'new.txt', 'old.txt'), b: { sh: 'cp new.txt b.txt' } },
      config: { gates: { test: 'test -f a.txt' } },
    });
    const report = await p.dispatch(3, '--unattended');
    assert.deepEqual(
      [statuses(report), report.jobs.a.violations, report.inbox.map((it) => it.choices)],
      [{ a: 'done', b: 'done' }, ['new.txt', 'old.txt'], [['approve', 'drop']]],
    );
    const refused = async (...args) => (await p.exits(1, ...args)).output;
    assert.match(
      await refused('apply', 'demo', '--override', 'hurry'),
      /drop these out-of-scope changes: new\.txt/,
    );
    assert.match(await refused('pr', 'demo'), /drop these out-of-scope changes/);

    await p.exits(0, 'approve', 'demo', 'a', 'new.txt');
    await p.exits(0, 'drop', 'demo', 'a');
    assert.match(await refused('apply', 'demo', '--override', 'hurry'), /still has the changes.*old\.txt/);
    const { head, tests } = await p.dispatch();
    assert.deepEqual([head === report.head, tests.commit, p.calls().length], [false, head, 2]);
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual([p.read('old.txt'), p.read('new.txt')], ['old\n', 'a.txt\n']);
  });

  it('goes back to the agent once if it is contested or protected, and then holds only its dependents', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt', c: after('b', 'c.txt'), d: 'd.txt' },
      script: {
        a: [writes('a.txt', 'c.txt', 'loose.txt'), { delete: 'c.txt' }],
        b: writes('b.txt', 'AGENTS.md'),
        d: [{ print: 'NEEDS-SCOPE: asked.txt' }, writes('d.txt', 'asked.txt')],
      },
      config: { retries: 0, maxParallel: 2 },
    });
    const report = await p.dispatch(3, '--unattended');
    assert.deepEqual(statuses(report), { a: 'done', b: 'blocked', c: 'pending', d: 'done' });
    assert.deepEqual(
      ['a', 'b', 'd'].map((id) => report.jobs[id].violations),
      [['loose.txt'], ['AGENTS.md'], ['asked.txt']],
    );
    assert.equal(p.calls({ job: 'b' }).length, 2);
    const { prompt } = p.calls({ job: 'a' })[1];
    assert.match(prompt, /Put each back[^]*c\.txt.*contested by c/);
    assert.doesNotMatch(prompt, /loose\.txt/);
    assert.match(p.calls({ job: 'd' })[1].prompt, /Files you may write\n\n- d\.txt\n- asked\.txt/);
  });

  it('stays held when its drop conflicts, until what was built on it is dropped too', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: after('a', 'b.txt'), c: after('b', 'c.txt') },
      script: { a: writes('a.txt', 'first.txt'), b: writes('b.txt', 'x.txt'), c: writes('c.txt', 'x.txt') },
    });
    assert.deepEqual(statuses(await p.dispatch(3)), { a: 'blocked', b: 'pending', c: 'pending' });
    assert.match((await p.exits(0, 'status', 'demo')).output, /shardyard approve demo a --unattended/);
    await p.exits(0, 'approve', 'demo', 'a', '--unattended');
    assert.deepEqual(statuses(await p.dispatch(3)), { a: 'done', b: 'done', c: 'done' });

    await p.exits(0, 'drop', 'demo', 'b');
    const { failure } = (await p.dispatch(3)).jobs['drop-1'];
    assert.deepEqual(failure.problems, [{ path: 'x.txt', message: 'c has built on the dropped change' }]);
    assert.deepEqual((await p.json(0, 'skip', 'demo', 'drop-1')).jobs.b.violations, ['x.txt']);

    for (const job of ['b', 'c']) await p.exits(0, 'drop', 'demo', job);
    await p.dispatch();
    assert.deepEqual([p.landed(), p.calls().length], [['a.txt', 'b.txt', 'c.txt', 'first.txt'], 3]);
  });
});

describe('a drop', () => {
  const checked = (command, job) => ({ ...job, verify: [{ command }] });
  const failureOf = ({ jobs }, id) => jobs[id].failure.problems[0].message;

  it("runs every landed job's commands again, and answers only for those that it breaks", async () => {
    const p = project({
      jobs: {
        early: checked('test ! -e a.txt -o -e shim.txt', { write_allowed: ['early.txt'] }),
        a: checked('test ! -e late.txt', after('early', 'a.txt')),
        late: checked('test -e used.txt', after('a', 'late.txt')),
      },
      script: {
        early: writes('early.txt'),
        a: writes('a.txt', 'shim.txt', 'used.txt', 'spare.txt'),
        late: writes('late.txt'),
      },
      config: { startEarly: false },
    });
    await p.dispatch(3, '--unattended');
    for (const path of ['shim.txt', 'used.txt', 'spare.txt']) await p.exits(0, 'drop', 'demo', 'a', path);
    const report = await p.dispatch(1);
    assert.match(failureOf(report, 'drop-1'), /-e shim\.txt/);
    assert.match(failureOf(report, 'drop-2'), /-e used\.txt/);
    assert.equal(report.jobs['drop-3'].status, 'done');
  });

  const midRun = (command = 'true') =>
    project({
      jobs: {
        a: checked(command, { write_allowed: ['a.txt'] }),
        b: checked('test -e used.txt', after('a', 'b.txt')),
      },
      script: { a: writes('a.txt', 'used.txt'), b: { signal: 'working', wait: 'go', ...writes('b.txt') } },
      config: { retries: 0 },
    });
  const hasLanded = (p, job) =>
    until(() => p.journal().some((it) => it.type === 'job-landed' && it.job === job));

  it('runs the commands of a job that lands while it is being checked', async () => {
    const holdsDrop =
      'test -e used.txt || { touch "$SIGNALS/go"; until test -e "$SIGNALS/on"; do sleep 0.1; done; }';
    const p = midRun(holdsDrop);
    const running = p.dispatch(1, '--unattended');
    await p.signalled('working');
    await p.exits(0, 'drop', 'demo', 'a');
    await hasLanded(p, 'b');
    p.signal('on');
    assert.match(failureOf(await running, 'drop-1'), /test -e used\.txt/);
  });

  it('has a job that was at work meanwhile checked without the dropped change', async () => {
    const p = midRun();
    const running = p.dispatch(1, '--unattended');
    await p.signalled('working');
    await p.exits(0, 'drop', 'demo', 'a');
    await hasLanded(p, 'drop-1');
    p.signal('go');
    assert.match(failureOf(await running, 'b'), /test -e used\.txt/);
    assert.match(p.calls({ job: 'b' })[1].prompt, /test -e used\.txt/);
  });
});
