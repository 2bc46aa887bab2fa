import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { fewestSteps } from '../../src/plan/planner/shape';
import { estimateOf } from '../../src/run/proposal/estimate';
import { manifestOf, project, statuses } from '../support/project';

const says = (answer) => ({ print: JSON.stringify(answer) });
const config = { review: { partition: true, factCheck: false } };
const edge = (job, depends_on) => ({ job, depends_on, reason: 'why' });

describe('the estimate', () => {
  const job = (id, depends_on = [], more = {}) => ({ id, depends_on, write_allowed: [id], ...more });

  it('counts the steps that order, places and locks force', () => {
    const free = ['a', 'b', 'c', 'd'].map((id) => job(id));
    const locked = free.map((it) => ({ ...it, locks: ['db'] }));
    const chain = [job('a', ['landed']), job('b', ['a'], { check: true }), job('c', ['b'])];
    assert.deepEqual(
      [fewestSteps(free, 4), fewestSteps(free, 3), fewestSteps(locked, 4), fewestSteps(chain, 4)],
      [1, 2, 4, 2],
    );
  });

  it('scales what earlier jobs of the same agent took', () => {
    const jobs = [job('a'), job('b'), job('c', ['a'])];
    const backend = { name: 'agent' };
    const assignments = jobs.map(({ id }) => ({ job: id, backend: 'agent' }));
    const spec = {
      manifest: { jobs },
      backends: [backend],
      assignments,
      reviewers: [backend],
      maxParallel: 4,
    };
    const review = { cost: { usd: 0.5 }, ms: 30_000 };
    const history = [
      { run: 'x', backend: 'agent', ms: 60_000, cost: { usd: 1 }, review },
      { run: 'y', backend: 'agent', ms: 120_000, cost: { usd: 2 }, review },
      { run: 'z', backend: 'other', ms: 1, cost: { usd: 99 } },
    ];
    const { usd, seconds, tokens, speed_up, based_on } = estimateOf({ spec, jobs, history, target: {} });
    assert.deepEqual(
      [usd, seconds, tokens, speed_up, based_on],
      [{ low: 4.5, high: 7.5 }, { low: 150, high: 270 }, null, 1.5, { runs: 2, jobs: 2 }],
    );
  });

  it('is printed by a dry run, which calls and writes nothing, and learns from a run', async () => {
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, reviewers: { judge: {} }, config });
    const { stdout } = await p.exits(0, 'dispatch', 'plan.yaml', '--dry-run');
    assert.match(stdout, /Cost and time are unknown[^]*At best 2 times as fast/);
    assert.deepEqual([p.calls(), p.git('status', '--porcelain')], [[], '']);
    assert.ok(!existsSync(path.join(p.dir, '.git/shardyard')));
    await p.dispatch();
    assert.match(stdout, new RegExp(`If all goes well, ${p.calls().length} agent calls`));
    const { estimate } = await p.dispatch(0, '--new', '--dry-run');
    assert.deepEqual([estimate.based_on, estimate.usd], [{ runs: 1, jobs: 2 }, null]);
    assert.ok(estimate.seconds.low > 0);
  });

  it('offers one agent for a chain, which does and ticks every task in one call', async () => {
    const plan =
      '# Tasks\n\n## Phase 1: One\n\n- [ ] T001 Create a.js\n\n## Phase 2: Two\n\n- [ ] T002 Create b.js\n';
    const file = 'specs/001-x/tasks.md';
    const script = { 'all-tasks': { write: { 'a.js': '1;\n', 'b.js': '2;\n' } } };
    const p = project({ files: { [file]: plan }, script });
    assert.match((await p.exits(0, 'dispatch', file, '--dry-run')).stdout, /One agent would do as well/);
    assert.deepEqual(statuses(await p.json(0, 'dispatch', file, '--single-agent')), { 'all-tasks': 'done' });
    assert.match(p.calls()[0].prompt, /T001[^]*T002/);
    await p.exits(0, 'apply', '--tick');
    assert.deepEqual([p.calls().length, p.read(file)], [1, plan.replaceAll('[ ]', '[x]')]);
  });

  it('does not tick a task whose file the one agent left out', async () => {
    const task = (n, file) =>
      `### Task ${n}: ${file}\n\n**Files:**\n- Create: \`${file}\`\n\n- [ ] Write it\n\n`;
    const plan = `# Plan\n\n${task(1, 'a.js')}${task(2, 'b.js')}`;
    const p = project({ files: { 'plan.md': plan }, script: { 'all-tasks': { write: { 'a.js': '1;\n' } } } });
    await p.exits(0, 'dispatch', 'plan.md', '--single-agent');
    await p.exits(0, 'apply', '--tick');
    assert.equal(p.read('plan.md'), plan.replace('[ ]', '[x]'));
  });
});

describe('the review before the confirmation', () => {
  it('supplies missing scopes and frees the jobs, in one call that the budget pays for', async () => {
    const scopes = ['a', 'b'].map((job) => ({ job, add: [`${job}.js`], remove: ['**'], reason: 'why' }));
    const partition = says({ verdict: 'PASS', scopes, drop_edges: [edge('b', 'a')] });
    const jobs = { a: '**', b: { write_allowed: ['**'], depends_on: ['a'] } };
    const p = project({ jobs, reviewers: { judge: { partition } }, config });
    const { stdout } = await p.exits(0, 'dispatch', 'plan.yaml', '--budget', '100');
    assert.match(stdout, /writes b\.js\n[^]*b no longer waits for a[^]*At best 2 times/);
    assert.doesNotMatch((await p.exits(0, 'dispatch', 'plan.yaml')).stdout, /Commands that will run/);
    assert.equal(p.calls({ role: 'partition' }).length, 1);
    const charge = p.journal().find((it) => it.type === 'call-finished');
    assert.deepEqual([charge.account, charge.assumed.usd > 0], ['partition::judge', true]);
  });

  it('keeps the repair of a review that fails inside a run for the next dispatch', async () => {
    const fail = { verdict: 'FAIL', reasons: ['b imports a.'] };
    const partition = [says(fail), says({ ...fail, add_edges: [edge('b', 'a')] })];
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, reviewers: { judge: { partition } }, config });
    await p.dispatch(1);
    p.write({ 'plan.yaml': manifestOf({ a: 'a.js', b: 'b.js', c: 'c.js' }) });
    assert.match((await p.dispatch(1)).partition.reasons.join(), /Proposed: b now waits for a/);
    const { run_id, partition: verdict } = await p.dispatch();
    assert.deepEqual([run_id, verdict.verdict, p.calls({ role: 'partition' }).length], ['demo', 'pass', 2]);
  });

  it('is not repeated after --refine', async () => {
    const script = { planner: says({ add_edges: [edge('b', 'a')] }) };
    const p = project({
      jobs: { a: 'a.js', b: 'b.js', c: 'c.js' },
      script,
      reviewers: { judge: {} },
      config,
    });
    await p.exits(0, 'materialize', 'plan.yaml', '--refine');
    assert.equal((await p.dispatch()).partition.verdict, 'pass');
    assert.deepEqual(p.calls({ role: 'partition' }), []);
  });
});
