import assert from 'node:assert/strict';
import { stripVTControlCharacters } from 'node:util';
import { CLI, launch, project, pythonPath, statuses, until } from '../support/project';

const ON_A_PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
const CONFIRM = /Go ahead\?/;
const DECIDE = /\[a\]pprove, \[d\]rop/;
const python = pythonPath();

const onTerminal = (p, ...flags) => typed(p, 'dispatch', 'plan.yaml', ...flags);

function typed(p, ...args) {
  const command = [python, '-c', ON_A_PTY, process.execPath, CLI, ...args];
  const run = launch(command, { cwd: p.dir, env: { ...p.env, TERM: 'xterm-256color' } });
  let unread = '';
  run.child.stdout.on('data', (text) => (unread += text));
  /** Waits for a question, types the keys, and gives what was shown since the last answer. */
  const answer = async (question, keys) => {
    await until(
      () => question.test(unread),
      () => `${question} in:\n${unread}`,
    );
    const shown = stripVTControlCharacters(unread);
    unread = '';
    run.child.stdin.write(keys);
    return shown;
  };
  return Object.assign(run, { answer });
}

const stray = (id) => ({ write: { [`${id}.js`]: '', [`${id}.txt`]: `stray of ${id}\n` } });
const straying = (options) => project({ jobs: { a: 'a.js' }, script: { a: stray('a') }, ...options });

