import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { launchEditor, packageExtension } from '../support/code-server';
import { project, statuses, until } from '../support/project';
import { scratchFolder } from '../support/scratch';
import { workbench } from './workbench';

const PLAN = 'docs/superpowers/plans/demo.md';
const task = (n, title, file) => `### Task ${n}: ${title}\n\n**Files:**\n- Create: \`${file}\`\n\n`;

describe('the sidebar', function () {
  this.timeout(180_000);
  let editor, ui;
  before(async () => {
    editor = await launchEditor({ vsix: packageExtension() });
    ui = workbench(editor.page);
  });
  afterEach(function () {
    if (this.currentTest.state === 'failed') return ui.screenshot('failure');
  });
  after(() => editor?.close());

  async function open(folder) {
    await editor.open(folder);
    await ui.openSidebar();
  }

  it('drops, retries with a note and rejects, in a run that the CLI started', async () => {
    const strays = (id) => ({ write: { [`${id}.txt`]: 'mine\n', [`stray-${id}.txt`]: 'stray\n' } });
    const repo = project({
      jobs: { a: 'a.txt', b: 'b.txt', c: 'c.txt' },
      script: { a: strays('a'), b: [strays('b'), { write: { 'b.txt': 'again\n' } }], c: strays('c') },
      config: { onViolation: 'continue' },
    });
    await open(repo.dir);
    await repo.dispatch(3);

    await ui.act(ui.row('Runs', /^a:.*blocked/), 'Drop those changes');
    await ui.row('Runs', /^a:.*done/).waitFor();
    await ui.act(ui.row('Runs', /^b:.*blocked/), 'Retry with a note');
    await editor.page.locator('.quick-input-box input').fill('Leave the other file alone.');
    await editor.page.keyboard.press('Enter');
    await ui.row('Runs', /^b:.*done, 2 attempts/).waitFor();
    await ui.act(ui.row('Runs', /^c:.*blocked/), 'Reject');
    await ui.row('Runs', /^demo, 2\/3, failed/).waitFor();

    assert.deepEqual(repo.landed(), ['a.txt', 'b.txt']);
    assert.equal(repo.calls({ job: 'a' }).length, 1);
    assert.match(repo.calls({ job: 'b', attempt: 2 })[0].prompt, /Leave the other file alone\./);
  });

  it('materializes without running, then runs the chosen jobs and cancels', async () => {
    const repo = project({
      files: { [PLAN]: `# Demo\n\n${task(1, 'One', 'one.txt')}${task(2, 'Two', 'two.txt')}` },
      script: { 'task-1': { write: { 'one.txt': 'half\n' }, signal: 'working', wait: 'never' } },
    });
    await open(repo.dir);
    await ui.act(ui.row('Plans', /^demo/), 'Materialize');
    await editor.page.getByRole('tab', { name: /^manifest\.yaml/ }).waitFor();
    await ui.act(ui.row('Runs', /not dispatched/), 'Dispatch run');
    assert.deepEqual(repo.calls(), []);

    await ui.press(ui.dialog, 'Choose Jobs…');
    await editor.page.locator('.quick-input-list').getByText('task-2: Two').click();
    await ui.screenshot('choose-jobs');
    await ui.press(editor.page.locator('.quick-input-widget'), 'OK');
    await ui.dialog.getByText(/: 1 job,/).waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await repo.signalled('working');
    await ui.row('Runs', /^task-2:.*not selected/).waitFor();

    await ui.act(ui.row('Runs', /0\/1, running/), 'Cancel run');
    await ui.row('Runs', /0\/1, cancelled/).waitFor();
    const [{ run_id }] = (await repo.json(0, 'status')).runs;
    const report = await until(async () => {
      const status = await repo.json(0, 'status', run_id);
      return !status.running && status;
    });
    assert.deepEqual(statuses(report), { 'task-1': 'cancelled', 'task-2': 'pending' });
    assert.equal(repo.git('show', `${report.jobs['task-1'].ref}:one.txt`), 'half');
  });

  it('applies a run that review blocks only with a reason, and keeps model text as text', async () => {
    const description = 'It leaks the key. [Fix it](command:workbench.action.quit) <b>now</b> \u001b[31m';
    const finding = { description, file_path: 'a.txt', line_range: { start: 2, end: 2 } };
    const review = { a: { findings: [{ ...finding, criticality: 'high', disposition: 'fix' }] } };
    const repo = project({
      jobs: { a: 'a.txt' },
      script: { a: { write: { 'a.txt': 'one\nkey\n', '[x](command:workbench.action.quit)': '' } } },
      reviewers: { first: review, second: review },
    });
    await repo.dispatch(3);
    await open(repo.dir);
    const halt = ui.toast('wrote outside its scope: [x]');
    await halt.waitFor();
    assert.equal(await halt.locator('.notification-list-item-message a').count(), 0);
    await ui.act(ui.row('Runs', /^a:.*blocked/), 'Drop those changes');
    await ui.press(ui.toast('review blocks'), 'Show Findings');
    const problem = await ui.problem(/^Error: It leaks the key.* at line 2/).innerText();
    assert.ok(problem.includes('[Fix it](command:workbench.action.quit) <b>now</b> \\u001b[31m'), problem);

    await ui.act(ui.row('Runs', /^demo.*review blocks/), 'Apply');
    await ui.dialog.getByText('1 review finding blocks the run.').waitFor();
    await ui.screenshot('blocked-apply');
    assert.equal(existsSync(path.join(repo.dir, 'a.txt')), false);
    await ui.press(ui.dialog, 'Override…');
    await editor.page.locator('.quick-input-box input').fill('It is a test key.');
    await editor.page.keyboard.press('Enter');
    await ui.row('Runs', /^demo.*applied to main/).waitFor();
    assert.equal(repo.read('a.txt'), 'one\nkey\n');
    assert.equal((await repo.json(0, 'status', 'demo')).overrides[0].reason, 'It is a test key.');
  });

  it('names the line of bad input, opens it, and changes nothing', async () => {
    const repo = project({
      files: { [PLAN]: task(1, 'One', 'one.txt'), '.shardyard.yaml': '\n\nretrys: 1\n' },
    });
    await open(repo.dir);
    await ui.act(ui.row('Plans', /^demo/), 'Dispatch plan');
    const error = ui.toast('.shardyard.yaml:3: Unknown key "retrys"');
    await error.waitFor();
    await ui.screenshot('bad-input');
    await ui.press(error, 'Open File');
    await editor.page.locator('.editor-instance .active-line-number', { hasText: '3' }).waitFor();
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  it('says when the folder is no repository', async () => {
    await open(scratchFolder());
    await ui.pane('Plans').getByText('Shardyard works in a git repository.').waitFor();
    await ui.screenshot('no-repository');
  });
});
