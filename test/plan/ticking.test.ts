import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';
import { tickPlan } from '../../src/plan/ticking';
import { differsOnlyInTicks } from '../../src/plan/markdown/ticks';
import { describeWithCorpus } from '../support/corpus';
import { readCorpusFile, readKey } from './corpus-scores';
import { fence, task } from './support';

const context = { trackedFiles: [] };

function progressOf({ manifest }, isFinished) {
  const jobs = manifest.jobs.filter((job) => !job.done);
  return { finished: jobs.filter(isFinished), open: jobs.filter((job, n) => !isFinished(job, n)) };
}

/** In `marked`, "[!]" is a box that must get ticked, and «…» is text that must be added. */
function assertTicks(marked, file, ids, dispatched = (text) => checkPlan(text, file, context)) {
  for (const save of [
    (it) => it,
    (it) => `\uFEFF${it.replaceAll('\n', '\r\n')}`,
    (it) => it.replaceAll('\n', '\r'),
    (it) => it.replace(/\n(?!\n)/, '\r'),
  ]) {
    const before = save(marked.replaceAll('[!]', '[ ]').replace(/«[^»]*»/g, ''));
    const progress = progressOf(dispatched(before.replace(/\r\n?/g, '\n')), (job) => ids.includes(job.id));
    assert.equal(progress.finished.length, ids.length);
    const after = tickPlan(before, file, context, progress);
    assert.equal(after, save(marked.replaceAll('[!]', '[x]').replace(/[«»]/g, '')));
    assert.equal(tickPlan(after, file, context, progress), after);
  }
}

describe('ticking a plan', () => {
  const sections = [
    task('1: One', ['a.js'], '- [!] Write it', fence('md', '- [ ] An example'), '- [!] Commit'),
    task('2: Two', ['b.js'], '- [ ] Write it'),
    task('3: Three', ['c.js'], 'It has no box.').replace('Task', '«[x] »Task'),
  ].join('\n');

  it("ticks the steps of a task's section, or its heading if it has none", () => {
    assertTicks(sections, 'plan.md', ['task-1', 'task-3']);
  });

  it('finds tasks that have moved, and leaves one that was reworded', () => {
    const edited = `# A title since\n\n${sections.replace('Write it', 'Write it twice').replaceAll('[!]', '[ ]')}`;
    const earlier = sections.replaceAll('[!]', '[ ]').replace(/«.*»/, '');
    assertTicks(edited, 'plan.md', ['task-1', 'task-3'], () => checkPlan(earlier, 'plan.md', context));
  });

  it('ticks a task list, but no manual task, and no parent of an open task', () => {
    const list = [
      '## Phase 1: Build\n',
      '- [!] T001 [P] Create a in src/a.js\n  - [!] Add tests',
      '- [ ] T002 [P] Create b in src/b.js\n  - [ ] Add tests',
      '- [ ] T003 Manually test on a phone\n',
    ];
    assertTicks(list.join('\n'), 'specs/001-x/tasks.md', ['t001']);
    const kiro = '- [ ] 1. Build\n- [!] 1.1 Create `src/a.js`\n- [ ] 1.2 Manually test on a phone\n';
    const file = '.kiro/specs/x/tasks.md';
    assertTicks(kiro, file, [checkPlan(kiro.replace('!', ' '), file, context).manifest.jobs[0].id]);
  });

  it('ticks the tasks of work packages in tasks.md, unless an open package shares them', () => {
    const packages = `packages:
      - { id: a, tasks: [1.1, 1.2], scope: { write_allow: [a] } }
      - { id: b, tasks: [1.2, 1.3], scope: { write_allow: [b] } }`;
    const dispatched = (tasks) =>
      checkPlan(packages, 'work-packages.yaml', { ...context, readFile: () => tasks });
    assertTicks(
      '## 1. All\n\n- [!] 1.1 One\n- [ ] 1.2 Both\n- [ ] 1.3 Other\n',
      'tasks.md',
      ['a'],
      dispatched,
    );
  });

  it('marks the jobs of a manifest done, and keeps its comments', () => {
    const manifest = `jobs:
  - id: a # first«\n    done: true»
    write_allowed: [a]
  - { id: b«, done: true», write_allowed: [b] }
  - { id: c, write_allowed: [c] }\n`;
    assertTicks(manifest, 'plan.yaml', ['a', 'b']);
  });
});

describeWithCorpus('ticking real plans', () => {
  it('closes the tasks of every other job, and leaves the rest open', () => {
    const wrong = [];
    for (const file of Object.keys(readKey('plans.json').plans)) {
      const text = readCorpusFile(file).replace(/\[x\]/gi, '[ ]');
      const plan = checkPlan(text, file, context);
      const progress = progressOf(plan, (_, n) => n % 2 === 0);
      const after = tickPlan(text, file, context, progress);
      const isTicked = (line) => /^\W*(\d+\. )?\[x\]/.test(after.split('\n')[line - 1]);
      const again = checkPlan(after, file, context).manifest.jobs;
      const isDone = (job) => job.task_lines?.some(isTicked) ?? again.find((it) => it.id === job.id).done;
      const boxless = (it) => it.replace(/^(#+ |(?=.{4}\*\*))\[x\] /gm, '$1').replace(/\[[~-]\]/g, '[ ]');
      if (!differsOnlyInTicks(boxless(text), boxless(after))) wrong.push(file);
      for (const job of progress.finished)
        if (!isDone(job) && !job.check) wrong.push(`${file} ${job.id} open`);
      for (const job of progress.open) if (isDone(job)) wrong.push(`${file} ${job.id} ticked`);
    }
    assert.deepEqual(wrong, []);
  });
});
