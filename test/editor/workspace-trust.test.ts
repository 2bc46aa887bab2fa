import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { project, RECORD } from '../support/project';
import { projectRoot, scratchFolder } from '../support/scratch';
import { describeClicks, editor, inBothThemes, openAlone, ui } from './shared-window';

const task = (n, file) => `### Task ${n}: Part ${n}\n\n**Files:**\n- Create: \`${file}\`\n\n`;
const HIDDEN = ['dispatchPlan', 'materialize', 'refinePlan', 'reviewChanges', 'checkTools', 'fixFinding'];

describeClicks(
  'a new user',
  () => {
    it('reads a plan in an untrusted folder, where nothing runs, and dispatches the example from the walkthrough', async () => {
      const repo = project({
        files: { 'docs/plans/shop.md': task(1, 'one.txt') + task(2, '../outside.txt') },
      });
      // As in a partial clone: git would start this program to fetch the commit that is missing.
      const fetched = path.join(scratchFolder(), 'fetched');
      repo.git('remote', 'add', 'origin', repo.dir);
      repo.git('config', 'remote.origin.promisor', 'true');
      repo.git('config', 'remote.origin.uploadpack', `touch ${fetched}; false`);
      writeFileSync(path.join(repo.dir, '.git/refs/heads/main'), `${'1'.repeat(40)}\n`);
      const { page } = editor;
      await openAlone(repo.dir);
      await ui.openSidebar();
      await ui.pane('Runs').getByText('nothing runs').waitFor();
      await ui.expand(ui.row('Plans', /^shop/));
      await ui.row('Plans', /outside\.txt/).click();
      await page
        .locator('.editor-instance .squiggly-error, .editor-instance .squiggly-warning')
        .first()
        .waitFor();
      assert.equal(await page.getByText('Dispatch plan').count(), 0);
      await inBothThemes('untrusted');
      const refusal = 'runs nothing in a folder that you have not trusted';
      await page.keyboard.press('F8');
      await ui.toast(refusal).first().waitFor();
      // VS Code shows only a few notifications at a time, and the log has them all.
      await page
        .locator('.part.panel .view-line', { hasText: 'Shardyard runs nothing' })
        .nth(HIDDEN.length - 1)
        .waitFor();
      await editor.tidy();
      assert.deepEqual(
        [repo.calls(), existsSync(fetched), existsSync(path.join(repo.dir, path.dirname(RECORD)))],
        [[], false, false],
      );

      await editor.runCommand('Shardyard: Get started');
      await page
        .locator('.getting-started-step', { hasText: 'Run the example' })
        .locator('.step-title')
        .click();
      await inBothThemes('walkthrough');
      await page
        .locator('.getting-started-step.expanded .monaco-button', { hasText: 'Run the example' })
        .click();
      await ui.prompt('A new folder').waitFor();
      await ui.answer(repo.dir);
      await ui.prompt('That folder has files in it').waitFor();
      const folder = path.join(scratchFolder(), 'mon exemple é');
      await ui.input.fill(folder);
      await ui.prompt('That folder has files in it').waitFor({ state: 'hidden' });
      await ui.input.press('Enter');
      await Promise.all([page.waitForEvent('load'), ui.press(ui.dialog, 'This Window')]);
      await ui.openSidebar();
      await ui.press(ui.pane('Runs'), 'Manage Workspace Trust');
      await page
        .locator('.workspace-trust-editor .monaco-button', { hasText: /^Trust(?! Parent)/ })
        .first()
        .click();
      await ui.dialog.getByText(/settle-up: 6 jobs/).waitFor();
      await ui.press(ui.dialog, 'Dispatch');
      await editor.tidy();
      await ui.card(/^README\.md\s*modified/).waitFor();
      assert.equal(await ui.toast('wrote outside').count(), 0);
      await ui.act(ui.row('Runs', /settle-up/), 'Cancel run', ui.row('Runs', /settle-up.*cancelled/));
      assert.equal(execFileSync('git', ['status', '--porcelain'], { cwd: folder, encoding: 'utf8' }), '');
    });

    it('gets no error about `navigator`, which the extension host logs at any look', () => {
      const dist = path.join(projectRoot, 'dist');
      const parts = readdirSync(dist).filter((name) => /^(extension|editor-)/.test(name));
      const looks = (name) => readFileSync(path.join(dist, name), 'utf8').includes('typeof navigator');
      assert.deepEqual(parts.filter(looks), []);
    });
  },
  {
    trusted: false,
    settings: { 'security.workspace.trust.startupPrompt': 'never', 'shardyard.notifications': 'off' },
    // A key calls commands that no menu offers.
    keys: [
      {
        key: 'F8',
        command: 'runCommands',
        args: { commands: [...HIDDEN, 'showLog'].map((it) => `shardyard.${it}`) },
      },
    ],
  },
);
