import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { isError } from '../../src/base/errors';
import { checkPhase, checkPlan } from '../../src/plan/check';
import { tickTracker } from '../../src/plan/readers/trackers/ticks';
import { corpusFolder, describeWithCorpus } from '../support/corpus';
import { assertOneError, assertRoundTrip, edges } from './support';

const check = (file, text, part?) => checkPlan(text, file, { trackedFiles: [], part });
const json = (value) => JSON.stringify(value, null, 2);
const open = ({ manifest }) => manifest.jobs.filter((job) => !job.done).map((job) => job.id);
const said = ({ problems }) => problems.map((it) => it.message).join('\n');
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

/** Ticking `id` turns `before` into `after`, however the file was saved, and only once. */
function assertTicks(file, before, id, after, part?) {
  const finished = check(file, before, part).manifest.jobs.filter((job) => job.id === id);
  const tick = (text) => tickTracker(check(file, text, part), file, finished, () => text);
  assert.deepEqual(tick(before), [{ file, text: after }]);
  assert.deepEqual(tick(windows(before)), [{ file, text: windows(after) }]);
  assert.deepEqual(tick(after), []);
}

describe('Task Master', () => {
  const task = (id, status, dependencies = [], more = {}) => ({
    id,
    title: `Part ${id}`,
    details: `Create \`src/part${id}.ts\`.`,
    status,
    dependencies,
    ...more,
  });

  it('keeps the declared order, and orders tasks that share a file', () => {
    const tasks = [
      task(1, 'done'),
      task('2', 'pending', [1]),
      task(3, 'in-progress', ['1.2']),
      task(4, 'pending', [], { details: 'Update `src/part2.ts`.' }),
    ];
    const plan = check('tasks.json', json({ tasks }));
    assert.deepEqual(edges(plan), {
      'task-1': [],
      'task-2': ['task-1'],
      'task-3': ['task-1'],
      'task-4': ['task-2'],
    });
    assert.deepEqual([open(plan), plan.problems], [['task-2', 'task-3', 'task-4'], []]);
    assertRoundTrip(plan);
  });

  it('runs nothing that needs a deferred task, and goes on past a cancelled one', () => {
    const tasks = [
      task(1, 'deferred'),
      task(2, 'pending', [1]),
      task(3, 'pending', [2]),
      task(4, 'cancelled'),
      task(5, 'pending', [4]),
    ];
    const plan = check('tasks.json', json({ tasks }));
    assert.deepEqual(open(plan), ['task-5']);
    assert.match(said(plan), /task-3 needs task-1, which is "deferred"/);
  });

  it('names its tags, and ticks a task and its subtasks in the chosen one', () => {
    const file = (status) =>
      json({
        master: { tasks: [task(1, 'pending')] },
        api: { tasks: [task(1, status, [], { subtasks: [task(1, status), task(2, 'cancelled')] })] },
        empty: { tasks: [] },
      });
    assertOneError(
      check('tasks.json', file('pending')),
      1,
      /several tags.*"tasks.json#master".*api \(1 of 1 task open\)\.$/,
    );
    assertOneError(check('tasks.json', file('pending'), 'ui'), 1, /no tag "ui"/);
    assertTicks('tasks.json', file('pending'), 'task-1', file('done'), 'api');
  });

  it('leaves open a task that was reworded after dispatch', () => {
    const before = json({ tasks: [task(1, 'pending')] });
    const now = before.replace('Create', 'Delete');
    assert.deepEqual(
      tickTracker(check('t.json', now), 't.json', check('t.json', before).manifest.jobs, () => now),
      [],
    );
  });

  it('gives the line of broken JSON and of a task with no id', () => {
    assertOneError(check('tasks.json', '{"tasks": [\n{"id": 1}\n{"id": 2}]}'), 3, /not valid JSON/);
    assertOneError(check('tasks.json', '{"tasks": [\n{"title": "A"}]}'), 2, /no "id"/);
  });
});

