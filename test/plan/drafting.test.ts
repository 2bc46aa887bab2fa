import assert from 'node:assert/strict';
import fc from 'fast-check';
import { oneLine } from '../../src/base/text';
import { draftText } from '../../src/plan/drafting/draft';
import { splitSteps } from '../../src/plan/drafting/steps';
import { tickPlan } from '../../src/plan/ticking';
import { assertOneError, assertRoundTrip, checkMarkdown, edges } from './support';

const CONTEXT = { trackedFiles: [] };
const GOAL = { kind: 'goal', goal: 'Export the report' };

const task = (id, more = {}) => ({
  id,
  title: `Build ${id}`,
  body: `Write ${id}.`,
  write_allowed: [`src/${id}.js`],
  depends_on: [],
  ...more,
});
const planOf = (...tasks) => ({ title: 'Export', acceptance_criteria: ['`npm test` passes'], tasks });

async function draft(brief, replies, answers) {
  const prompts = [];
  const ask = async ({ prompt }) => ({ answer: JSON.stringify(replies[prompts.push(prompt) - 1]) });
  return { ...(await draftText(brief, answers, CONTEXT, ask)), prompts };
}

const TRICKY = [
  ...['### Task 9: Sneak', '# Title', '## Acceptance criteria', '#### Notes', 'Setext', '===', '---', ''],
  ...['**Files:**', '- Create: `other.js`', '**Depends on:** Task 1', 'Checks: `rm -rf x`', '**Closes:** #7'],
  ...['```', '```sh', '~~~', '<!--', '-->', '<pre>', '> quoted', '>', '    indented', '\ttab', '- [x] done'],
  ...[
    'Run: `npm test`',
    'Expected: PASS',
    'git commit -m x',
    'After Task 2, edit `src/a.js` ✅',
    'none',
    'C #',
  ],
  ...[
    '- [ ] 1.1 box',
    '- [ ] T001 [P] box',
    '[ref]: http://example.test',
    '| a | b |',
    '|---|---|',
    '1. one',
  ],
];

describe('drafting a plan', () => {
  it('reads back exactly as drafted, whatever the texts hold', async () => {
    const piece = fc.constantFrom(...TRICKY);
    const text = fc.array(piece, { maxLength: 6 }).map((lines) => lines.join('\n').trim());
    const line = text.map(oneLine).filter(Boolean);
    const commands = fc.subarray(['npm test', 'echo `date`  "a  b"', '`x`', 'a | b && c # d', 'none']);
    const files = fc.subarray(['app/(x)/[id].tsx', 'a  b.txt', 'dir/', '**/*.{a,b}', 'Makefile', 'x`y:12']);
    const fields = fc.record({ title: line, body: text, verify: commands, files, waits: fc.boolean() });
    const cases = fc.tuple(line, line, text, fc.array(fields, { minLength: 1, maxLength: 3 }));
    await fc.assert(
      fc.asyncProperty(cases, async ([title, criterion, goal, drawn]) => {
        const tasks = drawn.map(({ files, waits, ...rest }, n) => ({
          ...rest,
          id: `task-${n + 1}`,
          write_allowed: files.map((file) => `p${n}/${file}`),
          depends_on: waits && n + 1 < drawn.length ? [`task-${n + 2}`] : [],
        }));
        const reply = { title, acceptance_criteria: [criterion, 'Last'], tasks };
        const made = await draft({ kind: 'goal', goal }, [reply], [{ question: criterion, answer: title }]);
        const { manifest, problems } = checkMarkdown(made.text ?? made.error);
        assert.deepEqual(problems, []);
        const jobs = manifest.jobs.map(
          ({ id, title, body = '', write_allowed, depends_on, verify = [], done }) => {
            assert.equal(done, false);
            return { id, title, body, write_allowed, depends_on, verify: verify.map((it) => it.command) };
          },
        );
        const { feature, acceptance_criteria, closes_issue } = manifest;
        assert.deepEqual({ title: feature, acceptance_criteria, tasks: jobs }, reply);
        assert.equal(closes_issue, undefined);
      }),
      { seed: 17, numRuns: 400 },
    );
  });

  it('repairs once, in the words of the answer, and then gives up', async () => {
    const clash = planOf(task('a'), task('b', { write_allowed: ['src/'] }));
    const repaired = await draft(GOAL, [clash, planOf(task('a', { verify: 'npm test' }), task('b'))]);
    assert.match(repaired.prompts[1], /"a" and "b" may run together/);
    assert.deepEqual(checkMarkdown(repaired.text).manifest.jobs[0].verify, [{ command: 'npm test' }]);
    for (const [bad, cause] of [
      [clash, /may run together/],
      [planOf(task('a', { depends_on: ['gone'] })), /unknown job "gone"/],
      [planOf(task('a', { write_allowed: ['../up.js'] })), /\.\.\/up\.js/],
      [planOf(task('a', { verify: ['a\nb'] })), /one line/],
      [planOf(), /at least one task/],
      [{ questions: [{ question: 'More?', options: ['Yes'] }] }, /asks questions/],
    ]) {
      const { error, prompts } = await draft(GOAL, [bad, bad], []);
      assert.match(error, cause);
      assert.equal(prompts.length, 2);
    }
  });

  it('asks at most five questions', async () => {
    const many = Array.from({ length: 7 }, (_, n) => ({ question: `Q${n}?`, options: ['Yes', 'No'] }));
    assert.deepEqual((await draft(GOAL, [{ questions: many }])).questions, many.slice(0, 5));
  });

  it('takes edits as people make them, and is ticked by its headings', async () => {
    const { text } = await draft(GOAL, [planOf(task('a', { body: '- [ ] a box' }), task('b'))]);
    const added = [
      '### Task 3: Docs',
      '**Files:**\n- Modify: `README.md:10`\n- Reference: `src/a.js`',
      '**Depends on:** Tasks 1-2',
      '###\u00a0task 4: Again',
      'Files: `src/b.js`',
    ].join('\n\n');
    const edited = checkMarkdown(`\uFEFF${text}\n${added}\n`.replaceAll('\n', '\r\n'));
    assert.deepEqual(edited.problems, []);
    assert.deepEqual(Object.values(edges(edited)), [[], [], ['task-1', 'task-2'], ['task-2']]);
    assert.deepEqual(edited.manifest.jobs[2].write_allowed, ['README.md']);
    assertRoundTrip(edited);

    const next = text.split('\n').length;
    assertOneError(checkMarkdown(`${text}### Task 3: Bare\n`), next, /lists no files/);
    assertOneError(checkMarkdown(`${text}\`\`\`\n### Task 3: Hidden\n`), next, /never closed/);
    for (const head of ['### 3. Docs', '**Task 3: Docs**'])
      assertOneError(
        checkMarkdown(`${text}${head}\n**Files:** \`a.md\`\n`),
        next + 1,
        /no task of their own/,
      );
    assertOneError(checkMarkdown(`${text}Checks: run the tests\n`), next, /one command in backticks/);

    const [first, ...open] = checkMarkdown(text).manifest.jobs;
    const ticked = tickPlan(text, 'docs/plans/plan.md', CONTEXT, { finished: [first], open });
    assert.equal(ticked, text.replace('### Task 1', '### [x] Task 1'));
    assert.equal(checkMarkdown(ticked).manifest.jobs[0].done, true);
  });
});

