import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { project, until } from '../support/project';
import { scratchFolder } from '../support/scratch';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { atSize } from './window-size';
import { becomes } from './workbench';

const SOURCE = `export async function charge(order, gateway) {
  const total = order.items.reduce((sum, item) => sum + item.price, 0);
  while (!(await gateway.pay(order.card, total))) await gateway.wait();
  console.log('charged', order.card, total);
  return { id: order.id, total: total.toFixed(2) };
}
`;
const MARKUP = '[Fix it](command:workbench.action.quit) <b>now</b> $(bug) \u001b[31m';
const SHOWN = MARKUP.replace('\u001b', '\\u001b');

const at = (line, criticality, disposition, description, resolution) => {
  const line_range = { start: line, end: line };
  return { file_path: 'charge.js', line_range, criticality, disposition, description, resolution };
};
const REVIEWS = {
  'scripted-a': [
    at(
      3,
      'high',
      'fix',
      'A declined card is retried for ever: the payment loop has no limit.',
      'Stop after three tries.',
    ),
    at(5, 'medium', 'fix', 'toFixed returns the total as a string, and callers expect a number.'),
  ],
  'scripted-b': [
    at(3, 'high', 'fix', 'The payment loop has no limit, so a declined card is retried for ever.'),
    at(5, 'low', 'accept', 'toFixed returns the total as a string, which suits callers that print it.'),
  ],
};

const thread = (text) => editor.page.locator('.review-widget', { hasText: text });
const lens = (title) => editor.page.locator('.codelens-decoration').getByText(title, { exact: true });

/** Each change of a run renews its lenses a moment later, and VS Code drops a click on one that it is replacing. */
async function clickOnceSteady(link) {
  const stays = (it) => new Promise((tell) => setTimeout(() => tell(it.isConnected), 2000));
  await until(() => link.evaluate(stays));
  await link.click();
}

