import assert from 'node:assert/strict';
import { raisedIn } from '../../src/run/jobs/prompt/escalations';
import { assumptionsIn } from '../../src/run/jobs/prompt/questions';
import { project, statuses } from '../support/project';

const ASKS =
  'ESCALATE: QUESTION: Where do sessions go?\n\nThe plan names two stores.\nOPTION: Redis\nOPTION: Postgres\n';
const QUESTION = 'Where do sessions go?\n\nThe plan names two stores.';
const DEFAULT_REVIEW = { review: { partition: false, factCheck: false, eachJob: false } };
const reviewPrompts = (p) =>
  p
    .calls({ backend: 'judge' })
    .map((it) => it.prompt)
    .join('\n');

describe('a question in an answer', () => {
  const CASES = [
    [ASKS.replaceAll('\n', '\r\n'), QUESTION, ['Redis', 'Postgres']],
    ['**ESCALATE: QUESTION:** Which?\n1. Tabs\n2) Spaces\n', 'Which?', ['Tabs', 'Spaces']],
    [
      'ESCALATE: QUESTION:\nWhich?\n- **Option A:** Tabs\n- **Option B:** Spaces',
      'Which?',
      ['Tabs', 'Spaces'],
    ],
    ['ESCALATE: QUESTION: No table exists. Which name?\nASSUMED: UTF-8', 'No table exists. Which name?', []],
    [
      'ESCALATE: QUESTION: Store?\nOPTION: Redis\nESCALATE: QUESTION: Port?',
      'Store?\nOPTION: Redis\nPort?',
      [],
    ],
  ];
  for (const [answer, reason, options] of CASES)
    it(`is read whole from ${JSON.stringify(answer)}`, () =>
      assert.deepEqual(raisedIn(`Half done.\n${answer}`), { type: 'QUESTION', reason, options }));

  it('is not read into a report that there is none, and hides no warning', () => {
    assert.equal(raisedIn('ESCALATE: QUESTION: none'), undefined);
    assert.equal(raisedIn(`${ASKS}ESCALATE: SECURITY_ESCALATION: a key`).type, 'SECURITY_ESCALATION');
    assert.deepEqual(assumptionsIn('ASSUMED: none\n- **Assumed:** no cache is wanted\r\nI assumed: x'), [
      'no cache is wanted',
    ]);
  });
});

