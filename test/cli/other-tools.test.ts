import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import path from 'node:path';
import { CLI, launch, project, pythonPath, until } from '../support/project';
import { writeFiles } from '../support/scratch';

const TASKS = '.taskmaster/tasks/tasks.json';
const PHASE = '.planning/phases/01-search';
const ON_A_PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

const tag = (name, status) => ({ tasks: [{ id: 1, title: `Create \`${name}.js\``, status }] });
const tasks = (status) => JSON.stringify({ master: tag('m', 'pending'), api: tag('a', status) }, null, '\t');
const gsdPlan = (n) =>
  `---\nphase: 01-search\ndepends_on: []\nfiles_modified: [${n}.js]\n---\n<objective>\nPart ${n}\n</objective>\n`;

describe("other tools' plans", () => {
  const setUp = () =>
    project({
      files: {
        [TASKS]: tasks('pending'),
        [`${PHASE}/01-01-PLAN.md`]: gsdPlan(1),
        [`${PHASE}/01-01-SUMMARY.md`]: 'Done\n',
        [`${PHASE}/01-02-PLAN.md`]: gsdPlan(2),
      },
      script: { 'task-1': { write: { 'a.js': '' } }, '01-02': { write: { '2.js': '' } } },
    });

  it('runs the chosen tag, and writes its status back', async () => {
    const p = setUp();
    assert.match(
      (await p.exits(2, 'dispatch', TASKS, '--yes')).output,
      /several tags.*tasks\.json#master.*api/,
    );
    const { run_id } = await p.json(0, 'dispatch', `${TASKS}#api`, '--yes');
    assert.deepEqual((await p.json(0, 'apply', run_id, '--tick')).ticked, [TASKS]);
    assert.equal(p.read(TASKS), tasks('done'));
  });

  it("runs what is left of a phase's folder, and writes its summary", async () => {
    const p = setUp();
    const { run_id } = await p.json(0, 'dispatch', `${PHASE}/`, '--yes');
    assert.equal(p.calls().length, 1);
    assert.deepEqual((await p.json(0, 'apply', run_id, '--tick')).ticked, [`${PHASE}/01-02-SUMMARY.md`]);
    assert.match((await p.exits(0, 'check', PHASE)).output, /nothing is left to run/);
  });

  it("lists them with the user's recent plan-mode files, and asks for a tag on a terminal", async () => {
    const p = setUp();
    const plans = path.join(p.env.HOME, '.claude/plans');
    writeFiles(plans, { 'new.md': '# New', 'old.md': '# Old' });
    utimesSync(path.join(plans, 'old.md'), 0, 0);
    assert.deepEqual((await p.json(0, 'dispatch')).plans, [PHASE, TASKS, path.join(plans, 'new.md')]);

    const run = launch([pythonPath(), '-c', ON_A_PTY, process.execPath, CLI, 'check', TASKS], {
      cwd: p.dir,
      env: p.env,
    });
    let shown = '';
    run.child.stdout.on('data', (text) => (shown += text));
    await until(() => shown.includes('Which one?'));
    run.child.stdin.write('2\r');
    assert.equal((await run).code, 0);
    assert.match(shown, /Create `a\.js`/);
  });
});