describe('Ralph', () => {
  const story = (id, priority, passes, more = {}) => ({
    id,
    title: id,
    description: `Create \`src/${id}.ts\`.`,
    acceptanceCriteria: ['Tests pass'],
    priority,
    passes,
    ...more,
  });
  const prd = (...userStories) => json({ userStories });

  it('goes by priority, past a story that passes', () => {
    const file = (passes) => prd(story('c', 10, passes), story('b', 2, true), story('a', 1, false));
    assert.deepEqual(edges(check('prd.json', file(false))), { a: [], b: [], c: ['a'] });
    assertTicks('prd.json', file(false), 'c', file(true));
    assertOneError(check('prd.json', file(false), 'x'), 1, /no tags or epics/);
  });

  it('takes no path from a title that was cut short', () => {
    const more = { title: 'Create `src/search/ind', description: 'Create `src/search/index.ts`' };
    const { jobs } = check('prd.json', prd(story('a', 1, false, more))).manifest;
    assert.deepEqual(jobs[0].write_allowed, ['src/search/index.ts']);
  });

  it('goes by dependsOn where stories have it', () => {
    const plan = check(
      'prd.json',
      prd(story('a', 1, false), story('b', 2, false), story('c', 3, false, { dependsOn: ['a'] })),
    );
    assert.deepEqual(edges(plan), { a: [], b: [], c: ['a'] });
  });
});

describe('beads', () => {
  const issue = (id, issue_type, links = {}, status = 'open') =>
    JSON.stringify({
      id,
      title: `Create \`src/${id}.ts\``,
      status,
      issue_type,
      dependencies: Object.entries(links).map(([depends_on_id, type]) => ({ depends_on_id, type })),
    });
  const backlog = (status = 'open') =>
    [
      issue('e1', 'epic'),
      issue('a', 'task', { e1: 'parent-child' }, 'closed'),
      issue('b', 'task', { e1: 'parent-child', a: 'blocks', z: 'related' }, status),
      issue('e2', 'epic', { e1: 'blocks' }),
      issue('c', 'task', { e2: 'parent-child' }),
      issue('gone', 'task', {}, 'tombstone'),
      issue('z', 'bug'),
      '',
    ].join('\n');
  const FILE = '.beads/issues.jsonl';

  it('offers each open epic, and the issues in none', () => {
    assert.deepEqual(
      check(FILE, backlog()).problems[0].choices.map((it) => it.name),
      ['e1', 'e2', 'no-epic'],
    );
    assert.deepEqual(edges(check(FILE, backlog(), 'e1')), { a: [], b: ['a'] });
    assert.deepEqual(edges(check(FILE, backlog(), 'no-epic')), { z: [] });
    assertTicks(FILE, backlog(), 'b', backlog('closed'), 'e1');
  });

  it('takes in the open issues that block an epic', () => {
    const plan = check(FILE, backlog(), 'e2');
    assert.deepEqual(edges(plan), { b: [], c: ['b'] });
    assert.match(said(plan), /blocked by them: b\./);
  });
});

describe('Cursor', () => {
  const plan = (status, more = '') =>
    `---\nname: Search\noverview: Not YAML: a second: colon\n${more}todos:\n  - id: one\n    content: Create \`a.ts\`\n    status: completed\n` +
    `  - id: two\n    content: Create \`b.ts\`\n    status: "${status}" # soon\n  - id: three\n    content: Create \`c.ts\`\n    status: pending\n---\n\n### 1. Notes\n`;

  it('makes a job of each todo, in order', () => {
    const read = check('a.plan.md', plan('in_progress'));
    assert.deepEqual(edges(read), { one: [], two: [], three: ['two'] });
    assert.match(read.manifest.context, /second: colon[^]*Notes/);
    assertTicks('a.plan.md', plan('in_progress'), 'two', plan('completed'));
  });

  it('runs nothing of a completed plan, even below a title', () => {
    assert.equal(check('a.plan.md', `# Search\n\n${plan('pending')}`).format, 'cursor');
    assert.deepEqual(open(check('a.plan.md', plan('pending', 'status: completed\n'))), []);
  });
});

