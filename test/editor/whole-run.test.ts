import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { copyExample } from '../../scripts/example.mjs';
import { until } from '../support/project';
import { scratchFolder } from '../support/scratch';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const RUN = '2026-12-01-settle-up';

describeClicks('the packaged extension, from plan to applied run', () => {
  it('dispatches, outlives the server, halts for a decision, shows a confirmed finding and applies', async () => {
    const scratch = scratchFolder('example');
    const dir = copyExample(scratch);
    const go = path.join(scratch, 'go');
    // The implementers wait, so that the server is surely stopped while they work.
    const implementer = path.join(dir, 'scripted/implementer.js');
    const hold = `while (!process.getBuiltinModule('fs').existsSync(${JSON.stringify(go)})) await sleep(50);`;
    writeFileSync(implementer, readFileSync(implementer, 'utf8').replace('await sleep(1500);', hold));
    const git = (...args) => execFileSync('git', args, { cwd: dir, encoding: 'utf8' }).trim();
    git('commit', '--quiet', '--all', '--amend', '--no-edit');
    const state = () =>
      JSON.parse(readFileSync(path.join(dir, 'docs/superpowers/execution', RUN, 'state.json')));

    await show(dir);
    const { page } = editor;
    await ui.widenSidebar(200);
    await ui.expand(ui.row('Plans', /^settle-up/));
    await ui.reach('Plans', 'Total the balances, task-4, after task-3');
    await ui.press(ui.pane('Runs'), 'Dispatch plan');

    await ui.dialog.waitFor();
    const summary = await ui.dialog.innerText();
    assert.match(summary, /Agent: scripted-implementer/);
    assert.match(summary, /9 agent calls/);
    assert.match(summary, /lint: .*eslint/);
    await inBothThemes('confirmation');
    await ui.press(ui.dialog, 'Dispatch');
    for (const job of [1, 2, 3, 5]) await ui.row('Runs', new RegExp(`^task-${job}:.*running`)).waitFor();
    await ui.row('Runs', /^task-4:.*pending, waits for task-3/).waitFor();
    await inBothThemes('running');

    await editor.stop();
    writeFileSync(go, '');
    await until(() => state().phase === 'BLOCKED' && state().findings[0]?.status === 'confirmed');
    await editor.start();

    await ui.press(ui.toast('task-4 wrote outside its scope: README.md'), 'Review Changes');
    await page.locator('.multiDiffEditor').getByText('add up to zero').waitFor();
    await ui.openSidebar();
    await ui.row('Runs', /^task-4:.*blocked/).waitFor();
    await inBothThemes('violation');
    assert.doesNotMatch(git('show', `shardyard/${RUN}:README.md`), /add up to zero/);
    await ui.press(ui.toast('May task-4 change README.md?'), 'Approve');

    await ui.press(ui.toast('ready to apply'), 'Show Findings');
    await page.locator('.multiDiffEditor').waitFor({ state: 'hidden' });
    const finding = ui.problem(/^Warning: .*leftover cents.* at line 4/);
    assert.match(await finding.innerText(), /confirmed, low/);
    await finding.click();
    await page.locator('.editor-instance .view-line', { hasText: 'leftOver ? 1 : 0' }).waitFor();
    await page.locator('.editor-instance .active-line-number', { hasText: /^4$/ }).waitFor();
    await ui.expand(ui.row('Runs', /^task-2:.*done, 2 attempts/));
    await ui.expand(await ui.reach('Runs', 'Attempt 1, failed the lint gate'));
    await ui.reach('Runs', /'separator' is assigned a value but never used/);
    await ui.reach('Runs', 'Attempt 2, passed scope, content, syntax, lint');
    await page.locator('.editor-instance .review-widget').waitFor();
    await finding.waitFor();
    await page.mouse.move(900, 600);
    await inBothThemes('findings');

    writeFileSync(path.join(dir, 'trip.txt'), '# an edit in progress\n', { flag: 'a' });
    await ui.act(
      await ui.reach('Runs', new RegExp(`^${RUN}`)),
      'Apply',
      ui.toast(`Merged shardyard/${RUN} into main.`),
    );
    await ui.row('Runs', /6\/6, applied to main/).waitFor();
    assert.equal(state().jobs['task-4'].attempts, 1);
    assert.match(git('show', 'HEAD:README.md'), /add up to zero/);
    assert.match(git('diff', 'trip.txt'), /\+# an edit in progress/);
    const output = execFileSync(process.execPath, ['src/cli.js', 'trip.txt'], { cwd: dir, encoding: 'utf8' });
    assert.equal(output, 'south pays north 20.58\neast pays north 33.33\n');
  });
});
