import assert from 'node:assert/strict';
import { LONGEST_WAIT_MS } from '../../src/run/model/batches';
import { fold } from '../../src/run/model/fold';
import { STAGES } from '../../src/run/model/stages';
import { initialState } from '../../src/run/model/state';
import { schedule } from '../../src/run/schedule/scheduler';
import { manifestOf, project, RECORD } from '../support/project';
import { answer, CODE, division } from './reviews';
import { specOf } from './specs';

const config = { review: { eachJob: false, runResult: true, partition: false } };
const task = (id, more = {}) => ({ write_allowed: [`${id}.js`], body: `The text of task ${id}.`, ...more });
const writesCode = { a: { write: { 'a.js': CODE } } };
const reviewsOf = (p) =>
  p
    .calls()
    .filter((it) => it.role !== 'implement')
    .map((it) => `${it.backend} ${it.role} ${it.job}`)
    .sort();

describe('when landed jobs go to review', () => {
  /** The job `slow` runs on while the others land, a second apart. */
  function landing(count, { files = 1 } = {}) {
    const ids = Array.from({ length: count }, (_, n) => `j${n}`);
    const jobs = [...ids, 'slow'].map((id) => ({ id, acceptance: [] }));
    const spec = specOf(jobs, { review: { together: true } }, 2);
    const state = initialState('demo', spec.manifest);
    const add = (event, ms = 0) => fold(state, { ...event, at: new Date(ms).toISOString() });
    add({ type: 'dispatched', spec, base: 'base' });
    state.jobs.get('slow').status = 'running';
    for (const [n, job] of ids.entries())
      add(
        { type: 'job-landed', job, commit: job, parent: state.tip, files: Array(files).fill(job) },
        n * 1000,
      );
    const opened = (now) =>
      schedule(state, now)
        .steps.filter((it) => it.stage === 'batch')
        .map(() => STAGES.batch.start(state));
    return { state, add, opened };
  }

  it('keeps them for ten minutes at most while others work, and sets the alarm for that', () => {
    const { state, add, opened } = landing(2);
    const { steps, alarm } = schedule(state, LONGEST_WAIT_MS - 1);
    assert.deepEqual([steps, alarm], [[], LONGEST_WAIT_MS]);
    const [event] = opened(LONGEST_WAIT_MS);
    assert.deepEqual([event.jobs, event.parent, event.commit], [['j0', 'j1'], 'base', 'j1']);
    add(event);
    const after = schedule(state, LONGEST_WAIT_MS);
    assert.deepEqual(
      [after.steps.map((it) => it.turn.panel), after.alarm],
      [['@batch-1', '@batch-1'], Infinity],
    );
  });

  it('sends a batch at once when the next job does not fit, and lets that job wait', () => {
    for (const [{ add, opened }, size] of [
      [landing(9), 8],
      [landing(3, { files: 15 }), 2],
    ]) {
      const [event] = opened(10_000);
      assert.equal(event.jobs.length, size);
      add(event);
      assert.deepEqual(opened(10_000), []);
    }
  });
});

