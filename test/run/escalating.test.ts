import assert from 'node:assert/strict';
import { raisedIn } from '../../src/run/jobs/prompt/escalations';
import { requestedPaths } from '../../src/run/jobs/prompt/scope-requests';
import { project, statuses } from '../support/project';

const raise = (line) => ({ write: { 'a.txt': 'half\n' }, print: `I tried.\nESCALATE: ${line}\n` });
const order = (p, ...types) =>
  p
    .journal()
    .filter((it) => types.includes(it.type))
    .map((it) => `${it.type} ${it.job}`);

describe('an escalation in an answer', () => {
  const CASES = [
    ['## ESCALATE: SECURITY\\_ESCALATION: key leaked', 'SECURITY_ESCALATION', 'key leaked'],
    ['I could not finish. ESCALATE: PLAN_REVISION_REQUIRED: no API', 'PLAN_REVISION_REQUIRED', 'no API'],
    ['ESCALATE: PLAN_REVISION_REQUIRED: no such table', 'PLAN_REVISION_REQUIRED', 'no such table'],
    [
      '- **Escalate:** `security escalation` - a key is committed\r',
      'SECURITY_ESCALATION',
      'a key is committed',
    ],
    ['ESCALATE: VERIFICATION_INFEASIBLE', 'VERIFICATION_INFEASIBLE', 'The agent gave no reason.'],
    [
      'ESCALATE: I cannot tell which of the two APIs is meant.',
      'OTHER',
      'I cannot tell which of the two APIs is meant.',
    ],
    [
      '{"escalations": [{"type": "ENV_RESOURCE_CONFLICT", "summary": "port"}]}',
      'ENV_RESOURCE_CONFLICT',
      'port',
    ],
    [
      'ESCALATE: RESOURCE_CONFLICT: port.\nESCALATE: SECURITY_ESCALATION: key.',
      'SECURITY_ESCALATION',
      'key. port.',
    ],
  ];
  for (const [answer, type, reason] of CASES)
    it(`is read from ${JSON.stringify(answer)}`, () =>
      assert.deepEqual(raisedIn(`Done.\n${answer}`), { type, reason }));

  it('is not read into talk about one', () => {
    for (const answer of [
      'No need to ESCALATE: all is well',
      'ESCALATE: none',
      'ESCALATE: None needed.',
      '- `escalate`: raises a ticket by one level',
      'ESCALATE:',
      '{"escalations": []}',
    ])
      assert.equal(raisedIn(answer), undefined, answer);
  });
});

describe('a request for more scope', () => {
  it('names each path of a line without its explanation, and none is no path', () => {
    const answer =
      'NEEDS-SCOPE: none\nNEEDS-SCOPE: N/A\nNEEDS-SCOPE: `a.js`, `b.js`\nNEEDS-SCOPE: no.js: to add the export';
    assert.deepEqual(requestedPaths(answer, []).requests, ['a.js', 'b.js', 'no.js']);
  });
});

