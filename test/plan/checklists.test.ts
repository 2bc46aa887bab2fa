import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isError } from '../../src/base/errors';
import { globMatcher } from '../../src/base/glob';
import { checkPlan } from '../../src/plan/check';
import { describeWithCorpus } from '../support/corpus';
import { graphOf, REWRITES, scoreChecklists, uncovered } from './checklist-scores';
import { assertOneError, edges, task } from './support';

const list = (...lines) =>
  `${lines.map((line) => (/^(T?\d)/.test(line) ? `- [ ] ${line}` : line)).join('\n')}\n`;
const check = (text, trackedFiles = []) => checkPlan(text, 'specs/notes/tasks.md', { trackedFiles });
const each = ({ manifest }, field) => Object.fromEntries(manifest.jobs.map((job) => [job.id, job[field]]));

const SPEC_KIT = list(
  '# Tasks: Notes',
  '## Phase 1: Setup',
  '- [x] T001 Create src/app.ts',
  '## Phase 2: Foundational',
  'T002 [P] Create the store in src/store.ts',
  'T003 [P] Create the log in `src/log.ts` per plan.md',
  '## Phase 3: User Story 1 - Save',
  '### Tests for User Story 1',
  'T004 [P] [US1] Contract test in tests/save.test.ts',
  '### Implementation for User Story 1',
  'T005 [US1] Implement saving in src/save.ts',
  'T006 [US1] Reject empty notes in src/save.ts',
  'T007 [US1] Add logging',
  'T008 [US1] Run `npm test` in `web/` and confirm green',
  '## Phase 4: User Story 2 - Find',
  'T009 [US2] Implement search in src/find.ts',
  '## Phase 5: Polish',
  'T010 Describe both in README.md',
  'T011 Manually test on a phone',
);
const OPENSPEC = list(
  '## 1. Model',
  '1.1 Add the type to `src/a.ts`',
  '  **Dependencies**: None',
  '1.2 Add the parser, like `src/old.ts`',
  '  **Files**: `src/b.ts`',
  '  **Dependencies**: None',
  '## 2. Use',
  '2.1 Print it in `src/c.ts`',
  '  **Dependencies**: 1.1',
  '2.2 Export it in `src/d.ts`',
);
const KIRO = list(
  '# Implementation Plan',
  '1. Build accounts',
  '1.1 Create the model',
  '  - _Requirements: 1.2_',
  '- [ ]* 1.2 Write property tests for the model',
  '2. Build pages',
  '  - [-] 2.1 (P) Create `src/home.tsx`',
  '  - [ ] 2.2 (P) Create `src/about.tsx`',
  '3. Checkpoint - Ensure all tests pass',
);

describe('a Spec Kit list', () => {
  const checked = check(SPEC_KIT, ['specs/notes/plan.md', 'specs/notes/spec.md']);

  it('joins tests, steps on one file and steps with no file to their job', () => {
    assert.deepEqual([checked.format, checked.problems.filter(isError)], ['spec-kit', []]);
    assert.deepEqual(each(checked, 'task_lines').t005, [9, 11, 12, 13]);
    assert.deepEqual(each(checked, 'write_allowed').t005, ['tests/save.test.ts', 'src/save.ts']);
    assert.deepEqual(each(checked, 'write_allowed').t003, ['src/log.ts']);
  });

  it('runs parallel tasks and stories together, between the phases that they share', () => {
    const shared = ['t002', 't003'];
    assert.deepEqual(edges(checked), {
      t001: [],
      t002: [],
      t003: [],
      t005: shared,
      t008: ['t005'],
      t009: shared,
      t010: ['t008', 't009'],
    });
    assert.match(each(checked, 'reasons').t009.t002, /earlier phase \(Phase 2: Foundational\)/);
  });

  it('lists ticked tasks, manual steps and the documents beside it', () => {
    assert.equal(each(checked, 'done').t001, true);
    assert.deepEqual(checked.manifest.checklist, ['T011 Manually test on a phone']);
    assert.deepEqual(checked.manifest.references, ['specs/notes/spec.md', 'specs/notes/plan.md']);
  });

  it("gives a story's check the files of that story", () => {
    const job = checked.manifest.jobs.find((it) => it.check);
    assert.deepEqual(
      [job.verify, job.write_allowed],
      [[{ command: 'npm test', cwd: 'web' }], ['tests/save.test.ts', 'src/save.ts']],
    );
  });

  for (const [text, waits] of [
    ['- **User Story 2 (P2)**: Depends on US1', true],
    ['- T005 blocks T009', true],
    ['- **User Story 2 (P2)**: Can start after Phase 2 - May integrate with US1', false],
  ]) {
    it(`reads "${text}"`, () => {
      const { t009 } = edges(check(`${SPEC_KIT}## Dependencies\n${text}\n`));
      assert.equal(t009.includes('t005') || t009.includes('t008'), waits);
    });
  }

  it('says that nothing is left of a finished list', () => {
    const { problems } = check(SPEC_KIT.replaceAll('[ ]', '[X]'));
    assert.deepEqual(
      problems.map(({ severity, message }) => [severity, /nothing is left/.test(message)]),
      [['warning', true]],
    );
  });

  it('refuses a cycle, and a code block that hides tasks', () => {
    assertOneError(
      check(list('T001 Edit a/a.ts (depends on T002)', 'T002 Edit b/b.ts (depends on T001)')),
      1,
      /cycle/,
    );
    assertOneError(check(list('T001 Edit a/a.ts', '```', 'T002 Edit b/b.ts')), 2, /never closed/);
  });

  for (const [text, scope, tracked] of [
    ['Serve `/api/notes` with Node.js for input/output in src/api.ts.', ['src/api.ts']],
    ['Create app/(auth)/[id]/page.tsx following `app/page.tsx`', ['app/(auth)/[id]/page.tsx']],
    ['Check `res.ok` in client.py', ['lib/client.py'], ['lib/client.py']],
    ['Check `res.ok` in client.py', ['**/client.py']],
    ['Edit /Users/me/notes/src/a.ts', ['src/a.ts']],
    ['Write `pkg/a_test.go`, then `a.go`', ['pkg/a_test.go', 'pkg/a.go']],
    ['Create tests/ with folders: unit/, e2e/', ['tests/', 'tests/unit/', 'tests/e2e/']],
    ['Create tests/e2e directory', ['tests/e2e/']],
    ['Add a manual override to src/deploy.ts', ['src/deploy.ts']],
  ]) {
    it(`scopes "${text}"`, () =>
      assert.deepEqual(each(check(list(`T001 ${text}`), tracked), 'write_allowed').t001, scope));
  }
});