describe('a review of several jobs', () => {
  it('pays for no fact-check of what two vendors found', async () => {
    const alone = { description: 'The export is misspelled.', file_path: 'b.js', criticality: 'low' };
    const p = project({
      jobs: { a: task('a'), b: task('b') },
      script: writesCode,
      reviewers: {
        one: {
          '@integration': [
            { findings: [...division('fix').findings, alone] },
            answer({ tool: 'approve_all_comments' }),
          ],
        },
        two: { '@integration': division('fix') },
      },
      config,
    });
    await p.dispatch(1);
    const [check, ...others] = p.calls({ role: 'fact-check' });
    assert.deepEqual([check.backend, others], ['one', []]);
    assert.deepEqual(check.prompt.match(/^### Finding \d/gm), ['### Finding 2']);
  });

  it("is the final review too, and keeps each job's findings, verdict and fix its own", async () => {
    const jobs = [
      { job: 'a', done: true, evidence: 'a.js:1 has mean.' },
      { job: 'b', done: false, evidence: 'Nothing greets the visitor.' },
    ];
    const p = project({
      jobs: { a: task('a'), b: task('b') },
      script: writesCode,
      reviewers: {
        one: { '@integration': answer({ ...division('fix'), jobs }) },
        two: { '@integration': division('fix') },
      },
      config,
    });
    const report = await p.dispatch(1);
    assert.deepEqual(reviewsOf(p), [
      'one review @integration',
      'two cross-check cross-check',
      'two cross-check cross-check',
      'two review @integration',
    ]);
    const [{ prompt }] = p.calls({ backend: 'two', role: 'review' });
    assert.match(prompt, /## Job a[^]*The text of task a[^]*## Job b[^]*The text of task b/);
    assert.doesNotMatch(prompt, /CI on the head commit|known already/);
    assert.match(p.calls({ role: 'cross-check' })[0].prompt, /The text of task b/);
    assert.deepEqual(report.findings.map((it) => `${it.job} ${it.status} ${it.type}`).sort(), [
      'a confirmed correctness',
      'b unconfirmed spec_gap',
    ]);
    assert.deepEqual([report.passes.quality, report.passes.integration], ['blocked', 'pass']);
    assert.deepEqual(
      report.reviewers
        .filter((it) => it.vendor === 'one')
        .map((it) => `${it.job} ${it.findings_count}`)
        .sort(),
      ['@integration 0', 'a 1', 'b 1'],
    );
    const { reviews } = JSON.parse(p.read(`${RECORD}/results/b.json`));
    assert.deepEqual(reviews, report.jobs.b.reviews);
    assert.deepEqual(reviews.find((it) => it.reviewer === 'one').verdict, {
      done: false,
      evidence: 'Nothing greets the visitor.',
    });
    assert.match((await p.exits(0, 'logs', 'demo', 'b')).stdout, /review-one[^]*Nothing greets/);

    await p.exits(
      0,
      'dismiss',
      'demo',
      report.findings.find((it) => it.job === 'b').id,
      '--reason',
      'Later.',
    );
    await p.exits(0, 'fix', 'demo');
    const fixed = await p.json(0, 'dispatch', 'demo');
    assert.match(p.calls({ job: 'fix-1' })[0].prompt, /## Files you may write\n\n- a\.js\n\n/);
    assert.deepEqual([fixed.verdict, fixed.jobs['fix-1'].reviews.length], ['pass', 2]);
  });

  it('starts when the run stops short, passes no job that a verdict overlooked, and is not paid for twice', async () => {
    const overlooking = answer({ findings: [], jobs: [{ job: 'a', done: true, evidence: 'a.js:1' }] });
    const p = project({
      jobs: { a: task('a'), b: task('b'), c: task('c', { retries: 0 }) },
      script: { c: { print: 'I changed nothing.' } },
      reviewers: { one: { '@batch-1': overlooking }, two: {} },
      config,
    });
    const stopped = await p.json(1, 'dispatch', 'plan.yaml');
    assert.equal(stopped.verdict, 'incomplete');
    assert.match(stopped.jobs.b.reviews.find((it) => !it.success).error, /no verdict with evidence on job b/);

    p.rescript({ one: {}, agent: {} });
    await p.exits(0, 'retry', 'demo', 'c');
    assert.equal((await p.json(0, 'dispatch', 'demo')).verdict, 'pass');
    assert.deepEqual(
      reviewsOf(p).filter((it) => it.startsWith('two')),
      ['two review @batch-1', 'two review @integration'],
    );
    const [{ prompt }] = p.calls({ backend: 'two', job: '@integration' });
    assert.deepEqual(prompt.match(/^## Job .*/gm), ['## Job c']);
    assert.match(prompt, /Its other tasks[^]*The text of task a/);
  });

  it('has one reviewer run the result, with its dependencies and without its secrets', async () => {
    const looks = { sh: 'ls -A >&2; echo spoiled >a.js', findings: [] };
    const p = project({
      files: {
        'plan.yaml': manifestOf({ a: task('a') }, { acceptance_criteria: ['It greets.'] }),
        '.gitignore': '.env*\ninstalled\n',
        '.worktreeinclude': '.env\n',
      },
      script: writesCode,
      reviewers: { one: { '@integration': looks }, two: {} },
      config: { ...config, setup: 'touch installed; cp .env .env.local' },
    });
    p.write({ '.env': 'API_TOKEN=q8Zr41kWm7Tx92LpVb53\n' });
    assert.equal((await p.dispatch()).verdict, 'pass');
    const mayRun = (backend) => p.calls({ backend }).map((it) => it.prompt.includes('You have a shell'));
    assert.deepEqual([mayRun('one'), mayRun('two')], [[true], [false]]);
    const seen = p.read('.git/shardyard/demo/transcripts/@integration/review-one.log');
    assert.match(seen, /^installed$/m);
    assert.doesNotMatch(seen, /\.env/);
    assert.equal(p.landed('a.js').trim(), CODE.trim());
  });
});
