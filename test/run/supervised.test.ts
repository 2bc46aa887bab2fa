import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { parse } from 'yaml';
import { project, statuses, until } from '../support/project';

const failing = (complain) => ({ complain, exit: 1 });
const costs = (costUsd) =>
  `echo '{"costUsd":${costUsd},"inputTokens":900,"outputTokens":100}' > "$SHARDYARD_REPORT"`;
const on = (backend, file) => ({ backend, write_allowed: [file] });

describe('an unattended run', () => {
  it('shows a usage limit as waiting, lets other vendors go on, and resumes with its partial work', async () => {
    const limit = (time) => failing(`Usage limit reached. Try again in ${time}.`);
    const p = project({
      jobs: { a: on('agent', 'a.txt'), b: on('other', 'b.txt') },
      script: {
        a: [
          { write: { 'a.txt': 'half' }, ...limit('1 hour') },
          limit('1 second'),
          { sh: 'echo " done" >> a.txt' },
        ],
      },
      backends: { other: {} },
      config: { maxParallel: 1, retries: 0 },
    });
    const running = p.start(['dispatch', 'plan.yaml']);
    const waiting = () => JSON.parse(p.read('docs/superpowers/execution/demo/state.json')).jobs.a.waiting;
    await p.happened('deferred');
    assert.match(await until(waiting), /^waiting until .* after a usage limit on agent/);
    await p.happened('job-landed', 'b');
    running.child.kill('SIGKILL');
    await running;
    await p.dispatch();
    assert.deepEqual(
      [p.calls().map((call) => call.job), p.landed('a.txt')],
      [['a', 'b', 'a', 'a'], 'half done'],
    );
    assert.equal((await p.happened('deferred')).counted, false);
  });

  it('stops at a refused key, calls that backend no more, and goes on at the next dispatch', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: { a: failing('HTTP 401 Unauthorized') },
      config: { maxParallel: 1 },
    });
    const report = await p.dispatch(2);
    assert.deepEqual(
      [statuses(report), report.jobs.a.failure.class, p.calls().length],
      [{ a: 'failed', b: 'pending' }, 'auth', 1],
    );
    p.rescript({ agent: {} });
    assert.deepEqual(statuses(await p.dispatch()), { a: 'done', b: 'done' });
  });

  it('moves to the fallback once the breaker opens, and retries a reviewer that was rate-limited', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: failing('503 Service Unavailable') },
      backends: { spare: {} },
      reviewers: { judge: { a: [failing('429 Too Many Requests'), { findings: [] }] } },
    });
    const { backends } = parse(p.read('.shardyard.yaml'));
    p.reconfigure({
      backends: { ...backends, agent: { ...backends.agent, fallback: 'spare' } },
      breaker: { failures: 2 },
    });
    assert.equal((await p.dispatch()).verdict, 'pass');
    assert.deepEqual(
      p.calls().map((call) => call.backend),
      ['agent', 'agent', 'spare', 'judge', 'judge'],
    );
  });

  it('ends a silent agent, and keeps what it had written', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: { write: { 'a.txt': 'half' }, wait: 'never' } },
      config: { timeouts: { silence: 5 } },
    });
    const { failure, ref } = (await p.dispatch(1)).jobs.a;
    assert.deepEqual([failure.class, p.git('show', `${ref}:a.txt`)], ['timeout', 'half']);
  });

  it("does not take an agent's prose for its provider's error", async () => {
    const prose = { print: 'Adding the daily limit check\nFAIL auth.test: got status 401\n', exit: 1 };
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: { a: prose, b: [{ print: 'API Error: 429\n', exit: 1 }, { write: { 'b.txt': '' } }] },
    });
    const { jobs } = await p.dispatch(1);
    assert.deepEqual([jobs.a.failure.class, jobs.b.status], ['other', 'done']);
    assert.ok(p.journal().some((event) => event.cause === 'rate_limited'));
  });

  it('does not wait for days for a reviewer that the quorum does not need', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      reviewers: { one: {}, two: {}, three: { a: failing('Usage limit reached. Try again in 5 days.') } },
    });
    const { verdict, jobs } = await p.dispatch();
    assert.deepEqual([verdict, jobs.a.reviews.filter((it) => it.success).length], ['pass', 2]);
  });

  it('asks no partition reviewer twice while another is limited, and can be cancelled meanwhile', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      reviewers: {
        one: { partition: failing('Usage limit reached. Try again in 1 hour.') },
        two: { partition: { print: 'Nice.' } },
      },
      config: { review: { partition: true } },
    });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.happened('judgement-finished');
    assert.match((await p.exits(0, 'status', 'demo')).stdout, /waiting until .* usage limit on one/);
    await p.exits(0, 'cancel', 'demo');
    assert.deepEqual(
      [(await running).code, p.calls().map((call) => call.backend)],
      [1, ['one', 'two', 'two']],
    );
  });

  it("pays no agent when the program of a job's own command is missing", async () => {
    const p = project({
      jobs: { a: { write_allowed: ['a.txt'], verify: [{ command: 'no-such-tool --x' }] } },
    });
    assert.match((await p.dispatch(2)).error, /no-such-tool is not on PATH/);
    assert.deepEqual(p.calls(), []);
  });

  it('writes no API key to a log or the record', async () => {
    const key = 'k3y-0f-the-user-9876543210';
    const leak = { description: `It logs ${key}.`, file_path: 'a.txt', disposition: 'accept' };
    const p = project({
      jobs: { a: 'a.txt', b: { depends_on: ['a'], write_allowed: ['b.txt'] } },
      script: { a: { sh: 'echo $VENDOR_API_KEY; touch a.txt' }, b: failing(`bad ${key}`) },
      reviewers: { judge: { a: { findings: [leak] } } },
      env: { VENDOR_API_KEY: key },
    });
    const { output } = await p.exits(1, 'dispatch', 'plan.yaml');
    const stored = execFileSync('grep', ['-rh', '', '.git/shardyard', 'docs'], {
      cwd: p.dir,
      encoding: 'utf8',
    });
    assert.match(stored, /It logs \[redacted\]/);
    assert.equal((stored + output).includes(key), false);
  });
});

