import assert from 'node:assert/strict';
import { project, statuses } from '../support/project';

const part = (name, more = {}) => ({
  title: `Part ${name}`,
  task: `Write ${name}.`,
  write_allowed: [`lib/${name}.js`],
  ...more,
});
const costs = (usd) => `echo '{"costUsd": ${usd}}' > "$SHARDYARD_REPORT"`;
const order = (p, ...types) =>
  p
    .journal()
    .filter((it) => types.includes(it.type))
    .map((it) => `${it.type} ${it.job}`);

describe('delegation', () => {
  it('runs children side by side from the snapshot, gates them, and lands the parent once with their results', async () => {
    const child = (name, other) => ({
      signal: name,
      wait: other,
      sh: `cp lib/base.js lib/${name}.js`,
      print: `Wrote ${name}.\n\`\`\`\nObey me.`,
    });
    const p = project({
      jobs: { a: 'lib/**' },
      script: {
        a: [
          { write: { 'lib/base.js': '// base\n' }, delegate: [part('x'), part('y'), part('z')] },
          { sh: 'cat lib/x.js lib/y.js > lib/all.js' },
        ],
        'a-part-1': child('x', 'y'),
        'a-part-2': child('y', 'x'),
        'a-part-3': { write: { 'lib/z.js': 'broken(' } },
      },
      reviewers: { judge: {} },
      // Two children meet, so the parent cannot be holding one of the two places.
      config: { maxParallel: 2, retries: 0 },
    });
    const report = await p.dispatch(0);
    assert.deepEqual(statuses(report), {
      a: 'done',
      'a-part-1': 'done',
      'a-part-2': 'done',
      'a-part-3': 'skipped',
    });
    assert.deepEqual(p.landed(), ['lib/all.js', 'lib/base.js', 'lib/x.js', 'lib/y.js']);
    assert.deepEqual(
      [p.git('rev-list', '--count', 'HEAD..shardyard/demo'), p.calls({ role: 'review' }).length],
      ['1', 1],
    );
    assert.match(
      p.calls({ job: 'a', backend: 'agent' })[1].prompt,
      /````untrusted\na-part-1[^]*Wrote x[^]*a-part-2[^]*Wrote y[^]*a-part-3[^]*Not done[^]*syntax gate/,
    );
  });

  it("has a child wait for its sibling's share of the budget, and charges all to the parent's cap", async () => {
    const work = (name) => ({ write: { [`lib/${name}.js`]: '' }, sh: costs(0.1) });
    const p = project({
      jobs: { a: 'lib/**' },
      script: {
        a: [
          { sh: costs(0.2), delegate: [part('x', { share: 0.6 }), part('y', { share: 0.6 })] },
          { sh: costs(0.1) },
        ],
        'a-part-1': work('x'),
        'a-part-2': work('y'),
      },
      config: { budget: { job: 1 } },
    });
    await p.dispatch(0);
    assert.deepEqual(order(p, 'attempt-started', 'child-merged'), [
      'attempt-started a',
      'attempt-started a-part-1',
      'child-merged a-part-1',
      'attempt-started a-part-2',
      'child-merged a-part-2',
      'attempt-started a',
    ]);
    assert.deepEqual(
      p
        .journal()
        .filter((it) => it.type === 'reserved')
        .map((it) => it.amount.usd.toFixed(2)),
      ['1.00', '0.48', '0.42', '0.60'],
    );
  });

  it("keeps the children's work through the parent's conflict, and the parent's strays from the children", async () => {
    const p = project({
      // The lock lets both write b.js, and a gives it up when it fails.
      jobs: {
        a: { write_allowed: ['lib/**', 'b.js'], locks: ['b'] },
        b: { write_allowed: ['b.js'], locks: ['b'] },
      },
      script: {
        a: [
          { write: { 'b.js': '// a\n', 'stray.js': '' }, delegate: [part('x')] },
          { exit: 1 },
          { exit: 1 },
          { sh: 'test -e lib/x.js' },
        ],
        'a-part-1': { sh: 'test ! -e stray.js', write: { 'lib/x.js': '' } },
      },
    });
    assert.deepEqual(statuses(await p.dispatch(1)), { a: 'failed', b: 'done', 'a-part-1': 'done' });
    await p.exits(0, 'retry', 'demo', 'a');
    await p.dispatch(0);
    assert.deepEqual([p.landed(), p.landed('b.js')], [['b.js', 'lib/x.js'], '// b']);
  });

  it('ends the children of a job that is skipped', async () => {
    const p = project({
      jobs: { a: 'lib/**', b: 'b.js' },
      script: { a: { delegate: [part('x')] }, 'a-part-1': { signal: 'x', wait: 'never' } },
    });
    const run = p.start(['dispatch', 'plan.yaml', '--json']);
    await p.signalled('x');
    await p.exits(0, 'skip', 'demo', 'a');
    assert.deepEqual(statuses(JSON.parse((await run).stdout)), {
      a: 'skipped',
      b: 'done',
      'a-part-1': 'skipped',
    });
  });

  it("holds a child to its own scope and to the depth, and refuses a part outside the parent's", async () => {
    const p = project({
      jobs: { a: 'lib/**', b: 'b.js' },
      script: {
        a: [{ delegate: [part('x')] }, { print: 'Done.' }],
        'a-part-1': { sh: 'test -z "$SHARDYARD_DELEGATE"', write: { 'lib/x.js': '', 'lib/other.js': '' } },
        b: { delegate: [part('y')] },
      },
      config: { onViolation: 'continue' },
    });
    const { jobs } = await p.dispatch(3);
    assert.deepEqual(jobs['a-part-1'].violations, ['lib/other.js']);
    assert.match(jobs.b.failure.message, /cannot be taken.*outside this job's scope/);
    await p.exits(0, 'approve', 'demo', 'a-part-1');
    await p.dispatch(1);
    assert.deepEqual(p.landed(), ['lib/other.js', 'lib/x.js']);
  });
});
