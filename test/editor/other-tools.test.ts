import assert from 'node:assert/strict';
import { project } from '../support/project';
import { describeClicks, inBothThemes, show, ui } from './shared-window';

const tag = (title) => ({ tasks: [{ id: 1, title, details: 'Create `src/part.js`.', status: 'pending' }] });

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
});
