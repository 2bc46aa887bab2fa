import assert from 'node:assert/strict';
import { project, statuses } from '../support/project';

const job = (file, command, ...depends_on) => ({ write_allowed: [file], depends_on, verify: [{ command }] });
const writes = (file, text = `${file}\n`) => ({ write: { [file]: text } });
const output = async (p, code, ...args) => (await p.exits(code, ...args)).output;
const lastPrompt = (p, like) => p.calls(like).at(-1).prompt;

describe('retry on a landed job', () => {
  it('redoes it with every note, names what built on it, and checks that and the whole change again', async () => {
    const p = project({
      jobs: { a: job('a.txt', 'test -s a.txt'), b: job('b.txt', 'grep -xf a.txt b.txt', 'a'), c: 'c.txt' },
      script: {
        a: writes('a.txt', 'one\n'),
        b: writes('b.txt', 'one\n'),
        'redo-1': [writes('a.txt', 'two\n'), writes('b.txt', 'two\n')],
        'redo-2': { write: { 'a.txt': 'TWO\n', 'b.txt': 'TWO\n' } },
      },
      reviewers: { first: {} },
      config: { review: { eachJob: false, partition: false, factCheck: false } },
    });
    await p.dispatch();
    assert.match(await output(p, 2, 'retry', 'demo', 'a'), /say what should change with --note/);
    const said = await output(p, 0, 'retry', 'demo', 'a', '--note', 'Count to two');
    assert.match(said, /^These built on a, and will be checked again with the new work: b \(Build b\)\./);
    const again = await output(p, 2, 'retry', 'demo', 'a', '--note', 'Count to two');
    assert.match(again, /redo-1 is already redoing a with that note/);
    assert.match(await output(p, 1, 'apply', 'demo'), /not done: redo-1/);

    await p.dispatch();
    const [first, second] = p.calls({ job: 'redo-1', role: 'implement' });
    assert.match(first.prompt, /The user says: Count to two/);
    assert.match(second.prompt, /grep -xf a\.txt b\.txt/);
    assert.match(lastPrompt(p, { job: 'redo-1', backend: 'first' }), /Count to two/);
    assert.match(lastPrompt(p, { job: '@integration-2' }), /Count to two/);

    await p.exits(0, 'retry', 'demo', 'a', '--note', 'In capitals');
    await p.dispatch();
    assert.match(lastPrompt(p, { job: 'redo-2', role: 'implement' }), /Count to two[^]*In capitals/);
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual([p.read('a.txt'), p.read('b.txt')], ['TWO\n', 'TWO\n']);
  });
});

describe('a landed job with a fix and a finding', () => {
  let p;
  before(async () => {
    const finding = {
      description: 'It is vague.',
      file_path: 'a.txt',
      criticality: 'high',
      disposition: 'escalate',
    };
    p = project({
      files: { 'a.txt': 'old\n' },
      jobs: { a: job('a.txt', 'grep new a.txt'), b: job('b.txt', 'test -e b.txt', 'a') },
      script: { a: writes('a.txt', 'new\n'), 'fix-1': writes('a.txt', 'newer\n') },
      reviewers: { first: { a: { findings: [finding] } } },
      config: { gates: { test: 'test -e b.txt' } },
    });
    await p.dispatch(1);
    await p.exits(0, 'fix', 'demo', 'a.txt:1', '--note', 'Newer');
    await p.dispatch(1);
  });

  it('goes with both when it is rejected, and no agent is called', async () => {
    assert.match(
      await output(p, 0, 'reject', 'demo', 'a'),
      /without it: b \(Build b\)\.\n.*go with it: fix-1/,
    );
    assert.match(await output(p, 1, 'apply', 'demo', '--override', 'hurry'), /still has the work of a/);
    assert.match(await output(p, 2, 'reject', 'demo', 'a'), /is being taken out.*shardyard undo demo a/);

    const report = await p.dispatch();
    assert.deepEqual(statuses(report), { a: 'skipped', b: 'done', 'fix-1': 'skipped', 'remove-1': 'done' });
    assert.deepEqual([p.landed(), report.findings, report.tests.commit], [['b.txt'], [], report.head]);
    assert.match(await output(p, 0, 'status', 'demo'), /ready to apply, with a removed/);
    assert.match(lastPrompt(p, { job: '@integration-2' }), /taken the work of these tasks out[^]*a: Build a/);
    assert.match(await output(p, 2, 'undo', 'demo', 'fix-1'), /belongs to the work of a/);
  });

  it('comes back with both at an undo, and can still be taken out after a squash', async () => {
    assert.match(await output(p, 0, 'undo', 'demo', 'a'), /Took back your decision on a\./);
    assert.deepEqual(
      (await p.dispatch(1)).findings.map((it) => it.description),
      ['It is vague.'],
    );
    assert.deepEqual([p.landed('a.txt'), p.calls({ role: 'implement' }).length], ['newer', 3]);
    await p.exits(0, 'apply', 'demo', '--mode', 'squash', '--override', 'It is clear enough');
    assert.equal(p.read('a.txt'), 'newer\n');
    const subjects = p.git('log', '-1', '--format=%b');
    assert.match(subjects, /Build a[^]*Build b/);
    assert.doesNotMatch(subjects, /Remove|Restore/);

    await p.exits(0, 'reject', 'demo', 'a');
    await p.json(0, 'dispatch', 'demo');
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual([p.read('a.txt'), p.read('b.txt')], ['old\n', '// b\n']);
  });
});