describe('tell', () => {
  it('reaches a running agent, a job in its gates and one that has not started, and then their reviewers', async () => {
    const holdGate = 'grep -q told c.txt || { touch "$SIGNALS/gating"; sleep 600; }';
    const p = project({
      jobs: {
        a: 'a.txt',
        b: { write_allowed: ['b.txt'], depends_on: ['a'] },
        c: { write_allowed: ['c.txt'], verify: [holdGate], retries: 0 },
      },
      script: {
        a: [
          { write: { 'a.txt': 'half\n' }, signal: 'first', wait: 'never' },
          { signal: 'second', wait: 'never' },
          { sh: 'echo whole >> a.txt' },
        ],
        c: [{ write: { 'c.txt': 'c\n' } }, { sh: 'echo told >> c.txt' }],
      },
      reviewers: { judge: {} },
      config: DEFAULT_REVIEW,
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('first', 'gating');
    const { output } = await p.exits(0, 'tell', 'demo', 'b', 'Keep', 'it', '$(short)');
    assert.match(output, /gets your message when the job starts[^]*b has yet to get your message: Keep it/);
    assert.match((await p.exits(0, 'tell', 'a', 'Use tabs.')).output, /gets your message now/);
    await p.signalled('second');
    await p.exits(0, 'tell', 'a', 'And no\r\nsemicolons.');
    assert.match((await p.exits(2, 'tell', 'c', ' ')).output, /the message is empty/);
    await p.exits(0, 'tell', 'c', 'Say that you were told.');
    const ended = await run;
    assert.equal(ended.code, 0, ended.output);
    assert.match(ended.output, /a was told: Use tabs\./);

    assert.deepEqual([p.landed('a.txt'), p.landed('c.txt')], ['half\nwhole', 'c\ntold']);
    const both = /The user says: Use tabs\.\n\nThe user says: And no\nsemicolons\./;
    assert.match(p.calls({ job: 'a', attempt: 3 })[0].prompt, both);
    const [onlyCall, ...more] = p.calls({ job: 'b', role: 'implement' });
    assert.match(onlyCall.prompt, /The user says: Keep it \$\(short\)/);
    assert.deepEqual([more, onlyCall.prompt.includes('Use tabs')], [[], false]);
    assert.match((await p.exits(0, 'logs', 'a')).output, /attempt-1[^]*you said\n +Use tabs\.[^]*attempt-2/);
    for (const said of [/job a:\nThe user says: Use tabs/, /job b:\nThe user says: Keep it/, /were told/])
      assert.match(reviewPrompts(p), said);
    assert.match(
      (await p.exits(2, 'tell', 'demo', 'a', 'More.')).output,
      /Job a takes no message: it is done/,
    );
  });

  it('outlives a killed runner, and keeps each note and decision in later prompts', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: {
        a: [
          { write: { 'a.txt': 'half\n' }, signal: 'working', wait: 'never' },
          { write: { 'x.txt': 'x\n' } },
          { write: { 'a.txt': 'half\n' }, print: 'NEEDS-SCOPE: ../outside' },
          { sh: 'echo whole >> a.txt' },
        ],
      },
      reviewers: { judge: {} },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('working');
    run.child.kill('SIGKILL');
    await run;
    assert.match((await p.exits(0, 'tell', 'a', 'First.')).output, /when the run goes on[^]*To go on/);
    await p.dispatch(3);
    await p.exits(0, 'retry', 'a', '--note', 'Second.');
    assert.equal((await p.dispatch(1)).jobs.a.status, 'failed');
    await p.exits(0, 'tell', 'a', 'Third.');
    const { jobs } = await p.dispatch(0);

    assert.deepEqual(
      jobs.a.remarks.map(({ kind, text, paths, waiting }) => [kind, text, paths, waiting]),
      [
        ['message', 'First.', [], false],
        ['retry', 'Second.', ['x.txt'], false],
        ['retry', 'Third.', [], false],
      ],
    );
    const all = /says: First\.[^]*changes to: x\.txt\nThe user says: Second\.[^]*says: Third\./;
    assert.match(p.calls({ role: 'implement' }).at(-1).prompt, all);
    assert.match(reviewPrompts(p), all);
    assert.equal(p.landed('a.txt'), 'half\nwhole');
  });
});

describe("an agent's question", () => {
  const asking = { write: { 'a.txt': 'half\n' }, print: ASKS };

  it('is shown whole while other jobs go on, and its answer arrives with it', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: { write_allowed: ['b.txt'], depends_on: ['a'] }, c: 'c.txt' },
      script: { a: [asking, { print: 'ESCALATE: QUESTION: Which port?' }, { sh: 'echo whole >> a.txt' }] },
      reviewers: { judge: {} },
      config: DEFAULT_REVIEW,
    });
    const report = await p.dispatch(3, '--max-parallel', '1');
    assert.deepEqual(statuses(report), { a: 'blocked', b: 'pending', c: 'done' });
    assert.deepEqual(report.inbox, [
      {
        ...{ type: 'QUESTION', job: 'a', finding: null, reason: `a asks: ${QUESTION}` },
        options: ['Redis', 'Postgres'],
        choices: ['tell', 'retry', 'reject', 'skip'],
      },
    ]);
    assert.match(p.calls({ job: 'a' })[0].prompt, /ESCALATE: QUESTION: /);
    assert.match(
      (await p.exits(0, 'status', 'demo')).output,
      /a asks:\n +Where do sessions go\?\n\n +The plan names two stores\.\n +1\. Redis\n +2\. Postgres\n[^]*shardyard tell demo a "ANSWER"/,
    );
    await p.exits(0, 'tell', 'a', '2');
    await p.dispatch(3);
    await p.exits(0, 'tell', 'a', '5432');
    await p.dispatch(0);

    const exchange =
      /sessions go\?[^]*2\. Postgres\n```\nThe user says: Postgres[^]*Which port\?\n```\nThe user says: 5432/;
    assert.match(p.calls({ job: 'a', attempt: 3 })[0].prompt, exchange);
    assert.match(reviewPrompts(p), exchange);
    assert.equal(p.landed('a.txt'), 'half\nwhole');
  });

  it('is left to the agent in an unattended run, which lists what it assumed', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: {
        a: [asking, { print: 'Done.\nASSUMED: sessions go in Redis\n' }],
        b: [{ write: { 'b.txt': 'b\n' }, print: 'ESCALATE: QUESTION: Tabs?' }, { print: 'Done.' }],
      },
      reviewers: { judge: {} },
    });
    const { jobs } = await p.dispatch(0, '--unattended');
    assert.deepEqual(
      [jobs.a.assumptions, jobs.b.assumptions],
      [['sessions go in Redis'], ['its own answer to "Tabs?"']],
    );
    const [first, second] = p.calls({ job: 'a', role: 'implement' });
    assert.doesNotMatch(first.prompt, /QUESTION/);
    assert.match(second.prompt, /sessions go\?[^]*Nobody is there to answer/);
    assert.match(reviewPrompts(p), /has not confirmed it:[^]*a: sessions go in Redis/);
    for (const command of ['status', 'apply'])
      assert.match((await p.exits(0, command, 'demo')).output, /Job a assumed: sessions go in Redis/);
  });
});
