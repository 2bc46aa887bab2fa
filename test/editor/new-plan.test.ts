import assert from 'node:assert/strict';
import { project } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const QUESTIONS = [
  { question: 'Which separator should the export use?', options: ['Comma', 'Semicolon', 'Tab'] },
  { question: 'What should the file be called?', options: ['report.csv', 'The month, as in 2026-11.csv'] },
];
const PLAN = {
  title: 'CSV export',
  acceptance_criteria: ['`node src/export.js` prints one row for each expense'],
  tasks: [
    {
      id: 'export',
      title: 'Write the exporter',
      body: 'Export `toCsv(expenses)`. Quote any field that holds a semicolon.',
      write_allowed: ['src/export.js'],
      depends_on: [],
      verify: ['node --check src/export.js'],
    },
  ],
};
const says = (answer) => ({ print: JSON.stringify(answer) });

describeClicks('New plan', () => {
  it('goes from an empty sidebar through questions to an applied run, and converts notes', async () => {
    const converted = { title: 'Totals', tasks: [{ ...PLAN.tasks[0], body: '[S1]' }] };
    const repo = project({
      name: 'expenses',
      script: { planner: [says({ questions: QUESTIONS }), says(PLAN), says(converted)] },
    });
    await show(repo.dir);
    const { page } = editor;
    await ui.pane('Plans').getByText('No plans yet.').waitFor();
    await inBothThemes('empty-sidebar');
    await ui.press(ui.pane('Plans').locator('.welcome-view'), 'New plan');
    await ui.prompt('Say what to build').waitFor();
    await inBothThemes('new-plan');
    await ui.answer('Add a CSV export to the monthly report');

    await ui.prompt('Which separator').waitFor();
    await inBothThemes('question');
    await ui.pick('Semicolon').click();
    await ui.prompt('What should the file be called').waitFor();
    await ui.input.fill('expenses.csv');
    await ui.pick('your own answer').waitFor();
    await ui.input.press('Enter');

    await ui.row('Plans', /^csv-export/).waitFor();
    await page.locator('.codelens-decoration', { hasText: 'Revise plan' }).waitFor();
    assert.match(repo.calls()[1].prompt, /Answer: Semicolon[^]*Answer: expenses\.csv/);
    await inBothThemes('drafted-plan');
    await ui.press(ui.toast('The plan has 1 task'), 'Dispatch plan');
    await ui.dialog.getByText('node --check src/export.js').waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await ui.toast('ready to apply').waitFor();
    await ui.act(ui.row('Runs', /csv-export/), 'Apply', ui.toast('Merged shardyard/'));
    assert.match(repo.git('show', 'HEAD:src/export.js'), /task-1/);

    repo.write({ 'docs/plans/notes.md': '1. Add a row of totals\n' });
    await ui.act(ui.row('Plans', /^notes/), 'Dispatch plan', ui.dialog);
    await ui.press(ui.dialog, 'Convert');
    await page.locator('.editor-instance .view-line', { hasText: 'Converted from' }).waitFor();
    await ui.row('Plans', /^totals/).waitFor();
  });
});
