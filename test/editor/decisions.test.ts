import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { project, statuses, until } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const PLAN = 'docs/superpowers/plans/demo.md';
const task = (n, title, file) => `### Task ${n}: ${title}\n\n**Files:**\n- Create: \`${file}\`\n\n`;

describeClicks('the sidebar', () => {
  it('says when there is no repository, no agent and no plan', async () => {
    await show();
    await ui.pane('Plans').getByText('Shardyard works in a git repository.').waitFor();
    await inBothThemes('no-repository');
    await show(scratchRepo().dir);
    await ui.pane('Runs').getByText('No coding agent was found.').waitFor();
    await ui.pane('Plans').getByText('No plans yet.').waitFor();
    await inBothThemes('no-agent');
  });

  it('drops, retries with a note and rejects, after one notification for all three', async () => {
    const strays = (id) => ({ write: { [`${id}.txt`]: 'mine\n', [`stray-${id}.txt`]: 'stray\n' } });
    const repo = project({
      jobs: { a: 'a.txt', b: 'b.txt', c: 'c.txt' },
      script: { a: strays('a'), b: [strays('b'), { write: { 'b.txt': 'again\n' } }], c: strays('c') },
      config: { onViolation: 'continue' },
    });
    await repo.dispatch(3);
    await show(repo.dir);
    await ui.toast('Run demo: a wrote outside its scope: stray-a.txt. 2 more jobs wait for you.').waitFor();
    assert.equal(await ui.toast('wrote outside').count(), 1);

    await ui.act(ui.row('Runs', /^a:.*blocked/), 'Drop those changes', ui.row('Runs', /^a:.*done/));
    await ui.act(ui.row('Runs', /^b:.*blocked/), 'Retry with a note', ui.prompt('Retry b'));
    await ui.answer('Leave the other file alone.');
    await ui.row('Runs', /^b:.*done, 2 attempts/).waitFor();
    await ui.act(ui.row('Runs', /^c:.*blocked/), 'Reject', ui.row('Runs', /^demo, 2\/3, failed/));

    assert.deepEqual(repo.landed(), ['a.txt', 'b.txt']);
    assert.equal(repo.calls({ job: 'a' }).length, 1);
    assert.match(repo.calls({ job: 'b', attempt: 2 })[0].prompt, /Leave the other file alone\./);
  });

  it('keeps a card hidden while its run goes on, until the user tries again', async () => {
    const repo = project({
      jobs: { a: 'a.txt', b: 'b.txt' },
      script: { a: { complain: 'No luck.', exit: 1 }, b: { wait: 'go', write: { 'b.txt': 'b\n' } } },
    });
    const run = repo.dispatch(1);
    await show(repo.dir);
    const failure = ui.card('a failed');
    await ui.press(failure, 'Hide');
    await failure.waitFor({ state: 'detached' });
    repo.signal('go');
    await run;
    await ui.row('Runs', /^demo, 1\/2, failed/).waitFor();
    await ui.decisions.getByText('Nothing needs you.').waitFor();
    assert.equal(await ui.status('Shardyard: 1 failure').count(), 0);

    await repo.exits(1, 'dispatch', 'plan.yaml');
    await failure.waitFor();
  });

  it('settles an escalation and then broken tests from Decisions', async () => {
    const repo = project({
      jobs: { a: 'a.txt' },
      script: {
        a: [{ print: 'ESCALATE: PLAN_REVISION_REQUIRED: no such table' }, { write: { 'a.txt': 'bug\n' } }],
        'fix-1': { write: { 'a.txt': 'sound\n' } },
      },
      config: { gates: { test: '! cat *.txt | grep bug' } },
    });
    await repo.dispatch(3);
    await show(repo.dir);
    const raised = ui.card(/a cannot go on.*no such table/);
    await ui.press(raised, 'Read its message');
    await editor.page.locator('.view-line', { hasText: 'Its agent says' }).waitFor();
    await ui.toast('What should happen to a?').waitFor();
    await inBothThemes('escalation');
    await ui.press(raised, 'Retry…');
    await ui.prompt('Retry a').waitFor();
    await ui.answer('Create the table.');
    const broken = ui.card(/passes before job a and fails with it/);
    await broken.waitFor();
    await inBothThemes('broken-tests');
    await ui.press(broken, 'Fix with an agent');
    await ui.row('Runs', /^demo, 2\/2, ready to apply/).waitFor();
    assert.equal(repo.landed('a.txt'), 'sound');
  });

  it('materializes without running, then runs the chosen jobs and cancels', async () => {
    const repo = project({
      files: { [PLAN]: `# Demo\n\n${task(1, 'One', 'one.txt')}${task(2, 'Two', 'two.txt')}` },
      script: { 'task-1': { write: { 'one.txt': 'half\n' }, signal: 'working', wait: 'never' } },
    });
    await show(repo.dir);
    await ui.act(
      ui.row('Plans', /^demo/),
      'Create manifest',
      editor.page.getByRole('tab', { name: /^manifest\.yaml/ }),
    );
    await ui.act(ui.row('Runs', /not dispatched/), 'Dispatch run', ui.dialog);
    assert.deepEqual(repo.calls(), []);

    await ui.press(ui.dialog, 'Choose Jobs…');
    await editor.page.locator('.quick-input-list').getByText('task-2: Two').click();
    await inBothThemes('choose-jobs');
    await ui.press(editor.page.locator('.quick-input-widget'), 'OK');
    await ui.dialog.getByText(/: 1 job,/).waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await repo.signalled('working');
    await ui.row('Runs', /^task-2:.*not selected/).waitFor();

    await ui.act(ui.row('Runs', /0\/1, running/), 'Cancel run', ui.row('Runs', /0\/1, cancelled/));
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
    await show(repo.dir);
    const halt = ui.toast('wrote outside its scope: [x]');
    await halt.waitFor();
    assert.equal(await halt.locator('.notification-list-item-message a').count(), 0);
    await ui.act(ui.row('Runs', /^a:.*blocked/), 'Drop those changes', ui.toast('review found problems'));
    await ui.press(ui.toast('review found problems'), 'Show Findings');
    const problem = await ui.problem(/^Error: It leaks the key.* at line 2/).innerText();
    assert.ok(problem.includes('[Fix it](command:workbench.action.quit) <b>now</b> \\u001b[31m'), problem);

    await ui.choose(ui.row('Runs', /^demo.*review found problems/), 'Continue run', ui.pick('Open findings'));
    await ui.pick('Open findings').click();
    await ui.dialog.getByText(/fix-1: Fix 1 finding/).waitFor();
    await ui.press(ui.dialog, 'Cancel');
    assert.ok(!repo.journal().some((it) => it.type === 'jobs-added'));

    await ui.choose(
      ui.row('Runs', /^demo.*review found problems/),
      /^Apply$/,
      ui.dialog.getByText('1 review finding must be fixed or dismissed.'),
    );
    await inBothThemes('blocked-apply');
    assert.equal(existsSync(path.join(repo.dir, 'a.txt')), false);
    await ui.press(ui.dialog, 'Override…');
    await ui.answer('It is a test key.');
    await ui.row('Runs', /^demo.*applied to main/).waitFor();
    assert.equal(repo.read('a.txt'), 'one\nkey\n');
    assert.equal((await repo.json(0, 'status', 'demo')).overrides[0].reason, 'It is a test key.');
  });

  it('names the line of bad input, opens it, and changes nothing', async () => {
    const repo = project({
      files: { [PLAN]: task(1, 'One', 'one.txt'), '.shardyard.yaml': '\n\nretrys: 1\n' },
    });
    await show(repo.dir);
    const error = ui.toast('.shardyard.yaml:3: Unknown key "retrys"');
    await ui.act(ui.row('Plans', /^demo/), 'Dispatch plan', error);
    await inBothThemes('bad-input');
    await ui.press(error, 'Open File');
    await editor.page.locator('.editor-instance .active-line-number', { hasText: '3' }).waitFor();
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  it('runs to the end from a halt, and drops what landed provisionally', async () => {
    const repo = project({
      jobs: { parser: 'parser.txt', report: { write_allowed: ['report.txt'], depends_on: ['parser'] } },
      script: {
        parser: { write: { 'parser.txt': 'a\n', 'README.md': 'Usage\n' } },
        report: { write: { 'report.txt': 'b\n', 'NOTES.md': 'Later\n' } },
      },
    });
    await repo.dispatch(3);
    await show(repo.dir);
    await ui.toast('parser wrote outside its scope').waitFor();
    await inBothThemes('halt');
    await ui.press(ui.toast('parser wrote outside its scope'), 'Approve, and Run to the End');
    await ui.press(ui.toast('report wrote outside its scope'), 'Review Changes');
    await ui.toast('has landed provisionally').waitFor();
    await inBothThemes('provisional');
    await ui.press(ui.toast('has landed provisionally'), 'Drop');
    await ui.toast('ready to apply').waitFor();
    assert.deepEqual(repo.landed(), ['README.md', 'parser.txt', 'report.txt']);
  });

  it('shows a request for more scope, and goes on after the cap is raised', async () => {
    const repo = project({
      jobs: { a: 'a.txt', b: { write_allowed: ['**'], depends_on: ['a'] } },
      script: {
        a: [
          { print: 'The greeting lives elsewhere.\nNEEDS-SCOPE: hello.txt' },
          { write: { 'hello.txt': 'hi\n' } },
        ],
        b: { write: { 'b.txt': 'b\n' } },
      },
      // A scripted agent reports no cost, so each call is charged an assumed dollar.
      config: { maxParallel: 1, budget: { run: 1 } },
    });
    await repo.dispatch(3);
    await show(repo.dir);
    await ui.press(ui.toast('a asks for a wider scope: hello.txt'), 'Review Request');
    await editor.page.locator('.view-line', { hasText: 'lives elsewhere' }).waitFor();
    await inBothThemes('request');
    await ui.press(ui.toast('May a change hello.txt?'), 'Approve');

    await ui.row('Runs', /^Spent, not reported; the cap is \$1\.00/).waitFor();
    await ui.press(ui.toast('charged $1.00 of its $1.00'), 'Raise the Cap…');
    await ui.prompt('A new cap').waitFor();
    await ui.input.press('Escape');
    await ui.prompt('A new cap').waitFor({ state: 'hidden' });
    await ui.press(ui.card(/charged \$1\.00/), 'Raise the cap…');
    await ui.prompt('A new cap').waitFor();
    await ui.answer('1');
    await ui.prompt('Enter more than $1.00').waitFor();
    await inBothThemes('budget');
    await ui.input.fill('5');
    await ui.prompt('Enter more than').waitFor({ state: 'hidden' });
    await ui.input.press('Enter');
    assert.match(await ui.dialog.innerText(), /b: Build b[^]*may spend \$5\.00[^]*b may write ANY FILE/);
    await ui.press(ui.dialog, 'Dispatch');
    await ui.row('Runs', /^a:.*done/).waitFor();
    await ui.row('Runs', /^demo.*ready/).waitFor();
    assert.deepEqual(repo.landed(), ['b.txt', 'hello.txt']);
  });

  it('lists tools and a feature, and says why the partition review stops its run', async () => {
    const steps = Array.from({ length: 30 }, (_, n) => `- [ ] T${101 + n} Manually test page ${n}\n`).join(
      '',
    );
    const verdict = { verdict: 'FAIL', reasons: ['Nothing creates the price list.'] };
    const repo = project({
      files: {
        'specs/001-cart/tasks.md': `# Tasks: Cart\n\n- [ ] T001 [P] Create the cart in src/cart.js\n- [ ] T002 [P] Create the footer in src/footer.js\n${steps}`,
      },
      reviewers: { judge: { partition: { print: JSON.stringify(verdict) } } },
    });
    repo.reconfigure({ review: { partition: true } });
    await show(repo.dir);
    await ui.widenSidebar(150);
    await ui.toggle('Agents and Linters');
    await ui.row('Agents and Linters', /^judge, command · .*node/).waitFor();
    await ui.toggle('Agents and Linters');
    await ui.expand(ui.row('Plans', '001-cart, Spec Kit'));
    await ui.row('Plans', 'For you to do by hand, 30 steps').waitFor();
    await ui.row('Plans', /^001-cart/).click();
    await editor.page.locator('.codelens-decoration').getByText('Dispatch plan').click();
    await ui.dialog.getByText('30 steps are for you to do by hand.').waitFor();
    await ui.press(ui.dialog, 'Details…');
    await editor.page.locator('.view-line', { hasText: 'Commands that will run' }).waitFor();
    await ui.prompt('2 jobs').waitFor();
    await inBothThemes('long-confirmation');
    await ui.answer('Dispatch');

    await ui.toast('review of its plan. Nothing creates the price list.').waitFor();
    await ui.row('Runs', 'Review of the plan, failed, by judge').waitFor();
    await ui.row('Runs', 'Nothing creates the price list.').waitFor();
    await ui.card('Nothing creates the price list.').waitFor();
    await inBothThemes('partition');
  });

  it('says once why set-up stops a run, and goes on when that is fixed', async () => {
    const needed = path.join(scratchFolder(), 'needed');
    const repo = project({
      files: { 'specs/002-tax/tasks.md': '# Tasks: Tax\n\n- [ ] T001 Create the tax table in tax.txt\n' },
      script: { t001: { write: { 'tax.txt': '' } } },
      config: { setup: `ls ${needed}` },
    });
    await show(repo.dir);
    await ui.row('Plans', /^002-tax/).click();
    await editor.page.locator('.codelens-decoration').getByText('Dispatch plan').click();
    await ui.press(ui.dialog, 'Dispatch');
    const stopped = ui.toast(/stopped\..*needed/);
    await stopped.waitFor();
    assert.equal(await ui.toast('needed').count(), 1);
    writeFileSync(needed, '');
    await ui.press(stopped, 'Dispatch Again');
    await ui.toast('ready to apply').waitFor();
  });
});
