import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { notesApp, PLAN, PLAN_FILE } from './notes-app';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { atSize } from './window-size';
import { becomes, graphPage } from './workbench';

/** The state that each row of Runs shows at its start, from the top, with ✂ where the sidebar cuts it short. */
const states = () =>
  ui
    .pane('Runs')
    .locator('.monaco-list-row')
    .evaluateAll((rows) =>
      rows
        .sort((a, b) => a.dataset.index - b.dataset.index)
        .map((row) => {
          const label = row.querySelector('.label-name');
          const room = row.querySelector('.monaco-icon-label-container').getBoundingClientRect().right;
          return label.textContent + (label.getBoundingClientRect().right > room + 1 ? ' ✂' : '');
        })
        .join(' | '),
    );

/** Waits until Runs reads so, takes the state's picture, and checks that a row's buttons leave its state in sight. */
async function looksLike(name, pattern) {
  let seen;
  await editor.page.mouse.move(700, 700);
  await until(
    async () => pattern.test((seen = await states())) && !seen.includes('✂'),
    () => `${pattern} in: ${seen}`,
  );
  await inBothThemes(`state-${name}`);
  for (const index of [0, 2]) {
    await ui.pane('Runs').locator(`.monaco-list-row[data-index="${index}"]`).hover();
    assert.doesNotMatch(await states(), /✂/);
  }
}

const line = (text) => editor.page.locator('.view-line', { hasText: text }).first();
const clearToasts = () => editor.runCommand('Notifications: Clear All Notifications');

