import assert from 'node:assert/strict';
import { isError } from '../../src/base/errors';
import { checkPhase, checkPlan } from '../../src/plan/check';
import { EXACT_MARK } from '../../src/plan/drafting/layout';

/* In each plan, ⚑ stands on the line that the problem must be on. */

const check = (file, text) => checkPlan(text, file, { trackedFiles: ['lib/a.ts'] });
const applied = (text, { edits }) =>
  edits.reduceRight((it, edit) => it.slice(0, edit.start) + edit.text + it.slice(edit.end), text);

function problemAtFlag(file, flagged, message) {
  const text = flagged.replace('⚑', '');
  const problem = check(file, text).problems.find((it) => message.test(it.message));
  assert.equal(problem?.line, flagged.split('⚑')[0].split('\n').length);
  return { text, problem };
}

const section = (number, needs, file = `src/f${number}.ts`) =>
  `### Task ${number}: Part ${number}\n\n**Files:**\n- Create: \`${file}\`\n\n${needs}\n\n`;
/** Task 3 needs task 2, and task 2 says `needs`. */
const sections = (needs, file) =>
  `# Plan\n\n${section(1, '')}${section(2, needs, file)}${section(3, '**Depends on:** Task 2')}${section(4, '')}`;
const exact = (needs, file) => `${EXACT_MARK}\n${sections(needs, file)}`;
const tabled = (cell) =>
  `# Plan\n\n| Task | Depends on |\n| - | - |\n| 1 | none |\n| 2 | ${cell} |\n| 3 | 2 |\n\n${[1, 2, 3].map((it) => section(it, '')).join('')}`;
const diagram = (list) =>
  `# Plan\n\n\`\`\`\nT3 ← [T2]\nT2 ← [${list}]\n\`\`\`\n\n${[1, 2, 3].map((it) => section(it, '')).join('')}`;
const specKit = (needs) =>
  `## Phase 1: A\n\n- [ ] T001 Create src/a.ts\n\n## Phase 2: B\n\n- [ ] T002 Create src/b.ts${needs}\n\n## Phase 3: C\n\n- [ ] T003 Create src/c.ts (depends on T002)\n`;
const outline = (needs) =>
  `## 1. A\n\n- [ ] 1.1 Create src/a.ts\n\n## 2. B\n\n- [ ] 2.1 Create src/b.ts\n  - Keep it small\n  ${needs}\n\n## 3. C\n\n- [ ] 3.1 Create src/c.ts\n  - Dependencies: 2.1\n`;
const manifest = (fields) =>
  `jobs:\n  - { id: a, write_allowed: [a/] }\n  - id: b\n    ${fields}\n  - { id: c, write_allowed: [], depends_on: [b] }\n`;
const manifestNeeds = (needs) => manifest(`write_allowed: []\n    depends_on:${needs}`);
const packages = (needs) =>
  `packages:\n  - package_id: b\n    scope: { write_allow: [b] }\n    ${needs}\n  - { package_id: c, scope: { write_allow: [c] }, depends_on: [b] }\n`;
const json = (list, key, rest) => (needs) =>
  `{"${list}": [\n{"id": 1, "title": "src/a.ts"},\n{\n"id": 2,\n"title": "src/b.ts",\n"${key}": ${needs}\n},\n{"id": 3, "title": "src/c.ts", "${key}": [2]}${rest ?? ''}\n]}`;
const taskMaster = json('tasks', 'dependencies');
const ralph = json('userStories', 'dependsOn');
const link = (id) => `{"depends_on_id":"${id}","type":"blocks"}`;
const issue = (id, links) =>
  `{"id":"${id}","title":"src/${id}.ts","issue_type":"task","dependencies":[${links}]}\n`;
const beads = (links) => issue('a', '') + issue('b', links) + issue('c', link('b'));
const cursor = (needs) =>
  `---\nname: Plan\ntodos:\n  - id: b\n    content: Create src/b.ts\n    dependencies:${needs}\n  - id: c\n    content: Create src/c.ts\n    dependencies: [b]\n---\n`;