describe('reject on a landed job', () => {
  it('does not land while it breaks another job, until that goes too or an agent adapts it', async () => {
    const p = project({
      jobs: {
        a: 'a.js',
        b: { write_allowed: ['b.js'], depends_on: ['a'] },
        c: 'c.txt',
        d: job('d.txt', 'test -e "$(cat d.txt)"', 'c'),
      },
      script: {
        a: writes('a.js', 'export const a = 1;\n'),
        b: writes('b.js', "import { a } from './a.js';\nexport const b = a;\n"),
        d: writes('d.txt', 'c.txt\n'),
        'remove-5': [{ print: 'Done.' }, { delete: 'c.txt', ...writes('d.txt') }],
      },
      config: {
        notify: `case "$(cat)" in *'remove-1 (failed)'*) n=1;; *'remove-2 (failed)'*) n=2;; esac; touch "$SIGNALS/told-remove-$n"`,
      },
    });
    const problem = async (id) => (await p.dispatch(1)).jobs[id].failure.problems[0];
    await p.dispatch();
    await p.exits(0, 'reject', 'demo', 'a');
    assert.equal((await problem('remove-1')).path, 'b.js');
    assert.match(await output(p, 0, 'logs', 'demo', 'remove-1'), /contracts: failed\n.*b\.js/);
    assert.equal((await p.json(0, 'undo', 'demo', 'a')).blockers.length, 0);
    await p.exits(0, 'reject', 'demo', 'a');
    await problem('remove-2');
    await p.signalled('told-remove-1', 'told-remove-2');
    const undone = await p.json(0, 'undo', 'demo', 'a');
    assert.deepEqual(
      [undone.jobs.a.status, undone.jobs['remove-2'].status, undone.blockers],
      ['done', 'skipped', []],
    );
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'c.txt', 'd.txt']);

    await p.exits(0, 'reject', 'demo', 'a');
    await problem('remove-3');
    const { jobs } = await p.json(0, 'reject', 'demo', 'b');
    assert.deepEqual([jobs['remove-3'].status, jobs['remove-3'].failure], ['pending', null]);
    await p.exits(0, 'reject', 'demo', 'c');
    assert.match((await problem('remove-5')).message, /cat d\.txt/);
    assert.equal(p.journal().filter((it) => it.type === 'job-failed' && it.job === 'remove-3').length, 1);
    assert.deepEqual(p.landed(), ['c.txt', 'd.txt']);
    await p.exits(0, 'retry', 'demo', 'remove-5');
    assert.deepEqual(await problem('remove-5'), { path: 'c.txt', message: 'still has the rejected work' });
    await p.exits(0, 'retry', 'demo', 'remove-5');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['d.txt']);

    for (const id of ['b', 'a']) await p.exits(0, 'undo', 'demo', id);
    assert.doesNotMatch(await output(p, 0, 'dispatch', 'demo'), /failed/);
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'd.txt']);
  });

  it('outlasts a killed runner, has a job that was at work checked without it, and leaves nothing undecided', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: job('b.txt', 'test -e a.txt', 'a') },
      script: {
        a: { write: { 'a.txt': 'a\n', 'stray.txt': 'x\n' } },
        b: { signal: 'working', wait: 'go', ...writes('b.txt') },
      },
      config: { retries: 0 },
    });
    const running = p.start(['dispatch', 'plan.yaml', '--unattended']);
    await p.signalled('working');
    assert.match(await output(p, 0, 'reject', 'demo', 'a'), /These need a and are not done yet.*: b /);
    await p.happened('job-landed', 'remove-1');
    running.child.kill('SIGKILL');
    await running;
    p.signal('go');
    const { jobs, inbox } = await p.dispatch(1);
    assert.deepEqual([jobs.b.status, p.landed(), inbox], ['failed', [], []]);
    assert.match(lastPrompt(p, { job: 'b' }), /taken the work of these tasks out/);

    await p.exits(0, 'skip', 'demo', 'b');
    assert.match(await output(p, 0, 'status', 'demo'), /finished with no changes/);
    await p.exits(0, 'undo', 'demo', 'a');
    assert.deepEqual((await p.dispatch(3)).jobs.a.violations, ['stray.txt']);
  });
});

describe('undo', () => {
  it('takes back a skip and a reject in turn, and the job then has to pass the commands of those that went ahead', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: job('b.txt', '! grep -s bad a.txt', 'a') },
      script: { a: [{ write: { 'a.txt': 'bad\n', 'stray.txt': 'x\n' } }, writes('a.txt', 'good\n')] },
    });
    const a = async (...args) => {
      const { status, violations, remarks } = (await p.json(0, ...args, 'demo', 'a')).jobs.a;
      return [status, violations, remarks.map((it) => it.kind)];
    };
    await p.dispatch(3);
    assert.match(await output(p, 2, 'undo', 'demo', 'a'), /Only a reject or a skip/);
    await a('reject');
    await a('skip');
    await p.dispatch();
    assert.match(await output(p, 0, 'status', 'demo'), /ready to apply, with a skipped/);

    assert.match(
      await output(p, 0, 'undo', 'demo', 'a'),
      /went ahead without a.*: b [^]*You rejected its changes/,
    );
    assert.deepEqual(await a('undo'), ['blocked', ['stray.txt'], []]);
    await a('approve');
    await p.dispatch();
    assert.match(lastPrompt(p, { job: 'a' }), /grep -s bad a\.txt/);
    assert.deepEqual([p.landed(), p.landed('a.txt')], [['a.txt', 'b.txt', 'stray.txt'], 'good']);
  });
});
