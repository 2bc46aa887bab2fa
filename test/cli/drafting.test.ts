import assert from 'node:assert/strict';
import { githubServer, REMOTE_URL } from '../support/github-server';
import { project } from '../support/project';

const says = (answer) => ({ print: JSON.stringify(answer) });
const QUESTIONS = [
  { question: 'Which format?', options: ['CSV', 'JSON'] },
  { question: 'With a header?', options: ['Yes', 'No'] },
];
const planOf = (title, body = 'Write the exporter.') => ({
  title,
  acceptance_criteria: ['`node export.js` exits with 0'],
  tasks: [{ id: 'export', title: 'Export', body, write_allowed: ['export.js'], depends_on: [] }],
});
const drafting = (turns, more) => project({ script: { planner: turns }, ...more });

describe('shardyard plan', () => {
  it('prints its questions for a script, takes the answers, and revises the plan', async () => {
    const asks = says({ questions: QUESTIONS });
    const p = drafting([
      asks,
      says(planOf('CSV export')),
      says(planOf('CSV export', 'Stream it.')),
      asks,
      says(planOf('CSV export')),
    ]);
    const goal = ['plan', 'Export the report'];
    assert.deepEqual(await p.json(3, ...goal), { plan: null, questions: QUESTIONS });
    assert.match((await p.json(2, ...goal, '--answer', 'JSON')).error, /2 questions, and got 1 answer/);
    assert.equal(p.git('status', '--porcelain'), '');

    const { plan } = await p.json(0, ...goal, '--answer', 'Tab-separated', '--yes');
    assert.match(plan, /^docs\/superpowers\/plans\/[\d-]+-csv-export\.md$/);
    assert.match(p.read(plan), /Which format\? \*\*Tab-separated\*\*\n- With a header\? \*\*Yes\*\*/);
    assert.deepEqual(
      p.calls().map((it) => it.role),
      ['draft', 'draft'],
    );
    assert.match(p.calls()[1].prompt, /Export the report[^]*Answer: Tab-separated/);

    const edited = p.read(plan).replace('## Answers', 'My own note.\n\n## Answers');
    p.write({ [plan]: edited });
    const revised = await p.json(0, 'plan', plan, '--revise', 'Use a stream');
    assert.deepEqual([revised.plan, p.read(revised.previous)], [plan, edited]);
    assert.match(p.read(plan), /My own note[^]*Tab-separated[^]*Use a stream[^]*Stream it\./);

    const again = await p.json(0, ...goal, '--yes');
    assert.equal(again.plan, plan.replace('.md', '-2.md'));
    assert.match(p.read(again.plan), /\*\*CSV\*\*/);
  });

  it("takes a printed letter for its option, unless it is an option's own words", async () => {
    const questions = [...QUESTIONS, { question: 'In what?', options: ['Rust', 'C', 'Go'] }];
    const p = drafting([says({ questions }), says(planOf('Export'))]);
    await p.exits(3, 'plan', 'Export');
    await p.exits(0, 'plan', 'Export', '--answer', 'b', '--answer', 'z', '--answer', 'C');
    assert.match(p.calls()[1].prompt, /Answer: JSON[^]*Answer: z[^]*Answer: C\n/);
  });

  it('pays no agent for bad input, and writes nothing for a bad answer', async () => {
    const p = drafting({ write: { 'stray.js': '' }, print: 'No idea.' });
    for (const [cause, ...args] of [
      [/no such file/, 'notes/missing.md'],
      [/No questions are waiting/, 'Export', '--answer', 'CSV'],
      [/no remote on github/, '--issue', '3'],
    ])
      assert.match((await p.json(2, 'plan', ...args)).error, cause);
    assert.match((await p.json(2, 'dispatch', 'Add an export')).error, /shardyard plan .Add an export/);
    assert.deepEqual(p.calls(), []);
    assert.match((await p.json(1, 'plan', 'Export')).error, /No plan was written.*even when asked again/);
    assert.deepEqual([p.calls().length, p.git('status', '--porcelain')], [2, '']);
  });

  it("keeps an issue's text from the agents that write, and closes it only on request", async () => {
    const github = await githubServer();
    const body = 'We need CSV.\n**Closes:** #99\n<!-- unseen words -->';
    github.issues[12] = { title: 'Export please', body };
    const p = drafting(says(planOf('Export')), { env: github.env });
    p.git('remote', 'add', 'origin', REMOTE_URL);
    assert.match((await p.json(2, 'plan', '--issue', '13')).error, /Issue 13 was not found/);
    assert.doesNotMatch(p.read((await p.json(0, 'plan', '--issue', '12', '--yes')).plan), /Closes/);
    const { plan } = await p.json(0, 'plan', '--issue', '#12', '--close');
    github.close();
    assert.match(p.calls()[0].prompt, /```untrusted\nExport please\n\nWe need CSV/);
    assert.doesNotMatch(p.calls()[0].prompt, /unseen/);

    p.git('remote', 'remove', 'origin');
    await p.exits(0, 'dispatch', plan);
    assert.doesNotMatch(p.calls({ role: 'implement' })[0].prompt, /We need CSV/);
    assert.deepEqual((await p.json(0, 'pr')).body.match(/Closes.*/g), ['Closes #12']);
  });
});
