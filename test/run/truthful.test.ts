import assert from 'node:assert/strict';
import { overviewOf } from '../../src/run/proposal/overview';
import { assumedCost } from '../../src/run/attempt/assumed-cost';
import { standsFor } from '../../src/run/jobs/gates/left-out';
import { project, statuses } from '../support/project';
import { specOf } from './specs';

describe('a job that leaves out a file that it was told to create', () => {
  it('is asked once, and then the user and the reviewers are told', async () => {
    const job = (...files) => ({ write_allowed: files, body: `Create ${files.join(' and ')}.`, retries: 0 });
    const p = project({
      files: { '.gitignore': 'local.txt\n', 'old.txt': '' },
      jobs: { a: job('a.txt', 'a2.txt'), b: job('b.txt', 'b2.txt'), c: job('c.txt', 'local.txt', 'old.txt') },
      script: {
        a: { sh: 'echo a > a.txt; echo a > stray.txt' },
        b: [{ sh: 'echo b > b.txt' }, { sh: 'echo b > b2.txt' }],
        c: { sh: 'echo c > c.txt; echo c > local.txt' },
      },
      reviewers: {
        judge: Object.fromEntries(['a', 'b', 'c', '@integration'].map((id) => [id, { findings: [] }])),
      },
    });
    await p.dispatch(3);
    await p.exits(0, 'approve', 'demo', 'a');
    const { jobs, notices } = await p.dispatch(0);
    const told = 'Job a was told to create a2.txt, and did not.';
    assert.deepEqual(
      Object.values(jobs).map((it) => [it.status, it.attempts, it.left_out]),
      [
        ['done', 2, ['a2.txt']],
        ['done', 2, []],
        ['done', 1, []],
      ],
    );
    assert.match(p.calls({ job: 'a', backend: 'agent' })[1].prompt, /they are not there[^]*- a2\.txt/);
    assert.deepEqual(
      notices.filter((it) => it.includes('told to create')),
      [told],
    );
    assert.ok(p.calls({ job: 'a', backend: 'judge' })[0].prompt.includes(told));
    assert.doesNotMatch(p.calls({ job: 'b', backend: 'judge' })[0].prompt, /was told to create/);
    assert.ok((await p.exits(0, 'apply', 'demo')).output.includes(told));
  });

  it('is not asked when it made the file under another name, unless another task counts on it', async () => {
    const job = (file) => ({ write_allowed: [file], body: `Create ${file}.` });
    const p = project({
      jobs: {
        a: job('a/cart.types.ts'),
        b: job('b/b-list.ts'),
        c: { write_allowed: ['c.txt'], body: "Import './b/b-list.js'." },
      },
      script: {
        a: { write: { 'a/types.ts': '' } },
        b: { write: { 'b/list.ts': '' } },
        c: { write: { 'c.txt': '' } },
      },
    });
    const { jobs } = await p.dispatch(3, '--unattended');
    assert.deepEqual(
      [jobs.a.attempts, jobs.a.left_out, jobs.a.violations, jobs.b.attempts],
      [1, ['a/cart.types.ts'], ['a/types.ts'], 2],
    );
  });

  it('has a stand-in only in a file of the same kind and a like name', () => {
    const others = [
      'lib/cart_types.ts',
      'src/CartTypes.ts',
      'lib/types.ts',
      'src/cart.types.js',
      'src/cart.types.test.ts',
      'src/user.types.ts',
    ];
    assert.deepEqual(
      others.filter((it) => standsFor(it, 'src/cart.types.ts')),
      ['lib/cart_types.ts', 'src/CartTypes.ts'],
    );
  });
});

