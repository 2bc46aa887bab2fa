import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { project } from '../support/project';

const after = (need, file) => ({ depends_on: [need], write_allowed: [file] });
const tally = (p, name) => readFileSync(path.join(p.env.SIGNALS, name), 'utf8').length;

describe('the setup command', () => {
  it('prepares a worktree once, and again only when a lockfile changes', async () => {
    const p = project({
      files: { '.gitignore': 'deps/\n', 'deps.lock': 'one' },
      jobs: { a: 'a.txt', b: after('a', 'deps.lock'), c: after('b', 'c.txt') },
      script: {
        a: { sh: 'cp deps/v a.txt' },
        b: { sh: 'test -f deps/v && echo two > deps.lock' },
        c: { sh: 'cp deps/v c.txt' },
      },
      config: { setup: 'printf x >> "$SIGNALS/setups"; mkdir -p deps; cp deps.lock deps/v' },
    });
    await p.dispatch();
    assert.deepEqual([p.landed('a.txt'), p.landed('c.txt'), tally(p, 'setups')], ['one', 'two', 2]);
  });

  it('lints a job against its own lockfile, and sends it back when that cannot be installed', async () => {
    const lint = [{ files: '*.lock', command: ['sh', '-c', 'cat deps/v >> "$SIGNALS/seen"'] }];
    const p = project({
      files: { '.gitignore': 'deps/\n', 'deps.lock': 'one' },
      jobs: { a: 'deps.lock' },
      script: { a: [{ write: { 'deps.lock': 'broken' } }, { write: { 'deps.lock': 'two' } }] },
      config: { setup: '! grep broken deps.lock && mkdir deps && cp deps.lock deps/v', gates: { lint } },
    });
    assert.equal((await p.dispatch()).jobs.a.attempts, 2);
    assert.match(p.calls()[1].prompt, /exited with code 1 with this job's changes/);
    assert.equal(readFileSync(path.join(p.env.SIGNALS, 'seen'), 'utf8'), 'two');
  });

  it('does not pass on what a job that never landed installed', async () => {
    const p = project({
      files: { '.gitignore': 'deps/\n', 'deps.lock': 'one' },
      jobs: { a: 'deps.lock', b: 'b.txt' },
      script: { a: { sh: 'echo two > deps.lock; touch deps/extra stray' }, b: { sh: 'ls deps > b.txt' } },
      config: { setup: 'mkdir -p deps; cp deps.lock deps/v', maxParallel: 1, onViolation: 'continue' },
    });
    await p.dispatch(3);
    assert.deepEqual([p.calls().map((call) => call.job), p.landed('b.txt')], [['a', 'b'], 'v']);
  });

  it("lands nothing that it made or changed, but does land a job's new files beside them", async () => {
    const setup = 'echo key > .env; echo more >> README.md; mkdir -p data gen many; touch gen/a.js gen/a.log';
    const crowd = 'i=0; while [ $i -lt 150 ]; do : > many/$i; i=$((i+1)); done';
    const p = project({
      files: { 'README.md': '', '.gitignore': '*.log\n' },
      jobs: { a: ['data/', 'gen/'], b: after('a', 'b.js') },
      script: {
        a: { sh: 'touch data/seed.txt gen/index.js' },
        b: { sh: 'cat .env gen/a.log many/7 > b.js' },
      },
      config: { setup: `${setup}; ${crowd}` },
    });
    const { jobs } = await p.dispatch();
    assert.deepEqual(p.landed(), ['b.js', 'data/seed.txt', 'gen/index.js']);
    assert.deepEqual(jobs.a.ignored, []);
  });

  it("lands a job's edit to a file that it made", async () => {
    const p = project({
      jobs: { a: 'deps.lock' },
      script: { a: { sh: 'echo two >> deps.lock' } },
      config: { setup: 'echo one > deps.lock' },
    });
    await p.dispatch();
    assert.equal(p.landed('deps.lock'), 'one\ntwo');
  });

  it('is labelled set-up when it fails, before any agent is called, and the run goes on once it is fixed', async () => {
    const p = project({ jobs: { a: 'a.js' }, config: { setup: 'echo "no registry" >&2; exit 4' } });
    const { output } = await p.exits(2, 'dispatch', 'plan.yaml');
    assert.match(output, /The setup command .* exited with code 4[^]*no registry/);
    assert.deepEqual(p.calls(), []);
    p.reconfigure({ setup: ['touch', 'ready'] });
    assert.equal((await p.dispatch()).jobs.a.attempts, 1);
  });
});

describe('gates.test', () => {
  it('runs once, on the merged result', async () => {
    const test = 'printf x >> "$SIGNALS/tests"; cat a.js b.js';
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, config: { gates: { test } } });
    const { tests, head } = await p.dispatch();
    assert.deepEqual([tests.commit, tests.problems, tally(p, 'tests')], [head, [], 1]);
  });

  it('blocks Apply while it fails, and runs again at the next dispatch', async () => {
    const test = 'test -f "$SIGNALS/mended" || { echo "2 tests failed"; exit 1; }';
    const p = project({ jobs: { a: 'a.js' }, config: { gates: { test } } });
    assert.match(
      (await p.exits(1, 'dispatch', 'plan.yaml')).stdout,
      /The tests failed[^]*\n +2 tests failed/,
    );
    assert.match((await p.exits(1, 'apply', 'demo')).stderr, /The tests fail on the merged result/);
    p.signal('mended');
    await p.dispatch();
    await p.exits(0, 'apply', 'demo');
  });

  it('is no pass when its program is missing', async () => {
    const p = project({ jobs: { a: 'a.js' }, config: { gates: { test: 'true && absent-runner' } } });
    assert.match((await p.dispatch(2)).blockers[0], /The tests could not run/);
  });

  it('is not fooled by an edit to what set-up installed', async () => {
    const p = project({
      files: { '.gitignore': 'deps/\n' },
      jobs: { a: 'a.js' },
      script: { a: { sh: 'sleep 0.05; echo 2 > deps/lib/v; touch a.js' } },
      config: { setup: 'mkdir -p deps/lib; echo 1 > deps/lib/v', gates: { test: 'grep -q 2 deps/lib/v' } },
    });
    assert.equal((await p.dispatch(1)).tests.problems.length, 1);
  });
});
