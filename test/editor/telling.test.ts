import assert from 'node:assert/strict';
import { project } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

const QUESTION = `ESCALATE: QUESTION: Where should sessions be stored?

The plan names both stores, and $(zap) only Postgres is in docker-compose.yml.
OPTION: Redis, with a new service
OPTION: Postgres`;

describeClicks('talking with an agent', () => {
  it('answers its questions by a click and in words, and tells it more from its row and transcript', async () => {
    const repo = project({
      jobs: { sessions: { title: 'Keep users signed in', write_allowed: ['sessions.txt'] } },
      script: {
        sessions: [
          { write: { 'sessions.txt': 'half\n' }, print: QUESTION },
          { print: 'ESCALATE: QUESTION: How long does a session last?' },
          { print: 'Writing the table.\n', signal: 'third', wait: 'never' },
          { print: 'Adding the index.\n', signal: 'fourth', wait: 'never' },
          { sh: 'echo whole >> sessions.txt', print: 'ASSUMED: expired rows are deleted daily\n' },
        ],
      },
    });
    await repo.dispatch(3);
    await show(repo.dir);
    await ui.toast('sessions asks: Where should sessions be stored?').waitFor();
    const asked = ui.card(/sessions asks.*be stored\?.*\$\(zap\) only Postgres is in docker-compose\.yml\./);
    await asked.waitFor();
    await inBothThemes('question');
    await ui.press(asked, 'Postgres');
    await ui.press(ui.card(/How long does a session last\?/), 'Answer…');
    await ui.prompt('Answer sessions').waitFor();
    await editor.page.locator('.view-line', { hasText: 'How long does a session last?' }).waitFor();
    await ui.answer('Thirty days.');

    await repo.signalled('third');
    const running = ui.row('Runs', /^sessions:.*running/);
    await ui.act(running, 'Tell the agent', ui.prompt('Tell the agent of sessions'));
    await ui.answer('Add an index.');
    await repo.signalled('fourth');
    await ui.act(running, 'Open transcript', editor.page.locator('.view-line', { hasText: 'Add an index.' }));
    await ui.press(editor.page.locator('.editor-actions'), 'Tell the agent');
    await ui.prompt('Tell the agent of sessions').waitFor();
    await inBothThemes('tell');
    await ui.answer('Make it unique.');
    await ui.card(/Ready to apply.*Job sessions assumed: expired rows are deleted daily/).waitFor();

    assert.equal(repo.landed('sessions.txt'), 'half\nwhole');
    assert.match(
      repo.calls({ attempt: 5 })[0].prompt,
      /be stored\?[^]*says: Postgres[^]*last\?[^]*says: Thirty days\.[^]*says: Add an index\.[^]*says: Make it unique\./,
    );
  });
});
