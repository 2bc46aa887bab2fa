import assert from 'node:assert/strict';
import { differsOnlyInTicks } from '../../src/plan/markdown/ticks';
import { assertOneError, assertRoundTrip, checkMarkdown, edges, fence, task } from './support';

const jobOf = (text, tracked) => checkMarkdown(`### Task 1: Do it\n\n${text}\n`, tracked).manifest.jobs[0];
const ids = (text) => checkMarkdown(text).manifest.jobs.map(({ id }) => id);

describe('reading a Superpowers plan', () => {
  it('gives the background to the manifest, without the directions to the executor', () => {
    const checked = checkMarkdown(
      [
        '# Export Implementation Plan',
        '> **For agentic workers:** REQUIRED SUB-SKILL: Use superpowers:executing-plans.',
        '**Goal:** Export notes.',
        '**Spec:** [design](../specs/export.md)',
        '## Global Constraints',
        '- No new dependencies\n- Node 20\n  - also on Windows',
        '## Tasks',
        task('A1: Writer', ['src/writer.ts'], '**Acceptance:** It writes.'),
        '## Success Criteria',
        '- [ ] Notes are exported',
        '## Execution Handoff',
        'Choose subagents or a new session.',
      ].join('\n\n'),
    );
    const { jobs, ...background } = checked.manifest;
    assert.deepEqual(background, {
      version: 1,
      feature: 'Export',
      plan_path: 'docs/plans/plan.md',
      spec_path: 'docs/specs/export.md',
      audits: {},
      context: '**Goal:** Export notes.\n\n**Spec:** [design](../specs/export.md)',
      global_constraints: ['No new dependencies', 'Node 20\n  - also on Windows'],
      acceptance_criteria: ['Notes are exported'],
    });
    assert.deepEqual(
      jobs.map((it) => [it.id, it.title, it.line, it.acceptance]),
      [['task-a1', 'Writer', 17, ['It writes.']]],
    );
    assertRoundTrip(checked);
  });

  it('finds tasks in any heading style, and nowhere else', () => {
    const headings = [
      '## Tasks',
      '## TASK 1 — A',
      '#### **Task 2.1**: B',
      '### Task C: D',
      '## Task Dependencies',
    ];
    const hidden = ['<!--\n\n### Task 7: Cut\n\n-->', '````markdown\n### Task 8: Sample\n````'];
    assert.deepEqual(ids([...headings, ...hidden].join('\n\n')), ['task-1', 'task-2.1', 'task-c']);
    assert.deepEqual(ids('**Task 1: A**\n\nText\n\n**Task 2: B**'), ['task-1', 'task-2']);
    assert.deepEqual(ids('## Task 1: All\n### Task 1.1: A\n### Task 1.2: B'), ['task-1.1', 'task-1.2']);
    assert.deepEqual(ids('## Task 1: A\n## Task 1: B'), ['task-1', 'task-1-2']);
  });

  it('keeps a quoted document whole, though its fences are not nested properly', () => {
    const quoted = fence(
      'markdown',
      '# Guide',
      fence('bash', 'git push'),
      fence('', 'output'),
      '## More',
      fence('sh', 'ls'),
    );
    const { jobs } = checkMarkdown(task('1: Guide', ['a.md'], quoted) + task('2: Next', ['b.md'])).manifest;
    assert.equal(jobs.length, 2);
    assert.ok(jobs[0].body.endsWith(quoted));
  });

  it('refuses a plan with no tasks, or with tasks lost in an open fence', () => {
    assertOneError(checkMarkdown('# Plan\n\n1. Do it'), 1, /"### Task 1: Name"/);
    assertOneError(
      checkMarkdown('### Task 1: A\n```ts\nx\n### Task 2: B\n'),
      2,
      /Task 2 is inside the code block/,
    );
  });

  it('takes a task as done when all its boxes are ticked', () => {
    assert.deepEqual(
      ['- [x] a\n- [X] b', '- [x] a\n- [ ] b', 'a'].map((steps) => jobOf(steps).done),
      [true, false, false],
    );
  });

  it('takes a check mark in a heading for a status, unless the task is about one', () => {
    const isDone = (title) => checkMarkdown(task(title, ['a.ts'])).manifest.jobs[0].done;
    const done = [
      '1: Parse ✅',
      '1: ✅ Parse',
      '1: Parse ✅ DONE in abc',
      '1: Parse ✅ (2 May)',
      '1: Parse (done)',
    ];
    const open = ['1: Show ✅ on success', '1: Draw ✅/❌ marks', '1: Print `✅`', '1: Replace ❌ with ✅'];
    assert.deepEqual([...done, ...open].filter(isDone), done);
  });

  it('keeps the text between two comments', () => {
    assert.match(jobOf('<!-- a -->\nUse cents.\n<!-- b -->').body, /Use cents/);
    assert.equal(jobOf('<!-- a -->\n<!-- b\n\nUse cents.\n\n-->\n\nRound up.').body, 'Round up.');
  });

  it('tells ticks from other edits', () => {
    assert.equal(differsOnlyInTicks('- [ ] a\n  1. [ ] b\n', '- [x] a\r\n  1. [X] b\r\n'), true);
    assert.equal(differsOnlyInTicks('- [ ] a\n- [-] b\n', '- [~] a\n- [x] b\n'), true);
    assert.equal(differsOnlyInTicks('- [ ] a\n', '- [x] b\n'), false);
    assert.equal(differsOnlyInTicks('a[ ] = 1\n', 'a[x] = 1\n'), false);
  });
});

