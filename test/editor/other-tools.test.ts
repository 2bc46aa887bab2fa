import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const tag = (title) => ({ tasks: [{ id: 1, title, details: 'Create `src/part.js`.', status: 'pending' }] });

/** Scrolls the open document down until it shows `last`, and gives its text. Lines that are out of sight are not in the page. */
async function readDownTo(last) {
  const { page } = editor;
  const lines = new Map();
  const text = () =>
    [...lines]
      .sort(([a], [b]) => a - b)
      .map(([, line]) => line.replaceAll('\u00a0', ' '))
      .join('\n');
  await until(
    async () => {
      const shown = await page
        .locator('.editor-instance .view-line')
        .evaluateAll((all) => all.map((it) => [it.offsetTop, it.textContent]));
      for (const [top, line] of shown) lines.set(top, line);
      if (text().includes(last)) return true;
      await page.locator('.editor-instance').hover();
      await page.mouse.wheel(0, 240);
    },
    () => `${last} in:\n${text()}`,
  );
  return text();
}

describeClicks("other tools' plans", () => {
  it('lists them, and asks which tag to dispatch', async () => {
    const repo = project({
      name: 'expenses',
      files: {
        '.taskmaster/tasks/tasks.json': JSON.stringify({
          master: tag('Add totals'),
          export: tag('Write CSV'),
        }),
        '.planning/phases/01-search/01-01-PLAN.md':
          '---\nphase: 01-search\nfiles_modified: [src/index.js]\n---\n<objective>\nIndex the receipts\n</objective>\n',
      },
      script: { 'task-1': { write: { 'src/part.js': '' } } },
    });
    await show(repo.dir);
    await ui.expand(ui.row('Plans', /^01-search/));
    await ui.row('Plans', /^Index the receipts/).waitFor();
    await ui.collapse(ui.row('Plans', /^01-search/));
    await ui.expand(ui.row('Plans', /tasks\.json/));
    await ui.expand(ui.row('Plans', /^export/));
    await ui.row('Plans', /^Write CSV/).waitFor();

    await ui.act(ui.row('Plans', /tasks\.json/), 'Dispatch plan', ui.prompt('Which tag or epic?'));
    await inBothThemes('which-tag');
    await ui.pick('export').click();
    await ui.press(ui.dialog, 'Dispatch');
    await ui.toast('ready to apply').waitFor();
    assert.match(repo.calls()[0].prompt, /Write CSV/);
  });

  it('dispatches a large skeleton from the explorer, with its summary, and shows it in full', async () => {
    const files = Array.from({ length: 40 }, (_, n) => `skeleton/part${n}.js`);
    const repo = project({
      name: 'till',
      files: {
        ...Object.fromEntries(files.map((file) => [file, '// To be written.\n'])),
        'skeleton/SUMMARY.md': 'A till for a bakery.\n',
      },
      script: Object.fromEntries(files.map((_, n) => [`part${n}-js`, { wait: 'never' }])),
      config: { maxParallel: 1, budget: { run: 40 } },
    });
    const { page } = editor;
    await show(repo.dir);
    await page.getByRole('tab', { name: /^Explorer/ }).click();
    const item = (name) => page.locator('.explorer-folders-view').getByRole('treeitem', { name }).first();
    await ui.expand(item(/^till/));
    await ui.choose(item(/^skeleton/), 'Dispatch skeleton', ui.pick('Continue'));
    await ui.pick('Continue').click();
    await ui.press(ui.dialog, 'Details…');
    await page.locator('.view-line', { hasText: 'The run may spend $40.00' }).waitFor();
    await ui.prompt('40 jobs').waitFor();
    const details = await readDownTo(files.toSorted().at(-1));
    assert.deepEqual(
      files.filter((file) => !details.includes(file)),
      [],
    );
    assert.match(details, /The run may spend \$40\.00[^]*Commands that will run:\nagent agent: /);
    await ui.answer('Dispatch');
    const { prompt } = await until(() => repo.calls()[0]);
    await repo.exits(0, 'cancel');
    assert.match(prompt, /A till for a bakery/);
  });
});