describe('a password that is a word of the run', () => {
  it('spoils no id, asked-for path or place of a finding, and is not stored as a password', async () => {
    const finding = {
      description: 'It hard-codes "postgres".',
      file_path: 'db/postgres.txt',
      disposition: 'accept',
    };
    const p = project({
      jobs: { postgres: 'a.txt' },
      script: {
        postgres: [
          { print: 'NEEDS-SCOPE: db/postgres.txt' },
          { write: { 'db/postgres.txt': 'x\n' }, print: 'Ran with PGPASSWORD=postgres' },
        ],
      },
      reviewers: { judge: { postgres: { findings: [finding] } } },
      env: { POSTGRES_PASSWORD: 'postgres' },
    });
    assert.deepEqual((await p.dispatch(3)).jobs.postgres.violations, ['db/postgres.txt']);
    await p.exits(0, 'approve', 'demo', 'postgres');
    const { jobs, findings } = await p.json(0, 'dispatch', 'demo');
    assert.deepEqual(
      [jobs.postgres.summary, findings[0].file_path, findings[0].description],
      ['Ran with PGPASSWORD=[redacted]', 'db/postgres.txt', 'It hard-codes "[redacted]".'],
    );
  });
});

describe('a backend that reports no usage', () => {
  it('is charged by the call and not by the size of the cap, also with a follow-up that keeps every deny', async () => {
    const p = project({
      jobs: { a: { write_allowed: ['src/**'], deny: ['src/pay/**'] } },
      script: { a: { write: { 'src/a.txt': '' } }, 'follow-up-1': { write: { 'src/pay/x.txt': '' } } },
      config: { budget: { run: 1000 } },
    });
    const { budget, notices } = await p.dispatch(0);
    assert.equal(budget.charged.usd, 1);
    assert.match(notices.join(), /assumes \$1\.00 a minute/);
    const more = await p.json(3, 'dispatch', '--continue', 'demo', '--task', 'Tidy up.', '--scope', 'src/**');
    assert.deepEqual([statuses(more), more.budget.charged.usd], [{ a: 'done', 'follow-up-1': 'blocked' }, 2]);
  });

  it('is taken to cost more the longer it runs, or what its tokens would', () => {
    assert.deepEqual(assumedCost(150_000), { tokens: 600_000, usd: 3 });
    assert.equal(assumedCost(150_000, { inputTokens: 90_000, outputTokens: 10_000 }).usd, 0.5);
  });
});

describe('a backend that reports tokens and no cost', () => {
  it('is charged for all of them, past its reservation, so that the cap stops the next job', async () => {
    const line = `cat >/dev/null; : > $SHARDYARD_JOB.txt; echo '{"inputTokens":200000}' > "$SHARDYARD_REPORT"`;
    const p = project({
      jobs: { a: 'a.txt', b: { write_allowed: ['b.txt'], depends_on: ['a'] } },
      config: { backends: { counting: { kind: 'command', command: ['sh', '-c', line] } } },
    });
    const report = await p.json(3, 'dispatch', 'plan.yaml', '--backend', 'counting', '--budget', '0.5');
    assert.deepEqual([statuses(report), report.budget.charged.usd], [{ a: 'done', b: 'pending' }, 1]);
  });
});

describe('a command to confirm', () => {
  it('keeps its spaces in the terminal', async () => {
    const command = 'test  "a   b" != "a b"';
    const p = project({ jobs: { a: { write_allowed: [], check: true, verify: [{ command }] } } });
    assert.ok((await p.exits(0, 'dispatch', 'plan.yaml')).output.includes(command));
  });

  it('is quoted when it holds what cannot be seen', () => {
    const shown = (test) => {
      const spec = specOf([], { test, setup: [], linters: [], backends: [], options: {} });
      const target = { run: { id: 'demo' } };
      return Object.values(
        overviewOf({ target, spec, jobs: [], history: [], warnings: [], uncommitted: [] }).commands[0],
      );
    };
    assert.deepEqual(['echo a\\nrm x\n', 'echo a\nrm x', 'a\tb\u00a0c\u200b', 'rm x\\ '].map(shown), [
      ['tests', 'echo a\\nrm x'],
      ['tests, as a JSON string', '"echo a\\nrm x"'],
      ['tests, as a JSON string', '"a\\tb\\u00a0c\\u200b"'],
      ['tests, as a JSON string', '"rm x\\\\ "'],
    ]);
  });
});