const gsd = (needs, file = 'src/a.ts') =>
  `---\nphase: 01-core\ndepends_on:${needs}\nfiles_modified:\n  - src/b.ts\n  - ${file}\n---\n<objective>Build</objective>\n<task type="auto"></task>\n`;

describe('a cycle', () => {
  for (const [file, plan, before, after] of [
    ['plan.md', sections, '**Depends on:** ⚑Task 3', '**Depends on:** none'],
    ['plan.md', sections, 'Depends on: ⚑Task 3 (a, b), Task 1. Be brief.', 'Depends on: Task 1. Be brief.'],
    ['plan.md', sections, '**Depends on:** ⚑Tasks 3 and 1', '**Depends on:** Tasks 1'],
    [
      'plan.md',
      sections,
      '**Needs**: Task 1 for types,\n⚑Task 3 for `a/b.ts`',
      '**Needs**: Task 1 for types',
    ],
    ['plan.md', sections, '**Depends on:** ⚑Tasks 3–4', '**Depends on:** Task 4'],
    [
      'plan.md',
      sections,
      '**Size:** S **Depends on:** ⚑T3 **Risk:** 3',
      '**Size:** S **Depends on:** none **Risk:** 3',
    ],
    ['plan.md', sections, '**Depends on:**\n- Task 1\n- ⚑Task 3\n\nGo.', '**Depends on:**\n- Task 1\n\nGo.'],
    ['plan.md', sections, '**Depends on:**\n\n- ⚑Task 3', '**Depends on:**\n\n- none'],
    ['plan.md', tabled, '⚑1, 3', '1'],
    ['plan.md', diagram, '⚑T3', ''],
    ['plan.md', exact, '**Depends on:** ⚑Task 1, Task 3', '**Depends on:** Task 1'],
    ['specs/a/tasks.md', specKit, ' (depends on ⚑T003)', ''],
    ['specs/a/tasks.md', specKit, ' (depends on ⚑T001, T003)', ' (depends on T001)'],
    ['specs/a/tasks.md', specKit, ', after ⚑T003.', '.'],
    ['openspec/changes/a/tasks.md', outline, '**Dependencies**: ⚑3.1', '**Dependencies**: none'],
    ['.kiro/specs/a/tasks.md', outline, '- _Depends: ⚑1.1, 3.1_', '- _Depends: 1.1_'],
    ['plan.yaml', manifestNeeds, '\n      - a\n      - ⚑c', '\n      - a'],
    ['plan.yaml', manifestNeeds, ' # why\n      - ⚑c', ' [] # why'],
    ['plan.yaml', manifestNeeds, ' ⚑[c]', ' []'],
    ['plan.yaml', manifestNeeds, ' ⚑c', ' []'],
    ['work-packages.yaml', packages, 'dependencies: ⚑[c]', 'dependencies: []'],
    ['tasks.json', taskMaster, '[\n1,\n⚑3\n]', '[\n1\n]'],
    ['tasks.json', taskMaster, '⚑["3.1", 1, "3.2"]', '[1]'],
    ['prd.json', ralph, '⚑3', '[]'],
    ['issues.jsonl', beads, `⚑${link('c')},${link('a')}`, link('a')],
    ['a.plan.md', cursor, '\n      - ⚑c', ' []'],
    ['01-01-PLAN.md', gsd, ' ⚑["01-01"]', ' []'],
  ]) {
    it(`is on its line and has a fix in ${file}: ${JSON.stringify(before)}`, () => {
      for (const saved of [(it) => it, (it) => `\uFEFF${it.replaceAll('\n', '\r\n')}`]) {
        const { text, problem } = problemAtFlag(file, saved(plan(before)), /cycle/);
        assert.equal(applied(text, problem.fix), saved(plan(after)));
        for (const fix of [problem.fix, ...(problem.otherFixes ?? [])])
          assert.deepEqual(check(file, applied(text, fix)).problems.filter(isError), []);
      }
    });
  }

  it('names the dependency that points down the plan, and offers to remove the other too', () => {
    const [{ message, fix, otherFixes }] = check('plan.md', sections('**Depends on:** Task 3')).problems;
    assert.match(
      message,
      /task-2 → task-3 → task-2\. Remove the dependency of "task-2" on "task-3", or another/,
    );
    assert.deepEqual(
      [fix, ...otherFixes].map((it) => it.title),
      ['Remove the dependency of "task-2" on "task-3"', 'Remove the dependency of "task-3" on "task-2"'],
    );
  });

  it('has no fix that would change a list which other jobs share', () => {
    const { problem } = problemAtFlag('plan.yaml', manifestNeeds(' &shared ⚑[c]'), /cycle/);
    assert.deepEqual(
      [problem.fix.title, problem.otherFixes],
      ['Remove the dependency of "c" on "b"', undefined],
    );
  });

  it('is in the right file of a GSD phase', () => {
    const plans = [
      { file: 'p/01-01-PLAN.md', text: gsd('\n  - "02"').replaceAll('\n', '\r\n') },
      { file: 'p/01-02-PLAN.md', text: gsd(' ["01"]') },
    ];
    const [{ file, line, fix, otherFixes }] = checkPhase(plans, 'p', { trackedFiles: [] }).problems;
    assert.deepEqual([file, line, otherFixes], [plans[0].file, 4, undefined]);
    assert.equal(applied(plans[0].text, fix), gsd(' []').replaceAll('\n', '\r\n'));
  });
});

