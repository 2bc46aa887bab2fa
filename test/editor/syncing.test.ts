import assert from 'node:assert/strict';
import { project } from '../support/project';
import { describeClicks, inBothThemes, show, ui } from './shared-window';

const greets = (text) => ({ 'src/greeting.txt': `${text}\n` });

describeClicks('a run whose branch has moved', () => {
  it('says so, is updated from its card or from Apply, and is applied', async () => {
    const repo = project({
      files: { ...greets('Hello'), 'yarn.lock': '# one\n' },
      jobs: { greeting: ['src/greeting.txt', 'yarn.lock'] },
      script: {
        greeting: { write: { ...greets('Hello, all'), 'yarn.lock': '# two\n' } },
        'sync-1': { write: greets('Good morning, all') },
      },
    });
    await repo.dispatch();
    await show(repo.dir);
    const ready = () => ui.card('Ready to apply');
    await ready().waitFor();

    repo.commit({ 'NOTES.md': 'Mine\n' });
    const moved = ui.card(/Ready to apply.*main has 1 commit that the run lacks/);
    await moved.waitFor();
    await inBothThemes('moved');
    await ui.press(moved, 'Update from main');
    await repo.happened('synced');
    await moved.waitFor({ state: 'detached' });

    const head = repo.commit(greets('Good morning'));
    await ui.card('Conflicts with main').getByText('greeting.txt').waitFor();
    await inBothThemes('conflicts');
    const offer = ui.dialog.getByText(/both changed src\/greeting\.txt/);
    await ui.choose(ui.row('Runs', /^demo.*conflicts with main/i), /^Apply$/, offer);
    await inBothThemes('conflicts-apply');
    await ui.press(ui.dialog, 'Update from main');
    await ui.card('2 of 2 jobs done').waitFor();
    await ui.press(ready(), 'Apply');
    await ui.toast('yarn.lock changed').waitFor();
    assert.equal(repo.git('diff', '--name-only', head), 'src/greeting.txt\nyarn.lock');
    assert.equal(repo.read('src/greeting.txt'), 'Good morning, all\n');
  });
});