describe('BMAD', () => {
  const story = (box, status = 'ready-for-dev') =>
    `# Story 1.2: Search\n\nStatus: ${status}\n\n## Acceptance Criteria\n\n1. It finds\n2. It ranks\n\n## Tasks / Subtasks\n\n` +
    `- [x] Task 1: Index (AC: #1)\n- [${box}] Task 2: Rank (AC: #2)\n  - [${box}] Create \`src/rank.ts\`\n- [ ] Task 3: Document it\n\n` +
    '### Review Follow-ups\n\n- [ ] Ask the team\n\n## Code Review\n\n- [ ] All findings resolved\n';

  it('makes a job of each task, and of no other box', () => {
    const plan = check('1-2-search.md', story(' '));
    const { title, acceptance, write_allowed } = plan.manifest.jobs[1];
    assert.deepEqual([open(plan), plan.manifest.checklist], [['task-2', 'task-3'], ['Ask the team']]);
    assert.deepEqual([title, acceptance, write_allowed], ['Rank', ['2. It ranks'], ['src/rank.ts']]);
    assertTicks('1-2-search.md', story(' '), 'task-2', story('x'));
    assert.deepEqual(open(check('1-2-search.md', story(' ', 'Done'))), []);
  });

  it('says what to use in place of the epics', () => {
    const plan = check('epics.md', '## Epic 1: Search\n\n### Story 1.1: Index\n');
    assertOneError(plan, 1, /BMAD's list of epics.*create-story/);
    assert.equal(plan.problems[0].code, undefined);
  });
});

describe('GSD', () => {
  const plan = (n, needs, more = '') => ({
    file: `phase/01-0${n}-PLAN.md`,
    text:
      `---\nphase: 01-search\nplan: 0${n}\ndepends_on: [${needs}]\nfiles_modified: [src/${n}.ts]\nmust_haves:\n  pattern: "a\\.b"\n---\n` +
      `<objective>\nPart ${n}\n</objective>\n<task type="auto">\n<files>src/${n}.ts, test/${n}.ts</files>\n<done>It works</done>\n</task>\n${more}` +
      '<output>\nCreate the summary\n</output>\n',
  });
  const checkpoint =
    '<task type="checkpoint:human-verify">\n<how-to-verify>Open the page</how-to-verify>\n</task>\n';
  const readFile = (file) => (file === 'phase/01-01-SUMMARY.md' ? '' : undefined);
  const phase = (...plans) => checkPhase(plans, 'phase', { trackedFiles: [], readFile });

  it('reads a folder as one graph, and leaves a checkpoint to the user', () => {
    const read = phase(plan(1, ''), plan(2, '"01-01"'), plan(3, '02', checkpoint));
    assert.deepEqual(edges(read), { '01-01': [], '01-02': ['01-01'], '01-03': ['01-02'] });
    assert.deepEqual([open(read), read.manifest.checklist], [['01-02', '01-03'], ['01-03: Open the page']]);
    const { write_allowed, acceptance, body } = read.manifest.jobs[2];
    assert.deepEqual([write_allowed, acceptance], [['src/3.ts', 'test/3.ts'], ['It works']]);
    assert.doesNotMatch(body, /Open the page|summary/);
    assert.deepEqual(
      tickTracker(read, 'phase', read.manifest.jobs, String).map((it) => it.file),
      ['phase/01-02-SUMMARY.md'],
    );
    assertRoundTrip(read);
  });

  it('warns of a needed plan that is neither done nor in the run, and names the file of a fault', () => {
    assert.equal(said(phase(plan(2, '01-01'))), '');
    assert.match(said(phase(plan(3, '01-02'))), /depends on 01-02, which has no summary/);
    assert.equal(phase(plan(2, '03'), plan(3, '02')).problems.find(isError).file, 'phase/01-02-PLAN.md');
  });
});

describeWithCorpus('real plans of other tools', () => {
  /** By the start of a file's name: its jobs and its open jobs, or else how it is refused. */
  const EXPECTED = {
    'fabric-format': [47, 46],
    'vtt-': [6, 6],
    canectors: [7, 7],
    'adk-': [9, 9],
    'vscode-voice-scribe--epics': 'bmad-epics',
    'vscode-voice-scribe--sprint': 'bmad-sprint-status',
    'Google-Drive': [1, 0],
    'engineering_agents--cli': [6, 6],
    'engineering_agents--unified': [8, 8],
    '1code': [1, 1],
    autoMIL: [1, 1],
    xrpl: [15, 14],
    Archon: [97, 89],
    'ralph-tui': [8, 8],
    AAStar: [10, 9],
    Typosentinel: [34, 18],
    testcraft: [20, 20],
    'MooBank--audit': [8, 8],
    maestro: [5, 5],
    'MooBank--arch': 'free-form',
    echidna: 'free-form',
    tempura: 'free-form',
  };

  for (const tool of ['beads', 'bmad', 'cursor', 'gsd', 'ralph', 'taskmaster', 'prose']) {
    it(`reads or names each file of plans-${tool}`, () => {
      const folder = path.join(corpusFolder, `plans-${tool}`);
      for (const file of readdirSync(folder)) {
        const plan = check(file, readFileSync(path.join(folder, file), 'utf8'));
        const error = plan.problems.find(isError);
        const found = error ? (error.code ?? plan.format) : [plan.manifest.jobs.length, open(plan).length];
        assert.deepEqual(
          found,
          Object.entries(EXPECTED).find(([start]) => file.startsWith(start))?.[1],
          file,
        );
        if (!error) assertRoundTrip(plan);
      }
    });
  }
});