describe('dispatch on a terminal', () => {
  it('changes nothing unless the user says yes', async () => {
    const p = straying();
    for (const keys of ['\r', '\u0004', '\u0003']) {
      const run = onTerminal(p);
      assert.match(await run.answer(CONFIRM, keys), /Build a[^]*1 agent call/);
      assert.notEqual((await run).code, 0);
    }
    assert.deepEqual([p.git('status', '--porcelain'), p.journal(), p.calls()], ['', [], []]);
  });

  it("runs a new reviewer's command only after a yes, shows its repair, and offers one agent", async () => {
    const add_edges = [{ job: 'b', depends_on: 'a', reason: 'b imports a' }];
    const p = project({
      jobs: { a: 'a.js', b: 'b.js' },
      reviewers: { judge: { partition: { print: JSON.stringify({ verdict: 'FAIL', add_edges }) } } },
      config: { review: { partition: true } },
    });
    const run = onTerminal(p);
    await run.prints(CONFIRM);
    assert.deepEqual(p.calls(), []);
    await run.answer(CONFIRM, 'y\r');
    assert.match(await run.answer(CONFIRM, 'o\r'), /b now waits for a[^]*\[o\]ne agent/);
    assert.match(await run.answer(CONFIRM, 'n\r'), /1 job[^]*all-tasks/);
    await run;
    assert.equal((await p.dispatch()).partition.verdict, 'pass');
    assert.equal(p.calls({ role: 'partition' }).length, 1);
  });

  it("offers to convert a plan in prose, and asks the agent's questions", async () => {
    const questions = ['How many columns?', 'Header?', 'Name?'].map((question) => ({
      question,
      options: ['2', '1'],
    }));
    const tasks = [{ id: 'a', title: 'Export', body: '[S1] [S2]', write_allowed: ['a.js'], depends_on: [] }];
    const planner = [{ questions }, { title: 'Export', tasks }].map((it) => ({ print: JSON.stringify(it) }));
    const p = project({
      files: { 'notes.md': '1. Write the exporter\n2. Quote commas\n' },
      script: { planner },
    });
    const run = typed(p, 'dispatch', 'notes.md');
    await run.answer(/Have an agent convert it/, 'y\r');
    assert.match(await run.answer(/A letter/, 'B\r'), /How many columns\?\s+a\) 2 \(suggested\)\s+b\) 1/);
    await run.answer(/Header[^]*A letter/, '\r');
    await run.answer(/Name[^]*A letter/, 'report.csv\r');
    await run.answer(CONFIRM, 'y\r');
    assert.equal((await run).code, 0);
    const [{ prompt }] = p.calls({ role: 'implement' });
    assert.match(prompt, /columns\? \*\*1\*\*\n- Header\? \*\*2\*\*\n- Name\? \*\*report\.csv/);
    assert.match(prompt, /Quote commas/);
    assert.equal(p.git('status', '--porcelain', 'notes.md'), '');
  });

  it('offers to commit the uncommitted files in scope, and only those', async () => {
    const p = project({ jobs: { a: 'src/' }, script: { a: { sh: 'cp src/mine.txt src/copy.txt' } } });
    p.write({ 'src/mine.txt': 'mine', 'other.txt': '' });
    p.git('add', 'other.txt');
    const run = onTerminal(p);
    assert.match(await run.answer(CONFIRM, 'c\r'), /src\/mine\.txt[^]*\[c\]ommit those files first/);
    assert.equal((await run).code, 0);
    assert.deepEqual([p.landed('src/copy.txt'), p.git('status', '--porcelain')], ['mine', 'A  other.txt']);
  });

  it("offers to run unattended, and asks about an agent's escalation", async () => {
    const p = straying({
      script: {
        a: [
          { write: { 'AGENTS.md': 'Be brief.\n' } },
          { print: 'ESCALATE: VERIFICATION_INFEASIBLE: no database' },
        ],
      },
    });
    const run = onTerminal(p);
    await run.answer(/\[u\]nattended/, 'u\r');
    assert.match(await run.answer(/\[s\]kip, re\[j\]ect/, 's\r'), /failed the scope gate[^]*no database/);
    assert.equal((await run).code, 0);
  });

  it("shows an agent's question whole, and takes an option's number", async () => {
    const asks = 'ESCALATE: QUESTION: Which store?\nBoth are set up.\nOPTION: Redis\nOPTION: Postgres';
    const p = straying({ script: { a: [{ print: asks }, { write: { 'a.js': ';' } }] } });
    const run = onTerminal(p, '--yes');
    assert.match(
      await run.answer(/Enter to answer later/, '2\r'),
      /Both are set up\.\s+1\. Redis\s+2\. Postgres/,
    );
    assert.equal((await run).code, 0);
    assert.match(p.calls()[1].prompt, /Which store\?[^]*The user says: Postgres/);
  });

  it('offers to run to the end, and then asks about the rest in one sitting', async () => {
    const ids = ['a', 'b', 'c'];
    const p = project({
      jobs: Object.fromEntries(ids.map((id) => [id, `${id}.js`])),
      script: Object.fromEntries(ids.map((id) => [id, stray(id)])),
    });
    const run = onTerminal(p, '--max-parallel', '1');
    await run.answer(CONFIRM, 'y\r');
    await run.answer(/approve and run to the \[e\]nd/, 'e\r');
    assert.match(await run.answer(DECIDE, 'd\r'), /c landed[^]*\+stray of b/);
    assert.doesNotMatch(await run.answer(DECIDE, 'a\r'), /drop-1.*landed/);
    assert.equal((await run).code, 0);
    assert.deepEqual(p.landed(), ['a.js', 'a.txt', 'b.js', 'c.js', 'c.txt']);
  });

  it("confirms once, then shows each stray's diff and takes each decision", async () => {
    const ids = ['a', 'b', 'c', 'd'];
    const p = project({
      jobs: Object.fromEntries(ids.map((id) => [id, `${id}.js`])),
      script: { a: stray('a'), b: stray('b'), c: [stray('c'), { write: { 'c.js': ';' } }], d: stray('d') },
    });
    const run = onTerminal(p, '--max-parallel', '1');
    await run.answer(CONFIRM, 'Y\r');
    const shown = await run.answer(DECIDE, 'what?\r');
    assert.match(shown, /added +a\.txt[^]*\+stray of a/);
    assert.doesNotMatch(shown, /diff --git a\/a\.js/);
    for (const keys of ['a\r', 'drop\r', 'r\r']) await run.answer(DECIDE, keys);
    await run.answer(/Note for the agent/, 'No notes, please.\r');
    await run.answer(DECIDE, 'j\r');
    assert.equal((await run).code, 1);
    assert.deepEqual(p.landed(), ['a.js', 'a.txt', 'b.js', 'c.js']);
    assert.match(p.calls({ job: 'c' })[1].prompt, /The user says: No notes, please\./);
  });

  it('skips the confirmation with --yes, and leaves a decision for later', async () => {
    const p = straying();
    const run = onTerminal(p, '--yes');
    assert.doesNotMatch(await run.answer(DECIDE, 'l\r'), CONFIRM);
    assert.equal((await run).code, 3);
  });

  it('withdraws a question that was answered elsewhere', async () => {
    const p = straying();
    const run = onTerminal(p, '--yes');
    await run.answer(DECIDE, '');
    await p.exits(0, 'drop', 'demo', 'a');
    assert.deepEqual([(await run).code, p.landed()], [0, ['a.js']]);
  });

  it('stops the agents on Ctrl-C, even in the middle of a question', async () => {
    const p = straying({
      jobs: { a: 'a.js', b: 'b.js' },
      script: { a: stray('a'), b: { write: { 'b.js': '' }, signal: 'b', wait: 'never' } },
    });
    const run = onTerminal(p, '--yes');
    await p.signalled('b');
    await run.answer(DECIDE, '\u0003');
    assert.equal((await run).code, 130);
    const report = await p.json(0, 'status', 'demo');
    assert.deepEqual(statuses(report), { a: 'blocked', b: 'pending' });
    assert.equal(p.git('diff', '--name-only', 'main', report.jobs.b.ref), 'b.js');
  });
});

describe('apply on a terminal', () => {
  it('offers a sync for a conflict, and leaves the resolution to be looked at', async () => {
    const writes = (text) => ({ write: { 'a.txt': text } });
    const p = project({ jobs: { a: 'a.txt' }, script: { a: writes('run\n'), 'sync-1': writes('both\n') } });
    await p.dispatch();
    const head = p.commit({ 'a.txt': 'user\n' });
    const run = typed(p, 'apply');
    await run.answer(/Update the run from main/, 'y\r');
    const { code, output } = await run;
    assert.match(output, /To merge it: shardyard apply demo/);
    assert.deepEqual([code, p.landed('a.txt'), p.git('rev-parse', 'HEAD')], [1, 'both', head]);
  });
});
