import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { processIdentity } from '../../src/base/process-tree';
import { project, RECORD, statuses } from '../support/project';
import { PLAN, PLAN_FILE, PLAN_RUN } from './plans';

const after = (need, file) => ({ depends_on: [need], write_allowed: [file] });
const STUBBORN = `sh -c 'trap "" TERM; echo $$ > "$SIGNALS/pid"; touch "$SIGNALS/child"; exec sleep 100' >/dev/null 2>&1 &`;
const isAlive = (pid) => processIdentity(Number(pid)) !== undefined;

/** a has landed, b is half way with a child that ignores SIGTERM, and c waits. */
async function midway() {
  const p = project({
    jobs: { a: 'a.js', b: after('a', 'b/'), c: after('b', 'c.js') },
    script: {
      b: [{ write: { 'b/half.js': '' }, sh: STUBBORN, wait: 'never' }, { write: { 'b/rest.js': '' } }],
    },
  });
  const run = p.start(['dispatch', 'plan.yaml']);
  await p.signalled('child');
  const pids = [p.calls({ job: 'b' })[0].pid, readFileSync(path.join(p.env.SIGNALS, 'pid'), 'utf8')];
  return { p, run, pids };
}

async function resumes(p) {
  await p.exits(0, 'dispatch', 'demo');
  assert.deepEqual(
    p.calls().map((call) => call.job),
    ['a', 'b', 'b', 'c'],
  );
  assert.match(p.calls()[2].prompt, /holds the work of an earlier attempt/);
  assert.deepEqual(p.landed(), ['a.js', 'b/half.js', 'b/rest.js', 'c.js']);
  assert.equal(p.git('rev-list', '--count', 'main..shardyard/demo'), '3');
}

describe('stopping and resuming', () => {
  it('cancel ends the agents and their children, and names the ref with their work', async () => {
    const { p, run, pids } = await midway();
    const { stdout } = await p.exits(0, 'cancel', 'demo');
    assert.deepEqual(pids.filter(isAlive), []);
    assert.equal(p.git('ls-tree', '--name-only', /refs\/\S+/.exec(stdout)[0], 'b/'), 'b/half.js');
    assert.equal((await run).code, 1);
    const record = JSON.parse(p.read(`${RECORD}/state.json`));
    assert.deepEqual(
      [record.phase, statuses(record)],
      ['CANCELLED', { a: 'done', b: 'cancelled', c: 'cancelled' }],
    );
    await resumes(p);
    assert.match((await p.exits(0, 'cancel', 'demo')).stdout, /already ended/);
  });

  it('Ctrl-C does the same, and exits with 130', async () => {
    const { p, run, pids } = await midway();
    run.child.kill('SIGINT');
    const { code, stdout } = await run;
    assert.deepEqual([code, pids.filter(isAlive)], [130, []]);
    assert.match(stdout, /b was interrupted[^]*To go on: shardyard dispatch demo/);
    await resumes(p);
  });

  it('after SIGKILL, even in the middle of a journal line, repeats no finished agent and keeps partial work', async () => {
    const { p, run, pids } = await midway();
    run.child.kill('SIGKILL');
    await run;
    appendFileSync(path.join(p.dir, '.git/shardyard/demo/journal.jsonl'), '{"at":"20');
    assert.match((await p.exits(0, 'status', 'demo')).stdout, /stopped; dispatch it to go on[^]*b +stopped/);
    await resumes(p);
    assert.deepEqual(pids.filter(isAlive), []);
  });

  it('cancel ends the reviewers that a killed runner left', async () => {
    const p = project({
      jobs: { a: 'a.js' },
      reviewers: { alpha: { a: { signal: 'reading', wait: 'never' } } },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('reading');
    run.child.kill('SIGKILL');
    await run;
    await p.exits(0, 'cancel', 'demo');
    assert.equal(isAlive(p.calls({ backend: 'alpha' })[0].pid), false);
  });

  it('resumes from a journal that ends after any event of a job, with one commit and no agent repeated', async () => {
    const p = project({ jobs: { a: 'a.js' } });
    await p.dispatch();
    const events = p.journal();
    const finished = events.findIndex((event) => event.type === 'attempt-finished');
    for (let end = finished + 1; end < events.length; end++) {
      const journal = events.slice(0, end).map((event) => `${JSON.stringify(event)}\n`);
      p.write({ '.git/shardyard/demo/journal.jsonl': journal.join(''), [RECORD]: null });
      p.git('branch', '--force', 'shardyard/demo', 'main');
      await p.exits(0, 'dispatch', 'demo');
      assert.deepEqual(
        [p.git('log', '--format=%s', 'shardyard/demo'), p.calls().length],
        ['Build a\nStart', 1],
      );
      assert.equal(JSON.parse(p.read(`${RECORD}/results/a.json`)).status, 'done');
    }
  });

  it('goes on when nobody reads its output any more', async () => {
    const p = project({ jobs: { a: 'a.js' } });
    const run = p.start(['dispatch', 'plan.yaml']);
    run.child.stdout.destroy();
    assert.deepEqual([(await run).code, p.landed()], [0, ['a.js']]);
  });

  it("the editor's silent runner acts on a decision", async () => {
    const p = project({ jobs: { a: 'a.js' }, script: { a: { write: { 'a.js': '', 'x.txt': '' } } } });
    await p.dispatch(3);
    await p.exits(0, 'drop', 'demo', 'a');
    assert.deepEqual([(await p.exits(0, 'runner', 'demo')).output, p.landed()], ['', ['a.js']]);
  });
});

describe('several dispatches at once', () => {
  it('of one plan make one run, call each agent once, and all follow it to the end', async () => {
    const script = { 'task-1': { wait: 'go', write: { 'src/greet.js': '' } } };
    const p = project({ files: { [PLAN_FILE]: PLAN }, script });
    const runs = [1, 2, 3].map(() => p.start(['dispatch', PLAN_FILE, '--json']));
    await Promise.all(runs.map((run) => run.prints(/agent calls|already has run/)));
    p.signal('go');
    for (const { code, stdout, output } of await Promise.all(runs)) {
      assert.equal(code, 0, output);
      assert.equal(JSON.parse(stdout).run_id, PLAN_RUN);
    }
    assert.deepEqual(
      p
        .calls()
        .map((call) => call.job)
        .sort(),
      ['task-1', 'task-2', 'task-3'],
    );
  });

  it('refuse other settings for a live run, and take over when its runner is killed', async () => {
    const { p, run } = await midway();
    const other = await p.exits(2, 'dispatch', 'demo', '--max-parallel', '1');
    assert.match(
      other.stderr,
      new RegExp(`running in process ${run.child.pid}, with other jobs or settings`),
    );
    const follower = p.start(['dispatch', 'demo']);
    await follower.prints(/Following run demo/);
    run.child.kill('SIGKILL');
    assert.equal((await follower).code, 0);
    assert.deepEqual(p.landed(), ['a.js', 'b/half.js', 'b/rest.js', 'c.js']);
  });
});