describeClicks('findings in the editor', () => {
  atSize(1280, 800);

  it('shows the reasoning inline, and fixes and takes a side from there', async () => {
    const repo = project({
      name: 'shop',
      jobs: { charge: 'charge.js' },
      script: {
        charge: { write: { 'charge.js': SOURCE } },
        'fix-1': { wait: 'seen', complain: 'The gateway has no way to give up.', exit: 1 },
      },
      config: { retries: 0 },
      reviewers: Object.fromEntries(
        Object.entries(REVIEWS).map(([name, findings]) => [name, { charge: { findings } }]),
      ),
    });
    await repo.dispatch(1);
    await show(repo.dir);
    await editor.runCommand('Problems: Focus on Problems View');
    await ui.problem(/^Error: .*payment loop.* at line 3/).click();
    await thread('Stop after three tries.').getByText('scripted-b').waitFor();
    await lens('Take a side').waitFor();
    await editor.page.getByRole('tab', { name: /^charge \(run's copy\)\.js/ }).waitFor();
    // The window's first thread is VS Code's cue to bring up the Comments panel.
    await editor.page.getByRole('tab', { name: /^Comments/ }).waitFor();
    await ui.problem(/^Error: .*payment loop/).waitFor();
    await becomes(() => editor.page.locator('.markers-panel').getByText('retried for ever: the').count(), 1);
    await inBothThemes('finding-threads');

    await clickOnceSteady(lens('Take a side'));
    await ui.pick(/scripted-a wants a fix.*callers expect a number/).waitFor();
    await ui.pick('scripted-b would merge the code as it is').click();
    await thread('toFixed').waitFor({ state: 'detached' });
    const { reason } = await repo.happened('dismissed');
    assert.equal(reason, `scripted-b would merge the code as it is: ${REVIEWS['scripted-b'][1].description}`);

    await ui.press(thread('payment loop'), 'Fix with an agent');
    await ui.problem(/^Error: \[Fix under way\] .*payment loop/).waitFor();
    await lens('Open its transcript').waitFor();
    await ui.row('Runs', /^fix-1: Fix: .*payment loop/).waitFor();
    await inBothThemes('finding-fixing');
    repo.signal('seen');
    await ui.problem(/^Error: \[Fix failed\]/).waitFor();
    await thread('Job fix-1 failed: agent exited').waitFor();
    await ui.toast('Run demo failed').waitFor();
    await lens('Retry the fix').waitFor();
    await inBothThemes('finding-fix-failed');

    repo.rescript({ agent: { 'fix-1': { write: { 'charge.js': SOURCE.replace('while', 'if') } } } });
    await clickOnceSteady(lens('Retry the fix'));
    await ui.prompt('Retry fix-1').waitFor();
    await ui.answer('Try once.');
    await ui.problem(/^Info: \[Fix ready to apply\]/).waitFor();
    await lens('Apply the run').waitFor();
    await until(() => repo.journal().at(-1).type === 'runner-stopped');
    await inBothThemes('finding-fixed');
    await ui.toast('ready to apply').waitFor();
    await clickOnceSteady(lens('Apply the run'));
    await ui.problem(/payment loop/).waitFor({ state: 'detached' });
  });

  it('keeps markup as text, outlives closing the folder, asks before fixing a review with no plan, and takes one fix', async () => {
    const description = `The card number is logged. ${MARKUP}`;
    const rounding = 'The sum of prices should be rounded to cents.';
    const rounded = SOURCE.replace('item.price', 'Math.round(item.price)');
    const installed = path.join(scratchFolder(), 'installed');
    const repo = project({
      config: { setup: `touch ${installed}` },
      script: { 'fix-1': { write: { 'charge.js': rounded }, wait: 'fix' } },
      reviewers: {
        first: {
          change: { findings: [at(4, 'medium', 'fix', description), at(2, 'medium', 'fix', rounding)] },
        },
        second: {
          change: { findings: [at(4, 'medium', 'fix', description), at(2, 'medium', 'accept', rounding)] },
        },
      },
    });
    repo.write({ 'charge.js': SOURCE });
    await repo.exits(1, 'review');
    await show(repo.dir);
    await editor.runCommand('Problems: Focus on Problems View');
    await ui.problem(/^Error: The card number.* at line 4/).waitFor();

    repo.write({ 'charge.js': `// Charges an order.\n${SOURCE}` });
    await show(repo.dir);
    await editor.runCommand('Problems: Focus on Problems View');
    await ui.problem(/^Error: The card number.* at line 5/).waitFor();
    await ui.press(ui.card('The card number'), 'charge.js:4');
    await editor.page.getByRole('tab', { name: /^charge\.js/ }).waitFor();
    const body = thread('card number').locator('.comment-body').first();
    await becomes(() => body.innerText(), `The card number is logged. ${SHOWN}`);
    assert.equal(await body.locator('a, b, .codicon').count(), 0);

    await ui.press(thread('rounded'), 'Take a side');
    await ui.pick('first wants a fix').click();
    await ui.dialog.getByText(/fix-1/).waitFor();
    assert.match(await ui.dialog.innerText(), /Commands that will run[^]*touch .*installed/);
    assert.deepEqual([repo.calls({ role: 'implement' }), existsSync(installed)], [[], false]);
    await ui.press(ui.dialog, 'Dispatch');
    await ui.card('1 finding blocks Apply, with no fix under way').getByText('The card number').waitFor();
    await inBothThemes('finding-left-open');
    repo.signal('fix');
    await lens('Take this fix').waitFor();
    await thread('rounded').getByRole('button', { name: 'Take this fix' }).waitFor();
    await becomes(() => thread('rounded').count(), 1);
    assert.ok(existsSync(installed));
    assert.match(repo.calls({ role: 'implement' })[0].prompt, /I side with first, who wants a fix/);
    await becomes(() => lens('Apply the run').count(), 0);
    await inBothThemes('finding-takeable');

    await ui.press(thread('rounded'), 'Take this fix');
    await ui
      .toast('The fix is in charge.js, uncommitted.')
      .locator('.notification-list-item.expanded')
      .waitFor();
    await inBothThemes('finding-taken');
    await thread('rounded').waitFor({ state: 'detached' });
    assert.equal(repo.read('charge.js'), `// Charges an order.\n${rounded}`);
    repo.write({ 'charge.js': SOURCE });
    await ui.problem(/^Error: \[Fix ready to apply\] The sum/).waitFor();

    await ui.press(thread('card number'), 'Dismiss');
    await ui.prompt('Dismiss: The card').waitFor();
    assert.equal(await ui.prompt('Dismiss: The card').locator('.quick-input-title .codicon').count(), 0);
    await ui.answer('It is a token.');
    await thread('card number').waitFor({ state: 'detached' });
  });
});