describe('converting a free-form plan', () => {
  const headlines = (text) => splitSteps(text).steps.map((it) => it.headline);

  it('finds the steps of each common shape', () => {
    const context = '# Plan\n\n## Context\n\n1. It is slow\n\n';
    const sections = '## Changes\n\n### 1. Cache\n\n1. inner\n\n### 2. Expire\n\n## Verification\n\n1. Test';
    assert.deepEqual(headlines(context + sections), ['1. Cache', '2. Expire']);
    assert.deepEqual(headlines('Do:\n\n1. One\n   - detail\n2. Two\n\n- [x] Old\n- [ ] New'), [
      'One',
      'Two',
      'New',
    ]);
    assert.deepEqual(headlines('## Phase 1\n\n### Step 1: A\n\ntext\n\n### Step 2: B'), [
      'Step 1: A',
      'Step 2: B',
    ]);
    assert.deepEqual(headlines('## Work\n\n### Parser\n\n- a\n\n### Printer\n\nb'), ['Parser', 'Printer']);
    assert.deepEqual(headlines('- one\n- two'), ['one', 'two']);
    assert.deepEqual(headlines('First this.\n\nThen that.'), ['First this.', 'Then that.']);
  });

  it('carries each step word for word, and refuses a draft that loses one', async () => {
    const steps = [
      'Create `src/a.js` with tests\n   - keep it pure',
      'Create `src/b.js` with tests',
      'Try it by hand',
    ];
    const text = `Users want exports.\n\n${steps.map((it, n) => `${n + 1}. ${it}`).join('\n')}\n`;
    const brief = { kind: 'file', file: 'notes.md', ...splitSteps(text) };
    const lossy = {
      ...planOf(task('a', { body: 'Create src/a.js with tests.' })),
      acceptance_criteria: ['Create src/b.js with tests'],
    };
    assert.match((await draft(brief, [lossy, lossy])).error, /step \[S2\] on line 5.*step \[S3\] on line 6/);

    const whole = {
      ...planOf(...lossy.tasks, task('c', { body: 'See [S2]' })),
      acceptance_criteria: ['Works [S3]'],
    };
    const { jobs, context, acceptance_criteria } = checkMarkdown(
      (await draft(brief, [lossy, whole])).text,
    ).manifest;
    assert.ok(jobs[0].body.endsWith(`1. ${steps[0]}`));
    assert.equal(jobs[1].body, `See\n\nFrom the original plan:\n\n2. ${steps[1]}`);
    assert.deepEqual(acceptance_criteria, ['Works (3. Try it by hand)']);
    assert.match(context, /Users want exports/);
  });
});