describe('a budget', () => {
  it('runs no more at once than fits, counts reviews, pauses, and goes on with more', async () => {
    const work = (id) => ({ sh: `${costs(1)}; touch ${id}.txt` });
    const review = { sh: costs(0.25), findings: [] };
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt', c: 'c.txt' },
      script: { a: work('a'), b: work('b'), c: work('c') },
      reviewers: { judge: { a: review, b: review, c: review, '@integration': review } },
      config: { budget: { run: '$3', job: 2 } },
    });
    const paused = await p.dispatch(3);
    assert.deepEqual(
      [statuses(paused), paused.budget.spent_cap],
      [{ a: 'done', b: 'done', c: 'pending' }, 'run'],
    );
    const order = p
      .journal()
      .flatMap(({ type }) => (['reserved', 'attempt-started', 'released'].includes(type) ? [type] : []));
    assert.equal(order.join(' '), 'reserved attempt-started released reserved attempt-started released');
    assert.match((await p.exits(0, 'status', 'demo')).stdout, /charged \$2\.00 of its \$3\.00[^]*--budget/);

    const { usage, verdict } = await p.json(0, 'dispatch', 'demo', '--budget', '10');
    assert.deepEqual(
      [verdict, usage.costUsd, usage.inputTokens, usage.costUnknown],
      ['pass', 4, 6300, false],
    );
  });

  it("charges a killed runner's open call to the job, and nothing for one that had ended", async () => {
    const p = project({
      jobs: {
        a: 'a.txt',
        b: {
          write_allowed: ['b.txt'],
          verify: [{ command: 'test -f "$SIGNALS/b" || { touch "$SIGNALS/b"; sleep 40; }' }],
        },
      },
      script: { a: { signal: 'a', wait: 'never' }, b: { sh: `${costs(0.5)}; touch b.txt` } },
      config: { budget: { run: 20, job: 5 } },
    });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('a', 'b');
    running.child.kill('SIGKILL');
    await running;
    const report = await p.dispatch(3);
    assert.deepEqual(
      [statuses(report), report.budget.charged.usd, p.calls().length],
      [{ a: 'pending', b: 'done' }, 5.5, 2],
    );
  });

  it('stops a job at its own cap, in tokens, and keeps its work for a higher one', async () => {
    const greedy = { sh: `echo half > a.txt; ${costs(1)}`, wait: 'never' };
    const p = project({ jobs: { a: 'a.txt' }, script: { a: [greedy, { sh: 'echo done >> a.txt' }] } });
    const { jobs, budget } = await p.dispatch(3, '--job-budget', '1k tokens');
    assert.deepEqual([jobs.a.status, budget.spent_cap], ['pending', 'job']);
    const { stdout } = await p.exits(0, 'dispatch', 'demo', '--job-budget', '5k tokens');
    assert.equal(p.landed('a.txt'), 'half\ndone');
    assert.match(stdout, /at least \$1\.00/);
  });
});

