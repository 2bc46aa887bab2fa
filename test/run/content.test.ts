import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { project, statuses } from '../support/project';

const PASSWORD = 'tr0ub4dor-and-3';
const KEY = `lin_api_${'Zq7'.repeat(14)}`;
const SPY = { sh: 'git log -p | cat - a.js >>"$SIGNALS/seen"', findings: [] };

/** All that Shardyard wrote down, and all that its agents were given. */
function assertNoLeak(p, ...more) {
  const written = execFileSync(
    'sh',
    [
      '-c',
      'find . "$SIGNALS" -type f \\( -path "./.git/shardyard/*" -o -path "./docs/*" -o -name seen \\) -exec cat {} +',
    ],
    {
      cwd: p.dir,
      env: p.env,
      encoding: 'utf8',
    },
  );
  const all = [written, ...p.calls().map((it) => it.prompt), ...more].join('\n');
  assert.match(written, /\+let key = '\[secret hidden\]'/);
  for (const secret of [PASSWORD, KEY])
    assert.equal(
      all.split('\n').find((it) => it.includes(secret)),
      undefined,
    );
}

describe('what a job writes', () => {
  it('is sent back for a secret, waits for approval, and even then reaches no reviewer or record', async () => {
    const write = { 'a.js': `let key = '${KEY}';\nlet password = '${PASSWORD}';\n` };
    const p = project({
      files: { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' },
      jobs: { a: 'a.js', b: { write_allowed: ['b.js'], depends_on: ['a'] } },
      script: { a: { write, print: `I used ${PASSWORD} and ${KEY}.` } },
      reviewers: { one: { a: SPY, b: SPY, '@integration': SPY } },
      config: { gates: { test: 'cat a.js; false' } },
    });
    p.write({ '.env': `DB_PASSWORD=${PASSWORD}\n` });
    const { inbox } = await p.dispatch(3);
    assert.equal(inbox[0].type, 'CONTENT_HELD');
    assert.match(
      inbox[0].reason,
      /a\.js holds a secret \(DB_PASSWORD of \.env\) on line 2 and holds a secret/,
    );
    assert.match(p.calls({ job: 'a' })[1].prompt, /a\.js:1: This file holds a secret/);
    assert.equal(p.calls().length, 2);

    await p.exits(0, 'approve', 'demo', 'a');
    const report = await p.dispatch(1);
    assert.deepEqual([statuses(report), report.jobs.a.approved], [{ a: 'done', b: 'done' }, ['a.js']]);
    assert.equal(p.landed('a.js'), write['a.js'].trim());
    // A new process tests again, and has seen no gate.
    await p.dispatch(1);
    assertNoLeak(p, (await p.start(['pr', 'demo'])).output);
  });

  it('is masked in a review with no plan, which names the secret and blocks', async () => {
    const p = project({ reviewers: { one: { change: SPY } } });
    p.git('switch', '-qc', 'work');
    p.commit({ 'a.js': `let key = '${KEY}'; // eslint-disable-line\n` }, `Use ${KEY}`);
    const { findings } = await p.json(1, 'review', '--base', 'main');
    assert.deepEqual(
      findings.map((it) => it.description),
      ['a.js holds a secret (linear api token).', 'a.js silences a check with "eslint-disable-line".'],
    );
    assertNoLeak(p);
  });

  it('gets a free migration number when two jobs meet, or else the user decides', async () => {
    const migration = (name, turn) => ({ write: { [`migrations/${name}.sql`]: name }, ...turn });
    const p = project({
      jobs: {
        a: 'migrations/*_a.sql',
        b: 'migrations/*_b.sql',
        c: { write_allowed: ['migrations/*_c.sql'], retries: 0 },
      },
      script: {
        a: { wait: ['b', 'c'], ...migration('01_a') },
        b: [migration('01_b', { signal: 'b', wait: 'go' }), migration('02_b')],
        c: migration('01_c', { signal: 'c', wait: 'go' }),
      },
      config: { maxParallel: 3, onViolation: 'continue' },
    });
    const run = p.dispatch(3);
    await p.happened('job-landed', 'a');
    p.signal('go');
    assert.deepEqual(statuses(await run), { a: 'done', b: 'done', c: 'blocked' });
    assert.match(p.calls({ job: 'b' })[1].prompt, /number 01, as migrations\/01_a\.sql does/);
    await p.exits(0, 'approve', 'demo', 'c');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['migrations/01_a.sql', 'migrations/01_c.sql', 'migrations/02_b.sql']);
  });

  it('cannot answer a fix round with a suppression, and a weakened check is named until Apply', async () => {
    const test = (mark) => ({ 'a.test.js': `it${mark}('adds', () => {});\n` });
    const p = project({
      files: { ...test(''), 'a.js': 'let a;\n' },
      jobs: {
        a: {
          write_allowed: ['a.js', 'a.test.js'],
          verify: [{ command: 'grep -q -e fixed -e ts-nocheck a.js' }],
        },
      },
      script: {
        a: [
          { write: test('.skip') },
          { write: { 'a.js': '// @ts-nocheck\nlet a;\n' } },
          { print: 'I will not.' },
          { sh: 'grep -q ts-nocheck a.js', write: { 'a.js': 'let fixed;\n' } },
        ],
      },
    });
    assert.deepEqual((await p.dispatch(3)).jobs.a.violations, ['a.js']);
    await p.exits(0, 'retry', 'demo', 'a');
    const { output } = await p.exits(0, 'dispatch', 'demo');
    assert.match(
      p.calls()[3].prompt,
      /a\.js:1: This file silences a check with "@ts-nocheck" in place of a fix/,
    );
    const skip = /a\.test\.js skips the test "adds" with "it\.skip"/;
    assert.match(output, skip);
    const { findings } = await p.json(0, 'status', 'demo');
    assert.deepEqual(
      findings.map((it) => [it.type, it.line_range.start]),
      [['weakened_check', 1]],
    );
    assert.match((await p.exits(0, 'status', 'demo')).output, skip);
    assert.match((await p.json(0, 'pr', 'demo')).body, /skips the test/);
    assert.match((await p.exits(0, 'apply', 'demo')).output, skip);
  });
});
