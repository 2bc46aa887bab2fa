import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';
import { assertOneError, assertRoundTrip, checkMarkdown, edges, fence, task } from './support';

const scopeOf = (text, tracked) =>
  checkMarkdown(`### Task 1: Do it\n\n${text}\n`, tracked).manifest.jobs[0].write_allowed;
const checkList = (text, trackedFiles = []) => checkPlan(text, 'specs/a/tasks.md', { trackedFiles });
const messages = ({ problems }) => problems.map(({ message }) => message).join('\n');

describe('plans that stray from their template', () => {
  for (const [entries, expected] of [
    [['Pattern: `a/old.ts`', 'Depends on: `a/base.ts`', 'Test: `a/b.test.ts`'], ['a/b.test.ts']],
    [['Copy: `a/old.ts` → `a/new.ts`'], ['a/new.ts']],
    [['`a/b.ts`', '`a/c.ts` — read for context', '`a/d.ts` (existing pattern to follow)'], ['a/b.ts']],
    [['Create: `gradlew`', 'Create: `none`'], ['gradlew']],
    [
      ['Modify all `.cs` files', 'Modify all seven `SKILL.md` files'],
      ['**/*.cs', '**/SKILL.md'],
    ],
    [
      ['Modify: `/Users/me/code/app/src/a.ts:3`', 'Create: `C:\\Users\\me\\app\\src\\new\\b.ts`'],
      ['src/a.ts', 'src/new/b.ts'],
    ],
  ]) {
    it(`reads the files of ${entries.join(', ')}`, () => {
      assert.deepEqual(scopeOf(`**Files:**\n- ${entries.join('\n- ')}`, ['src/a.ts']), expected);
    });
  }

  it('finds bullets of files below a line that only cites one', () => {
    assert.deepEqual(scopeOf('**Context:** `a/old.ts`\n\n- Test: `a/new.test.ts`'), ['a/new.test.ts']);
  });

  it('still refuses a path in a home folder that this repository does not explain', () => {
    for (const path of ['/home/me/app/lib/a.ts', '/home/me/.config/src/a.ts', '/home/me/src/a.ts'])
      assertOneError(checkMarkdown(task('1: A', [path]), ['src/a.ts']), 4, /leave the repository/);
  });

  it('takes in the files that shell commands write, but not scratch files', () => {
    const script = fence(
      'bash',
      "cat > bin/run.sh <<'END'\necho hi\nEND",
      'touch pkg/__init__.py /tmp/a.txt tmp/b.txt src/kept.ts',
      'cp src/kept.ts src/copy.ts && cp .env.example .env',
      'mv src/from.ts src/to.ts',
      'rm src/dead.ts out.log',
    );
    assert.deepEqual(scopeOf(script, ['src/kept.ts', 'src/from.ts', 'src/dead.ts']), [
      'bin/run.sh',
      'pkg/__init__.py',
      'src/copy.ts',
      'src/from.ts',
      'src/to.ts',
      'src/dead.ts',
    ]);
  });

  it('takes numbered headings with a list of files for tasks', () => {
    for (const form of ['N. ', 'Step N: ', '任务 N：']) {
      const heading = (n) => `### ${form.replace('N', n)}Part`;
      const { manifest } = checkMarkdown(
        `## 1. Overview\n${heading(1)}\n**Files:**\n- Create: \`a.ts\`\n${heading(2)}\nMore.\n`,
      );
      assert.deepEqual(
        manifest.jobs.map(({ id, title, line }) => [id, title, line]),
        [
          ['task-1', 'Part', 2],
          ['task-2', 'Part', 5],
        ],
      );
    }
    assertOneError(checkMarkdown('## 1. Overview\n\n## 2. Usage\n'), 1, /no tasks/);
  });

  it('orders the users of a table or a component after it', () => {
    const checked = checkMarkdown(
      task('1: Table', ['db/1.sql'], fence('sql', 'CREATE TABLE orders (id int);')) +
        task('2: Query', ['app/q.py'], fence('python', 'db.execute("SELECT * FROM orders")')) +
        task('3: Part', ['ui/Button.vue']) +
        task('4: Whole', ['ui/Form.vue'], fence('vue', '<Button />')),
    );
    assert.deepEqual(Object.values(edges(checked)), [[], ['task-1'], [], ['task-3']]);
  });

  it('calls no agent for a last task that only commits', () => {
    const first = task('1: A', ['a.ts']);
    const checked = checkMarkdown(
      first + task('2: Commit and push', [], fence('bash', 'git add -A', 'git commit -m x', 'git push')),
    );
    const { jobs, checklist } = checked.manifest;
    assert.deepEqual(
      [jobs[1].done, jobs[1].write_allowed, checklist],
      [true, [], ['Task 2: Commit and push']],
    );
    assertRoundTrip(checked);
    assert.equal(
      checkMarkdown(first + task('2: Commit', [], 'Bump the version first.')).manifest.jobs[1].done,
      false,
    );
  });

  it('lets a task that starts a package fill its folder, and says so', () => {
    const generated = checkMarkdown(task('1: App', ['web/package.json'], 'Run `npm create vite web`'));
    assert.deepEqual(generated.manifest.jobs[0].write_allowed, ['web/package.json', 'web/']);
    assert.match(messages(generated), /may also write web\//);

    const list = '- [ ] T001 Initialize the Rust project with Cargo.toml\n';
    assert.deepEqual(checkList(list).manifest.jobs[0].write_allowed, ['Cargo.toml', '**']);
    assert.match(messages(checkList(list)), /may also write \*\*/);
    assert.equal(messages(checkList('- [ ] T001 Scaffold `apps/ui/` with `Cargo.toml`\n')), '');
    for (const narrow of [checkList(list, ['Cargo.toml']), checkList('- [ ] T001 Add serde to Cargo.toml\n')])
      assert.deepEqual(narrow.manifest.jobs[0].write_allowed, ['Cargo.toml', 'Cargo.lock']);
  });

  it('does not call a list finished while manual steps are open', () => {
    const checked = checkList('- [x] T001 Add src/a.ts\n- [ ] T002 Manually test on a phone\n');
    assert.equal(messages(checked), 'Nothing is left for an agent, only 1 step for you, on the checklist.');
  });
});