describe('an OpenSpec list', () => {
  it('follows stated dependencies, and the order of the list where there are none', () => {
    const checked = check(OPENSPEC);
    assert.equal(checked.format, 'openspec');
    assert.deepEqual(Object.values(edges(checked)), [[], [], ['task-1.1'], ['task-1.2', 'task-2.1']]);
    assert.deepEqual(each(checked, 'write_allowed')['task-1.2'], ['src/b.ts']);
  });

  it('needs no numbers', () => {
    assert.deepEqual(Object.values(each(check('- [ ] Edit `a/a.ts`\n- [x] Edit `b/b.ts`\n'), 'done')), [
      false,
      true,
    ]);
  });

  it('leaves a plan with task sections to its own reader', () => {
    assert.equal(check(task('1: A', ['a.ts'], '- [ ] 1.1 Write it')).format, 'superpowers');
  });
});

describe('a Kiro list', () => {
  it('may write test files when a bullet asks for tests and names none', () => {
    const { manifest } = check(list('1. Create `src/a.ts`', '  - Write unit tests for it'));
    const mayWrite = globMatcher(manifest.jobs[0].write_allowed);
    assert.deepEqual(
      ['src/a.ts', 'src/a.test.ts', 'src/b.ts'].map((path) => mayWrite(path)),
      [true, true, false],
    );
  });

  it('runs a phase with no files alone, and says that it may write anywhere', () => {
    const checked = check(KIRO);
    assert.equal(checked.format, 'kiro');
    assert.deepEqual(each(checked, 'write_allowed'), {
      'task-1': ['**'],
      'task-2.1': ['src/home.tsx'],
      'task-2.2': ['src/about.tsx'],
      'task-3': ['**'],
    });
    assert.deepEqual(Object.values(edges(checked)), [[], ['task-1'], ['task-1'], ['task-2.1', 'task-2.2']]);
    assert.deepEqual(Object.values(each(checked, 'task_lines')), [[2, 3, 5], [6, 7], [8], [9]]);
    assert.match(checked.problems[0].message, /task-1 .* runs alone, and may write anywhere/);
  });
});

describe('every Markdown format', () => {
  const superpowers = task('1: A', ['a.ts']) + task('2: Verify', [], 'Run: `npm test`');
  for (const [change, rewrite] of Object.entries(REWRITES)) {
    it(`reads the same after a change of ${change}`, () => {
      for (const text of [SPEC_KIT, OPENSPEC, KIRO, superpowers])
        assert.deepEqual(graphOf(check(rewrite(text))), graphOf(check(text)));
    });
  }

  it('reads no-break spaces as spaces', () => {
    assert.deepEqual(graphOf(check(SPEC_KIT.replaceAll(' ', '\u00a0'))), graphOf(check(SPEC_KIT)));
  });

  it('gives any list a valid manifest that covers each open task once', () => {
    const entry = fc.record({
      heading: fc.constantFrom(
        '',
        '',
        '',
        '## Phase 1: Core\n',
        '## Phase 2: User Story 1\n',
        '## Phase 3: User Story 2\n',
        '### Tests\n',
      ),
      box: fc.constantFrom(' ', ' ', ' ', 'x'),
      tag: fc.constantFrom('', '[P] '),
      text: fc.constantFrom(
        'Edit src/a.ts',
        'Edit src/b.ts',
        'Edit src/',
        'Edit package.json',
        'Write a failing test in test/a.test.ts',
        'Write tests',
        'Add logging',
        'Run `npm test`',
        'Verify it',
        'Deploy to production',
      ),
      back: fc.nat(4),
    });
    const property = fc.property(
      fc.array(entry, { minLength: 1, maxLength: 25, size: 'max' }),
      fc.boolean(),
      (entries, isSpecKit) => {
        const name = (n) => (isSpecKit ? `T${100 + n}` : `1.${100 + n}`);
        const lines = entries.map(
          ({ heading, box, tag, text, back }, n) =>
            `${heading}- [${box}] ${name(n)} ${tag}${text}${back > 1 && back <= n ? ` (depends on ${name(n - back)})` : ''}\n`,
        );
        const { manifest, problems } = check(lines.join(''));
        assert.deepEqual([problems.filter(isError), uncovered(lines.join(''), manifest)], [[], []]);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

describeWithCorpus('real task lists', () => {
  it('are valid, cover each open task once, and read the same however they are saved', function () {
    this.timeout(60_000);
    for (const { total, wrong } of Object.values(scoreChecklists()))
      assert.deepEqual([total > 0, wrong], [true, []]);
  });
});
