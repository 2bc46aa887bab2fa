import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { becomes, boxOf } from './workbench';

const TOTAL = 'export function total(items) {\n  return items.reduce((sum, it) => sum + it.price, 0);\n}\n';
const RECEIPT =
  "import { total } from './total.js';\n\nexport const receipt = (items) => `Total: ${total(items)}`;\n";

const shop = () =>
  project({
    jobs: {
      total: { title: 'Add up the cart', write_allowed: ['total.js'] },
      receipt: { title: 'Print the receipt', write_allowed: ['receipt.js'], depends_on: ['total'] },
    },
    script: {
      total: { write: { 'total.js': TOTAL } },
      receipt: { write: { 'receipt.js': RECEIPT } },
      'fix-1': { write: { 'receipt.js': RECEIPT.replace('(items)}', '(items).toFixed(2)}') } },
    },
  });

describeClicks('second thoughts about landed work', () => {
  const thread = (text) => editor.page.locator('.review-widget:visible', { hasText: text }).first();

  /** In one piece, since the focus could move between two keys. */
  async function append(form, words) {
    await form.locator('.monaco-editor').click();
    await form.getByRole('textbox').press('End');
    await editor.page.keyboard.insertText(words);
    await form.locator('.view-line', { hasText: words }).waitFor();
  }

  async function comment(code, words) {
    const { page } = editor;
    const file = page.locator('.editor.modified', { hasText: code }).first();
    const text = file.locator('.view-line', { hasText: code }).first();
    // This waits until the diff has stopped moving.
    await text.hover();
    const gutter = await boxOf(file.locator('.comment-range-glyph').first());
    const line = await boxOf(text);
    await page.mouse.move(gutter.x + gutter.width / 2, line.y + line.height / 2, { steps: 3 });
    await page.mouse.down();
    await page.mouse.up();
    const form = thread('Start discussion');
    await append(form.locator('.comment-form'), words);
    await form.locator('.monaco-button:not(.disabled)', { hasText: 'Add comment' }).click();
    await thread(words).getByText('Not sent yet').waitFor();
  }

  it('keeps comments on the diff through a reload, and sends them together to the jobs that own the lines', async () => {
    const repo = shop();
    await repo.dispatch();
    await show(repo.dir);
    await ui.press(ui.card('Open changes'), 'Open changes');
    await comment('Total:', 'Show two decimals');
    await comment('items.reduce', 'Mind the amount');
    await ui.card('2 comments').waitFor();

    await editor.reload();
    await ui.openSidebar();
    const second = thread('Mind the amount');
    await second.locator('.review-comment').hover();
    await second.locator('a[aria-label^="Edit comment"]').click();
    const editing = editor.page.locator('.review-widget .edit-container:visible');
    await append(editing, ' of each item');
    await editing.locator('.monaco-button', { hasText: 'Save' }).click();
    await ui.card('Mind the amount of each item').waitFor();
    await inBothThemes('comments');
    assert.ok(!repo.journal().some((it) => it.type === 'jobs-added'));

    await thread('Show two decimals').locator('a[aria-label^="Send comments"]').click();
    await ui.toast('Sent 2 comments on the work of receipt, total').waitFor();
    await thread('Show two decimals').waitFor({ state: 'detached' });
    for (const job of ['fix-1', 'fix-2']) await repo.happened('job-landed', job);
    assert.match(repo.calls({ job: 'fix-1' })[0].prompt, /receipt\.js:3\n.*Total:[^]*Show two decimals/);
    assert.match(
      repo.calls({ job: 'fix-2' })[0].prompt,
      /total\.js:2\n.*reduce[^]*Mind the amount of each item/,
    );
    await ui.row('Runs', /^demo.*ready/).waitFor();
    await editor.page.locator('.multiDiffEditor .view-line', { hasText: 'toFixed(2)' }).first().waitFor();
    await becomes(() => editor.page.getByRole('tab', { name: /^Changes of demo/ }).count(), 1);
  });

  it('redoes a landed job once its dependents are named, takes one out, and brings it back', async () => {
    const repo = shop();
    await repo.dispatch();
    await show(repo.dir);
    const job = (id, standing) => ui.reach('Runs', new RegExp(`^${id}:.*${standing}`));
    await ui.expand(await ui.reach('Runs', /^demo.*ready/));

    await ui.choose(await job('total', 'done'), /^Redo with a note/, ui.dialog);
    await ui.dialog.getByText(/These built on total.*receipt \(Print the receipt\)/).waitFor();
    await inBothThemes('redo');
    await ui.press(ui.dialog, 'Redo…');
    await ui.prompt('Redo total').waitFor();
    await ui.answer('Count in cents');
    await repo.happened('job-landed', 'redo-1');
    assert.match(repo.calls({ job: 'redo-1' })[0].prompt, /Count in cents/);

    await ui.card('3 of 3 jobs done').getByText('Ready to apply').waitFor();
    // The rows change places when the redo is done, and a click meanwhile would hit another.
    const indexOf = async (id) => Number(await (await job(id, 'done')).getAttribute('data-index'));
    await becomes(async () => (await indexOf('redo-1')) > (await indexOf('receipt')), true);
    await ui.choose(await job('receipt', 'done'), /^Take its work out/, ui.dialog);
    await ui.press(ui.dialog, 'Take It Out');
    await ui.card('with receipt removed').waitFor();
    await ui
      .row('Runs', /^demo.*ready/)
      .getByText('(1 skipped)')
      .waitFor();
    await inBothThemes('removed');
    assert.deepEqual(repo.landed(), ['total.js']);

    await ui.press(ui.card('with receipt removed'), 'Bring receipt back');
    await until(() => repo.landed().includes('receipt.js'));
    await job('receipt', 'done');
  });
});