describe('an escalation', () => {
  it('is retried on top of what has landed since, with its own work kept', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: {
        a: [raise('OTHER: I need b.txt'), { sh: 'cat b.txt >> a.txt' }],
        b: { write: { 'b.txt': 'b\n' } },
      },
    });
    await p.dispatch(3, '--max-parallel', '1');
    await p.exits(0, 'retry', 'demo', 'a');
    await p.dispatch(0);
    assert.equal(p.landed('a.txt'), 'half\nb');
  });

  it('waits in the inbox through resumes and a cancel, holds only its dependents, and is retried with a note', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: { write_allowed: ['b.txt'], depends_on: ['a'] }, c: 'c.txt' },
      script: { a: [raise('VERIFICATION_INFEASIBLE: no database'), { write: { 'a.txt': 'whole\n' } }] },
    });
    const report = await p.dispatch(3, '--max-parallel', '1');
    assert.deepEqual(statuses(report), { a: 'blocked', b: 'pending', c: 'done' });
    assert.deepEqual(report.inbox, [
      {
        type: 'VERIFICATION_INFEASIBLE',
        job: 'a',
        finding: null,
        reason: 'a raised verification infeasible: no database',
        choices: ['retry', 'reject', 'skip'],
      },
    ]);
    assert.match((await p.exits(2, 'approve', 'demo', 'a')).output, /Retry, skip or reject it/);
    await p.exits(0, 'cancel', 'demo');
    assert.deepEqual((await p.dispatch(3, '--unattended')).inbox, report.inbox);
    assert.equal(p.calls({ job: 'a' }).length, 1);

    await p.exits(0, 'retry', 'demo', 'a', '--note', 'Use SQLite.');
    assert.deepEqual((await p.dispatch(0)).inbox, []);
    assert.match(p.calls({ job: 'a' })[1].prompt, /no database[^]*The user says: Use SQLite\./);
    assert.equal(p.landed('a.txt'), 'whole');
  });

  it('about the plan halts the run until the job is skipped, and its work never lands', async () => {
    const p = project({
      jobs: { a: 'a.txt', c: 'c.txt' },
      script: { a: raise('PLAN_REVISION_REQUIRED: wrong API') },
    });
    assert.deepEqual(statuses(await p.dispatch(3, '--max-parallel', '1')), { a: 'blocked', c: 'pending' });
    assert.match((await p.exits(0, 'skip', 'demo', 'a')).stdout, /take that back: shardyard undo demo a\n/);
    await p.dispatch(0);
    assert.deepEqual(p.landed(), ['c.txt']);
  });

  it('of a resource conflict waits for the holder and retries by itself', async () => {
    const p = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: {
        a: [
          { wait: 'holding', ...raise('RESOURCE_CONFLICT: port 5432 is taken') },
          { write: { 'a.txt': 'whole\n' } },
        ],
        b: { signal: 'holding', wait: 'let go', write: { 'b.txt': 'b\n' } },
      },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await run.prints(/resource conflict: port 5432 is taken; it waits for b/);
    p.signal('let go');
    assert.equal((await run).code, 0);
    assert.deepEqual(order(p, 'job-landed', 'attempt-started').slice(2), [
      'job-landed b',
      'attempt-started a',
      'job-landed a',
    ]);
  });

  it('of a resource conflict that keeps coming back goes to the user', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: raise('RESOURCE_CONFLICT: port 5432 is taken') },
    });
    assert.equal((await p.dispatch(3)).inbox[0].type, 'RESOURCE_CONFLICT');
    assert.equal(p.calls().length, 4);
  });
});

describe('approving a path that another job owns', () => {
  const files = { 'b.txt': 'one\n' };
  const stray = { write: { 'a.txt': 'a\n', 'b.txt': 'one\nfrom a\n' } };

  it('makes the owner wait, if it has not started', async () => {
    const p = project({
      files,
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: { a: stray, b: { sh: 'echo from b >> b.txt' } },
    });
    await p.dispatch(3, '--max-parallel', '1');
    assert.match((await p.exits(0, 'approve', 'demo', 'a')).output, /waits for a: both may write b\.txt/);
    await p.dispatch(0, '--max-parallel', '4');
    assert.equal(p.landed('b.txt'), 'one\nfrom a\nfrom b');
    assert.equal(p.calls().length, 2);
  });

  it('makes the approved job wait, if the owner is running', async () => {
    const p = project({
      files: { 'b.txt': '1\n2\n3\n4\n5\n' },
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: {
        a: { write: { 'a.txt': 'a\n', 'b.txt': 'A\n2\n3\n4\n5\n' } },
        b: { wait: 'go', write: { 'b.txt': '1\n2\n3\n4\nB\n' } },
      },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.happened('job-blocked', 'a');
    assert.match((await p.exits(0, 'approve', 'demo', 'a')).output, /waits for b: both may write b\.txt/);
    p.signal('go');
    assert.equal((await run).code, 0);
    assert.deepEqual(order(p, 'job-landed'), ['job-landed b', 'job-landed a']);
    assert.equal(p.landed('b.txt'), 'A\n2\n3\n4\nB');
  });
});
