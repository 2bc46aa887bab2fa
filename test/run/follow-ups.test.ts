import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { githubServer } from '../support/github-server';
import { manifestOf, project, statuses, until } from '../support/project';

const waiting = (ci = {}) => ({
  review: { partition: false, waitForCi: true },
  ci: { pollSeconds: 0.05, ...ci },
});
const noteIn = ({ prompt }) => prompt.split('\n\n').find((it) => /\bCI\b/.test(it));

describe('CI', () => {
  let server;
  beforeEach(async () => (server = await githubServer()));
  afterEach(() => server.close());
  const onGitHub = (options) => {
    const p = project(options);
    server.attach(p);
    return p;
  };
  const onBranch = (options) => {
    const p = onGitHub({ reviewers: { alpha: {}, beta: {} }, ...options });
    const commit = (file) => {
      p.write({ [file]: '// new\n' });
      p.git('add', file);
      p.git('commit', '-qm', file);
    };
    p.git('switch', '-qc', 'topic');
    commit('a.js');
    server.setCi('*', { checks: { build: 'in_progress' } });
    return { ...p, commit };
  };
  const polled = () => until(() => server.requests.some((it) => it.line.includes('check-runs')));

  it("holds a run's final review until the pushed head has a result, through a restart, and can then be mended", async () => {
    const p = onGitHub({ jobs: { a: 'a.js' }, reviewers: { alpha: {}, beta: {} }, config: waiting() });
    server.setCi('*', { checks: { build: 'in_progress' } });
    const first = p.start(['dispatch', 'plan.yaml']);
    await first.prints(/push it with: shardyard pr demo/);
    assert.equal(server.requests.length, 0);
    await p.exits(0, 'pr', 'demo');
    await polled();
    first.child.kill('SIGKILL');
    await first;
    assert.deepEqual(p.calls({ job: '@integration' }), []);

    server.setCi('*', { checks: [{ name: 'build', outcome: 'failure', summary: 'a.js does not compile' }] });
    const { ci } = await p.dispatch(0);
    assert.deepEqual([ci.outcome, ci.since], ['settled', (await p.happened('ci-wait-started')).at]);
    const [alpha, beta] = p.calls({ job: '@integration' });
    assert.match(noteIn(alpha), /failing/);
    assert.equal(alpha.prompt, beta.prompt);

    p.reconfigure({ review: { partition: false } });
    await p.exits(0, 'dispatch', '--continue', 'demo', '--ci');
    assert.match(p.calls({ job: 'follow-up-1' })[0].prompt, /untrusted\nbuild\n\na\.js does not compile/);
    await p.exits(0, 'pr', 'demo');
    assert.deepEqual(
      [server.pulls.length, server.git('rev-parse', 'shardyard/demo')],
      [1, p.git('rev-parse', 'shardyard/demo')],
    );
  });

  it('is waited for only so long, and is then neither a pass nor a failure', async () => {
    const p = onBranch({ config: waiting({ maxWaitMinutes: 0.002 }) });
    const { verdict, ci } = await p.json(0, 'review');
    assert.deepEqual([verdict, ci.outcome], ['pass', 'timeout']);
    assert.match(noteIn(p.calls()[0]), /pending/);
  });

  it('drops a waiting review when the head moves, or when it is too old to take up again', async () => {
    const p = onBranch({ config: waiting() });
    const moving = p.start(['review', '--json']);
    await polled();
    p.commit('b.js');
    const moved = JSON.parse((await moving).stdout);
    assert.deepEqual([moved.verdict, moved.ci.outcome], ['incomplete', 'moved']);

    const killed = p.start(['review']);
    await killed.prints(/CI is being waited for/);
    killed.child.kill('SIGKILL');
    await killed;
    for (const run of readdirSync(path.join(p.dir, '.git/shardyard'))) {
      const journal = `.git/shardyard/${run}/journal.jsonl`;
      p.write({ [journal]: p.read(journal).replace(/\d{4}(?=-[^"]*","type":"ci-wait-started")/, '2001') });
    }
    assert.match((await p.exits(1, 'review')).stdout, /did not run, because the wait passed ci\.maxAgeHours/);
    assert.deepEqual(p.calls(), []);
  });

  it("holds Apply for a work package's ci step, until its checks pass on the head", async () => {
    const step = { name: 'pipeline', kind: 'ci', ci: { provider: 'github', required_checks: ['build'] } };
    const packages = [
      {
        package_id: 'a',
        description: 'Write a.',
        scope: { write_allow: ['a.js'] },
        verification: { steps: [step] },
      },
    ];
    const p = onGitHub({
      files: { 'work-packages.yaml': stringify({ schema_version: 1, packages }) },
      config: { ci: { pollSeconds: 0.05, maxWaitMinutes: 0.002 } },
    });
    const { run_id, blockers } = await p.json(1, 'dispatch', 'work-packages.yaml');
    assert.match(blockers[0], /needs CI to pass for "a: pipeline"\. Push the run/);
    await p.exits(0, 'pr', run_id);
    server.setCi('*', { checks: { lint: 'success' } });
    assert.match((await p.json(1, 'dispatch', run_id)).blockers[0], /Its status: pending/);
    server.setCi('*', { checks: { build: 'failure' } });
    assert.match((await p.json(1, 'dispatch', run_id)).blockers[0], /Its status: failing/);
    server.setCi('*', { checks: { build: 'success', other: 'queued' } });
    await p.exits(0, 'dispatch', run_id);
  });
});

describe('continuing a run', () => {
  it('is offered for a plan that overlaps it, and adds a plan and a sentence to its branch', async () => {
    const p = project({
      jobs: { a: 'a.js' },
      files: { 'more.yaml': manifestOf({ a: 'a.js', b: 'b.js' }, { run_id: 'more' }) },
    });
    await p.dispatch(0);
    const { jobs, branch } = await p.json(0, 'dispatch', '--continue', 'demo', 'more.yaml');
    assert.deepEqual(
      [branch, statuses({ jobs })],
      ['shardyard/demo', { a: 'done', 'follow-up-1-a': 'done', 'follow-up-1-b': 'done' }],
    );
    await p.exits(0, 'dispatch', '--continue', 'demo', '--task', 'Add c.', '--scope', 'c.js');
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'c.js']);
    assert.doesNotMatch((await p.exits(0, 'dispatch', 'plan.yaml')).stdout, /agent calls?:/);
    assert.match((await p.exits(0, 'dispatch', 'more.yaml', '--only', 'b')).stdout, /Run demo is still open/);
    assert.equal(p.calls().length, 5);
  });

  it('leaves out the jobs that were left out, and applies after a squash what it took back', async () => {
    const p = project({
      jobs: { a: '{a,x}.js', b: 'b.js' },
      script: { a: { write: { 'a.js': '', 'x.js': '' } }, 'follow-up-1': { delete: 'x.js' } },
    });
    await p.dispatch(0, '--only', 'a');
    await p.exits(0, 'apply', 'demo', '--mode', 'squash');
    assert.match(
      (await p.exits(2, 'dispatch', '--continue', 'demo', '--task', 'No.', '--scope', '../x')).stderr,
      /cannot be added to run demo/,
    );
    assert.equal(
      (await p.json(0, 'dispatch', '--continue', 'demo', '--task', 'Remove x.js.')).jobs.b.status,
      'pending',
    );
    await p.exits(0, 'apply', 'demo');
    assert.equal(p.git('ls-files', '*.js'), 'a.js');
  });

  it('is refused to another user, and for a run whose owner is unknown', async () => {
    const p = project({ jobs: { a: 'a.js' } });
    const refusal = async (run) =>
      (await p.exits(1, 'dispatch', '--continue', run, '--task', 'More.')).stderr;
    await p.dispatch(0);
    p.git('config', 'user.email', 'other@example.test');
    assert.match(await refusal('demo'), /and you are other@example\.test/);
    p.git('config', 'user.email', '');
    assert.match(await refusal('demo'), /git has no user\.email for you/);
    assert.match(await refusal((await p.dispatch(0, '--new')).run_id), /its owner is unknown/);
    assert.equal(p.calls().length, 2);
  });
});
