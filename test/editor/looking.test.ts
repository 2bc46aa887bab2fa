import { project } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { runInTerminal } from './terminal';

describeClicks('looking at a run in the editor', () => {
  it("shows a running agent's work and the summary, and tries the result in a terminal and a window", async () => {
    const repo = project({
      files: {
        'package.json': JSON.stringify({ scripts: { dev: 'echo Serving $(cat cart.txt) on $PORT' } }),
      },
      jobs: { cart: 'cart.txt' },
      script: { cart: { write: { 'cart.txt': 'baskets\n' }, signal: 'wrote', wait: 'land' } },
    });
    const { page } = editor;
    const running = repo.start(['dispatch', 'plan.yaml']);
    await repo.signalled('wrote');
    await show(repo.dir);
    const diff = page.locator('.multiDiffEditor').getByText('baskets');
    await ui.choose(ui.row('Runs', /^cart:.*running/), /^Open work so far/, diff);
    await inBothThemes('work-so-far');
    repo.signal('land');
    await running;

    const run = ui.row('Runs', /^demo.*ready/);
    await ui.choose(run, /^Open summary/, page.getByRole('tab', { name: /Summary of demo/ }));
    await ui.choose(run, /^Try it/, ui.pick('Start the dev script'));
    await inBothThemes('try-it');
    await ui.pick('Start the dev script').click();
    const { port } = await repo.json(0, 'open', 'demo');
    await page.locator('.xterm-rows').getByText(`Serving baskets on ${port}`).waitFor();
    await inBothThemes('dev-script');
    await editor.runCommand('Terminal: Kill All Terminals');

    await ui.choose(run, /^Try it/, ui.pick('In a new window'));
    const [window] = await Promise.all([
      page.context().waitForEvent('page'),
      ui.pick('In a new window').click(),
    ]);
    await window.getByRole('treeitem', { name: 'cart.txt' }).waitFor();
    await window.keyboard.press('Control+Backquote');
    await runInTerminal(window, 'echo port $PORT', `port ${port}`);
    await window.close();
  });
});