describeClicks('the sidebar at 300 px', () => {
  atSize(1280, 800);

  it('shows each state of a run first, with its reason and its next step', async function () {
    this.timeout(900_000);
    const repo = notesApp();
    const { page } = editor;
    await show(repo.dir);
    await ui.widenSidebar(300 - (await page.locator('.part.sidebar').boundingBox()).width);
    const buttons = page.locator('.sidebar .welcome-view .monaco-button:visible');
    await ui.pane('Runs').getByText('No runs yet.').waitFor();
    await ui.decisions.getByText('appears here').waitFor();
    await becomes(() => buttons.allInnerTexts(), ['New plan']);
    await inBothThemes('state-empty');

    await ui.press(ui.pane('Plans').locator('.welcome-view'), 'New plan');
    await ui.prompt('Say what to build').waitFor();
    await ui.answer('Team notes with search, tags and a REST API');
    await ui.pane('Plans').getByText('An agent is drafting a plan.').waitFor();
    await inBothThemes('state-planning');
    await ui.press(ui.toast('An agent is reading'), 'Cancel');
    repo.commit({ [PLAN_FILE]: PLAN });
    await ui.row('Plans', /^team-notes$/).click();
    await ui.press(ui.pane('Runs'), 'Dispatch plan');
    await ui.dialog.getByText('Dispatch team-notes: 7 jobs').waitFor();
    const summary = await ui.dialog.innerText();
    assert.match(summary, /checkout stays untouched[^]*Unattended, the run does not stop to ask/);
    assert.doesNotMatch(summary, /Define the notes schema/);
    await inBothThemes('state-confirming');
    await ui.press(ui.dialog, 'Dispatch');

    await ui.press(ui.card('2 of 7 jobs done'), 'Show graph');
    await graphPage(page)
      .getByRole('option', { name: /^task-3: .*running/ })
      .waitFor();
    await looksLike(
      'running',
      /^Running 2\/7 \| \d+ (s|min) · \$\S+ \| Running \d+[sm] \| Running \d+[sm] \| Next after #3 \| Waits for #4, #5 \| Waits for #5 \| Done \d+[sm] \$0\.3\d/,
    );
    await editor.tidy();
    await ui.act(ui.row('Runs', /^task-3:/), 'Open transcript', line('Reading src/schema.js'));
    await editor.reload();
    await line('Reading src/schema.js').waitFor();
    await ui.openSidebar();

    repo.signal('go');
    const question = ui.card('which edit should win?');
    await question.waitFor();
    await looksLike('asking', /^Needs you 3\/7 \| [^|]+ \| Needs you \| Waits for #3/);
    await editor.tidy();
    await ui.press(question, 'Refuse the later one');

    const halt = ui.card('task-3 wrote outside its scope');
    assert.match(await halt.innerText(), /^001-create-notes\.sql/);
    await ui.press(halt, 'settings.js');
    const thread = (text) => page.locator('.multiDiffEditor .review-widget', { hasText: text });
    await thread('modified').waitFor();
    assert.equal(await ui.toast('May task-3 change').count(), 0);
    await clearToasts();
    await looksLike('halted', /^Needs you 3\/7 \| [^|]+ \| Needs you \| Waits for #3/);
    assert.equal(await page.locator('.part.panel').isVisible(), false);
    await ui.press(halt.getByRole('listitem').filter({ hasText: '001-create' }), 'Drop');
    await thread('Dropped: this change is left out').waitFor();
    await inBothThemes('file-dropped');
    await halt.getByText('001-create').waitFor({ state: 'detached' });
    await ui.press(halt, 'Approve');

    await ui.toast(/Run team-notes failed\. task-5: .*src\/api\.js:3/).waitFor();
    await ui.status('Shardyard: 1 failure').waitFor();
    await ui.press(ui.card('task-5 failed'), 'api.js:3');
    await line('!note &&').waitFor();
    await looksLike('failed', /^Failed 4\/7 \$\S+ \| [^|]+ \| Failed \d+[sm] \$0\.52 \| Waits for #5/);
    const run = ui.row('Runs', /team-notes, /);
    await run.hover();
    await becomes(() => run.getByRole('button', { name: 'Apply' }).count(), 0);
    await ui.act(
      run,
      'Retry failed and cancelled jobs',
      ui.toast('review found problems. 1 review finding must'),
    );

    await editor.tidy();
    const blocked = ui.card('Review found problems');
    await ui.press(blocked, 'Show findings');
    await ui.problem(/never checks the owner/).waitFor();
    await ui.press(blocked, 'api.js:3');
    await page.locator('.review-widget', { hasText: 'never checks the owner' }).waitFor();
    await page.locator('.review-widget').getByText('task-5 in run team-notes').waitFor();
    await looksLike('blocked', /^Blocked by review \|/);
    await ui.press(blocked, 'Fix with an agent');

    await ui.toast('ready to apply').waitFor();
    await editor.tidy();
    await ui.press(ui.card('Ready to apply'), 'Open changes');
    await page.locator('.multiDiffEditor .view-line').first().waitFor();
    await looksLike('ready', /^Ready to apply \|/);
    await ui.press(ui.card('Ready to apply'), 'Apply');
    await ui.toast('Merged shardyard/').waitFor();
    await ui.decisions.getByText('Nothing needs you.').waitFor();
    await looksLike('applied', /^Applied \$\d\.\d\d \|/);
    assert.match(repo.read('src/api.js'), /owner !== request\.user/);

    await ui.expand(ui.row('Runs', /^task-3:/));
    await ui.reach('Runs', 'Approved, src/settings.js');
    await ui.reach('Runs', 'Dropped, migrations/001-create-notes.sql');
  });

  it('asks for a sign-in, tells idle jobs apart, and retries a failed run from its plan', async () => {
    const task = (n, more = '') =>
      `### Task ${n}: Part ${n}\n\n**Files:**\n- Create: \`${n}.txt\`\n\n${more}`;
    const repo = project({
      files: {
        'docs/plans/demo.md':
          task(1) + task(2, '**Depends on:** Task 1\n\n') + task(3) + task(4, '**Depends on:** Task 1\n\n'),
      },
      script: {
        'task-1': [
          { complain: 'Invalid API key · Please run /login', exit: 1 },
          { write: { '1.txt': '', 'stray.txt': '' } },
          { write: { '1.txt': '1\n' } },
        ],
      },
    });
    await repo.start(['dispatch', 'docs/plans/demo.md', '--only', 'task-2,task-4']);
    await repo.start(['skip', 'demo', 'task-4']);
    await show(repo.dir);
    const signIn = ui.card('agent cannot sign in');
    await signIn.getByText('Please run /login').waitFor();
    await looksLike('signed-out', /Waits for #1 \| Skipped \| Not selected/);
    await ui.press(signIn, 'Try again');
    // The editor finds another `node` than the terminal did.
    await ui.press(ui.dialog, 'Dispatch');
    await ui.press(ui.card('stray.txt'), 'Reject job');
    await ui.press(ui.card('task-1 failed'), 'Hide');
    await ui.decisions.getByText('Nothing needs you.').waitFor();

    await ui.act(ui.row('Plans', /^demo/), 'Dispatch plan', ui.dialog);
    await ui.press(ui.dialog, 'Retry Its Failed Jobs');
    await ui.row('Runs', /^task-2:.*done/).waitFor();
    assert.equal(repo.calls({ job: 'task-1' }).length, 3);
  });
});