describe("a task's scope", () => {
  for (const [text, writes, reads = []] of [
    [
      '**Files:**\n- Create: `a.ts`\n- Modify: `b.ts:10-20` (`main`)\n- Reference: `c.ts`',
      ['a.ts', 'b.ts'],
      ['c.ts'],
    ],
    ['**File**: `a.ts`', ['a.ts']],
    ['files:\n* create: src/a.ts\n* MODIFY: src\\b.ts', ['src/a.ts', 'src/b.ts']],
    ['**Files:**\nCreate: `a.ts`\nRead: `b.ts`', ['a.ts'], ['b.ts']],
    [
      '**Files:** Create `a.ts`, `Makefile` · Modify `b.ts`. **Depends on:** `c.ts`',
      ['a.ts', 'Makefile', 'b.ts'],
    ],
    ['**Files:**\n- Modify: `a.ts` — call `run`, as in `lib/b.ts`', ['a.ts'], ['lib/b.ts']],
    ['**Files:**\n- `a.ts`\n- `b.ts` (read-only)\n- **No changes:** `c.ts`', ['a.ts'], ['b.ts', 'c.ts']],
    [
      '**Files:**\n- Create:\n  - `a.ts`\n  - `b.ts`\n- Rename: `c.ts` → `d.ts`',
      ['a.ts', 'b.ts', 'c.ts', 'd.ts'],
    ],
    [
      '#### Files\n\n| File | Action |\n|---|---|\n| `a.ts` | Create |\n| `b.ts` | Read |',
      ['a.ts'],
      ['b.ts'],
    ],
    [
      '**Files:**\n- Create: `app/(auth)/[id]/page.tsx`, `{{name}}/a.ts`',
      ['app/(auth)/[id]/page.tsx', '\\{\\{name\\}\\}/a.ts'],
    ],
    [
      '**Files:**\n- Modify: `src/**/*.ts`, `docs/`, `db/<timestamp>_add.sql`',
      ['src/**/*.ts', 'docs/', 'db/*_add.sql'],
    ],
    ['**Files:**\n- Create: `docs/user guide.md`, `src/größe.ts`', ['docs/user guide.md', 'src/größe.ts']],
    ['**Files:**\n- Create (temp only): `/tmp/a.sh`\n- Create: `a.ts`', ['a.ts']],
    ['**Files:** src/a.{ts,test.ts}, `b.{c, h}`', ['src/a.ts', 'src/a.test.ts', 'b.c', 'b.h']],
    [
      'Create `src/origin.ts` with `getOrigin(input)` and `isSameOrigin(a, b)`. Add tests in `test/origin.test.ts`.',
      ['src/origin.ts', 'test/origin.test.ts'],
    ],
    [
      'Rename `sortQuery` to `sorted` in `src/sort.ts` and test/sort.test.ts.',
      ['src/sort.ts', 'test/sort.test.ts'],
    ],
    ['Regenerate `README.md` with `pnpm automd`.', ['README.md']],
    [
      'Split `src/a.ts`, like `src/b.ts`. Do not touch `src/c.ts`.\n\n**References:**\n- `src/d.ts`',
      ['src/a.ts'],
      ['src/d.ts'],
    ],
    ['Create the `data/in/` folder, with a `.gitkeep` file.', ['data/in/']],
    [
      `**Files:**\n- Modify: \`src/a.ts\`\n\n${fence('bash', 'git add src/ b.md .', 'git commit -m x')}`,
      ['src/a.ts', 'b.md'],
    ],
    [`Run: \`cd web && cargo add serde\``, ['web/Cargo.toml', 'web/Cargo.lock']],
  ]) {
    it(JSON.stringify(text), () => {
      const job = jobOf(text);
      assert.deepEqual([job.write_allowed, job.read_allowed], [writes, reads]);
    });
  }

  it('knows a folder, and a shortened path, from the repository', () => {
    const job = jobOf('**Files:** `lib`, `src/a.ts`, `b.ts`', ['lib/x.ts', 'src/a.ts', 'src/b.ts']);
    assert.deepEqual(job.write_allowed, ['lib/', 'src/a.ts', 'src/b.ts']);
  });

  it('adds to its list a new file that its steps name, and no file that exists', () => {
    const text = '**Files:** `src/a.ts`\n\nCreate test file `test/a.ts`. It needs `src/b.ts`.';
    assert.deepEqual(jobOf(text, ['src/a.ts', 'src/b.ts']).write_allowed, ['src/a.ts', 'test/a.ts']);
  });

  it('spells a name as the repository does, unless the task renames it', () => {
    const writes = (files) => jobOf(`**Files:** ${files}`, ['makefile', 'readme.md']).write_allowed;
    assert.deepEqual(writes('`Makefile`'), ['makefile']);
    assert.deepEqual(writes('`readme.md` → `README.md`'), ['readme.md', 'README.md']);
  });

  it('completes a short name from an earlier task', () => {
    const text = task('1: A', ['src/a.ts', 'test/a.test.ts']) + task('2: B', ['a.{ts,test.ts}']);
    const checked = checkMarkdown(text);
    assert.deepEqual(checked.manifest.jobs[1].write_allowed, ['src/a.ts', 'test/a.test.ts']);
    assert.deepEqual(edges(checked)['task-2'], ['task-1']);
  });

  it('starts from the subfolder that the plan states, or that holds its files', () => {
    const creates = '### Task 1: A\n\n**Files:**\n- Create: `src/new.ts`\n\nRun: `npm test`\n\n';
    for (const text of [
      `All paths are relative to \`web/\`.\n\n${creates}`,
      creates + task('2: B', ['src/b.ts']),
    ]) {
      const [job] = checkMarkdown(text, ['web/src/b.ts', 'api/main.go']).manifest.jobs;
      assert.deepEqual(
        [job.write_allowed, job.verify],
        [['web/src/new.ts'], [{ command: 'npm test', cwd: 'web' }]],
      );
    }
  });

  it('holds a folder that a step removes', () => {
    const text = `**Files:** \`old/a.ts\`\n\n${fence('sh', 'git rm -r old/', 'rm -rf lib', 'rm -rf dist')}`;
    assert.deepEqual(jobOf(text, ['old/a.ts', 'old/b.ts', 'lib/c.ts']).write_allowed, [
      'old/a.ts',
      'old/',
      'lib/',
    ]);
  });

  it("leaves a file in the user's home to the user", () => {
    const { manifest, problems } = checkMarkdown(task('1: A', ['b.ts', '~/.zshrc']));
    assert.deepEqual(manifest.jobs[0].write_allowed, ['b.ts']);
    assert.deepEqual(manifest.checklist, ['Task 1: make its change to `~/.zshrc`']);
    assert.deepEqual(
      problems.map(({ severity, line }) => [severity, line]),
      [['warning', 5]],
    );
  });

  it('denies a reference inside a folder that it writes', () => {
    assert.deepEqual(jobOf('**Files:**\n- Modify: `src/`\n- Reference: `src/api.ts`').deny, ['src/api.ts']);
  });

  it('is refused, at its line, for a path outside the repository', () => {
    for (const path of ['../a.ts', '/etc/hosts', '.git/config']) {
      assertOneError(checkMarkdown(task('1: A', ['b.ts', path])), 5, /leave the repository|git's own folder/);
    }
  });

  it('comes from the Partition Map when the task lists no files', () => {
    const map =
      '## Partition Map\n\n| Task | Files |\n|---|---|\n| T1 (serial) | `a.ts`, `b.ts` (new) |\n| 2 | `c.ts` |\n\n';
    const checked = checkMarkdown(`# Plan\n\n${map}${task('1: A', [])}${task('2: B', [])}`);
    assert.deepEqual(
      checked.manifest.jobs.map((job) => job.write_allowed),
      [['a.ts', 'b.ts'], ['c.ts']],
    );
    assert.deepEqual(edges(checked)['task-2'], ['task-1']);
  });

  it('is that of the tasks before it for tidying and verifying, when no file is known', () => {
    const checked = checkMarkdown(
      task('1: A', ['a.ts']) +
        task('2: B', ['b.ts']) +
        task('3: Tidy up', []) +
        task('4: C', ['c.ts']) +
        task('5: Verify', []),
    );
    assert.deepEqual(
      checked.manifest.jobs.map((job) => job.write_allowed),
      [['a.ts'], ['b.ts'], ['a.ts', 'b.ts'], ['c.ts'], ['a.ts', 'b.ts', 'c.ts']],
    );
    assert.deepEqual(Object.values(edges(checked)), [[], [], ['task-1', 'task-2'], ['task-3'], ['task-4']]);
    assert.match(checked.problems[0].message, /task-3 .* files of the tasks before it/);
    assert.equal(checked.manifest.jobs[4].type, 'verification');
  });
});

describe("a task's commit step", () => {
  const work = '- [ ] **Step 1: Write it**\n\n' + fence('ts', 'const a = 1;', '', '', 'a;');
  const step = '- [ ] **Step 2: Commit**\n\n';
  for (const [text, message, left = ''] of [
    [step + fence('bash', 'git add a.ts \\', '  b.ts', 'git commit -m "feat: a \\"b\\""'), 'feat: a "b"'],
    [step + fence('bash', "git commit -am 'a' -m 'b' && git push"), 'a\n\nb'],
    [
      step + fence('bash', `git commit -m "$(cat <<'EOF'`, 'fix: "a"', '', "It's b.", 'EOF', ')"'),
      `fix: "a"\n\nIt's b.`,
    ],
    [step + fence('sh', 'git commit -F - <<EOF', 'fix: a', 'EOF'), 'fix: a'],
    [step + fence('', 'feat(x): add a'), 'feat(x): add a'],
    [step + 'Run: `git add a.ts && git commit -m "Add a"`\nExpected: one commit', 'Add a'],
    ['- [ ] **Step 2:** Commit: `feat: add a`.', 'feat: add a'],
    ['**Commit:** feat: add a', 'feat: add a'],
    ['- [ ] Step 2: Commit (`feat: add a`).', 'feat: add a'],
    ['- [ ] Lint is clean. Commit: `feat: add a`.', 'feat: add a', '- [ ] Lint is clean.'],
    ['**Step 2: Push and open a PR**\n\n' + fence('bash', 'git push', 'gh pr create'), undefined],
    [
      '**Step 2: Test and commit**\n\n' + fence('bash', 'npm test && git commit -m a'),
      'a',
      '**Step 2: Test**\n\n' + fence('bash', 'npm test'),
    ],
    [step + 'Keep the old name.\n\n' + fence('bash', 'git commit -m a'), 'a', 'Keep the old name.'],
  ]) {
    it(`gives the message and leaves the body: ${JSON.stringify(text)}`, () => {
      const { body, commit_message } = jobOf(`${work}\n\n${text}\n\n---`);
      assert.deepEqual([body, commit_message], [`${work}\n\n${left}`.trim(), message]);
    });
  }

  it('is not confused with work that commits or pushes', () => {
    const text = [
      '**Step 1: Commit the transaction on success**',
      '**Step 2: Push events to the queue**',
      '**Step 3: Build a fixture**',
      fence('bash', 'git init fixture', 'git commit --allow-empty -m init'),
    ].join('\n\n');
    const { body, commit_message } = jobOf(text);
    assert.deepEqual([body, commit_message], [text, undefined]);
  });
});