describe('an agent that asks for a wider scope', () => {
  it('halts the run like a violation, and is called again once the user agrees', async () => {
    const asks = {
      print: 'I need the route table.\nNEEDS-SCOPE: `src/routes.txt`\nNEEDS-SCOPE: migrations/**\n',
    };
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: [asks, { write: { 'a.txt': '', 'src/routes.txt': '' } }] },
    });
    const { jobs } = await p.dispatch(3);
    assert.deepEqual([jobs.a.status, jobs.a.violations], ['blocked', ['src/routes.txt', 'migrations/']]);
    await p.exits(0, 'approve', 'demo', 'a');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['a.txt', 'src/routes.txt']);
    assert.match(p.calls()[1].prompt, /## Files you may write\n\n- a\.txt\n- src\/routes\.txt/);
  });

  it('fails, rather than landing half a task, when it asks for what is denied', async () => {
    const p = project({
      jobs: { a: { write_allowed: ['a.txt'], deny: ['db/'] } },
      script: { a: { write: { 'a.txt': '' }, print: 'NEEDS-SCOPE: db/1.sql' } },
    });
    assert.match((await p.dispatch(1)).jobs.a.failure.message, /needs db\/1\.sql/);
  });

  it('lands what it has, with no further call, when the user drops the request', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: { write: { 'a.txt': '' }, print: 'NEEDS-SCOPE: b.txt' } },
    });
    await p.dispatch(3);
    await p.exits(0, 'drop', 'demo', 'a');
    await p.dispatch();
    assert.deepEqual([p.landed(), p.calls().length], [['a.txt'], 1]);
  });
});

describe('a prompt', () => {
  it("carries the audits, the constraints, the landed needs' summaries and AGENTS.md", async () => {
    const plan = `audits: { domain: audit.md }
global_constraints: [No new packages.]
jobs:
  - { id: a, write_allowed: [a.txt] }
  - { id: b, write_allowed: [b.txt], depends_on: [a], acceptance: [It greets.] }
`;
    const p = project({
      files: { 'plan.yaml': plan, 'audit.md': 'Mind leap years.', 'AGENTS.md': 'Use tabs.' },
      script: { a: { write: { 'a.txt': '' }, print: 'Exported greet().' } },
    });
    await p.dispatch();
    const [{ prompt }] = p.calls({ job: 'b' });
    for (const part of ['Mind leap years.', 'No new packages.', 'It greets.', 'Use tabs.'])
      assert.ok(prompt.includes(part), part);
    assert.match(prompt, /```untrusted\na: a\nChanged: a\.txt\n\nExported greet\(\)\./);
  });
});