describe('a problem is on the line that must change', () => {
  const unknown = /does not have|unknown job|has no summary/;
  const badPath = /^The path/;
  for (const [what, message, file, text] of [
    ['an unknown need', unknown, 'plan.md', sections('**Depends on:**\n- Task 1\n- ⚑Task 9')],
    ['an unknown need in a table', unknown, 'plan.md', tabled('⚑Task 9')],
    ['an unknown need in an exact plan', unknown, 'plan.md', exact('**Depends on:** ⚑Task 9')],
    ['an unknown need', unknown, 'openspec/changes/a/tasks.md', outline('- Dependencies: ⚑9.1')],
    ['an unknown need', unknown, 'tasks.json', taskMaster('[\n1,\n⚑9\n]')],
    ['an unknown need', unknown, 'prd.json', ralph('⚑[9]')],
    ['an unknown need', unknown, 'a.plan.md', cursor('\n      - ⚑gone')],
    ['an unknown need', unknown, '01-02-PLAN.md', gsd('\n  - ⚑"01"')],
    ['a status', /"deferred", so/, 'tasks.json', taskMaster('[],\n"status": ⚑"deferred"')],
    [
      'a need that is held',
      /needs task-2/,
      'tasks.json',
      taskMaster('[], "status": "later"').replace('[2]', '[\n⚑2]'),
    ],
    ['a repeated id', /repeats/, 'tasks.json', taskMaster('[]').replace('"id": 2', '"id": ⚑1')],
    [
      'a repeated id',
      /repeats/,
      'work-packages.yaml',
      `${packages('')}  - title: Again\n    package_id: ⚑b\n    scope: { write_allow: [] }\n`,
    ],
    ['an overlap', /both write a\/x/, 'plan.yaml', manifest('write_allowed:\n      - b/\n      - ⚑a/x.ts')],
    [
      'an overlap',
      /both write b/,
      'work-packages.yaml',
      `${packages('')}  - package_id: d\n    scope:\n      write_allow:\n        - d\n        - ⚑b\n`,
    ],
    ['a path in an exact plan', badPath, 'plan.md', exact('', 'a.ts`\n- ⚑`../b.ts')],
    ['a path', badPath, '01-01-PLAN.md', gsd(' []', '⚑../b.ts')],
    [
      'a checkpoint',
      /checkpoint/,
      '01-01-PLAN.md',
      `${gsd(' []')}⚑<task type="checkpoint:human-verify">Look</task>\n`,
    ],
    [
      'a folder to run in',
      /runs a command/,
      'plan.yaml',
      manifest('write_allowed: [b]\n    verify:\n      - ls\n      - command: ls\n        cwd: ⚑../x'),
    ],
    [
      'a folder to run in',
      /runs a command/,
      'work-packages.yaml',
      packages(
        'verification:\n      steps:\n        - kind: manual\n        - command: ls\n          cwd: ⚑../x',
      ),
    ],
  ])
    it(`for ${what}, in ${file}`, () => void problemAtFlag(file, text, message));
});
