import assert from 'node:assert/strict';
import { TOKEN } from '../support/github-server';
import { project, until } from '../support/project';
import { describeClicks, editor, github, inBothThemes, show, ui } from './shared-window';

const [FIRST, SECOND] = ['docs/plans/demo.md', 'docs/plans/more.md'];
const planOf = (title) =>
  `# ${title}\n\n### Task 1: ${title}\n\n**Files:**\n- Create: \`a.txt\`\n\n- [ ] Write it\n`;
const writes = (text) => ({ write: { 'a.txt': text } });

describeClicks('finishing a run', () => {
  it('opens a pull request with the sign-in, continues the run, squashes it and ticks the plan', async () => {
    const repo = project({
      files: { [FIRST]: planOf('Greet'), [SECOND]: planOf('Wave') },
      script: {
        'task-1': writes('hello\n'),
        'follow-up-1': writes('hello, CI\n'),
        'follow-up-2-task-1': writes('hello and goodbye\n'),
      },
      reviewers: { judge: {} },
    });
    github.attach(repo);
    repo.commit({}, 'Only here');
    const { run_id: id } = await repo.json(0, 'dispatch', FIRST);
    const run = (state = '') => ui.row('Runs', new RegExp(`^${id}, ${state}`));
    await show(repo.dir);
    await ui.widenSidebar(150);

    await ui.act(run(), 'Create pull request', ui.dialog.getByText('to github.test/acme/app?'));
    await inBothThemes('push');
    await ui.press(ui.dialog, 'Push and Create Draft');
    await ui.press(ui.dialog.filter({ hasText: 'wants to sign in' }), 'Allow');
    await ui.dialog.getByText(/also hold 1 commit .* Only here/).waitFor();
    await inBothThemes('other-commits');
    assert.equal(github.git('branch', '--list', 'shardyard/*'), '');
    await ui.press(ui.dialog, 'Push Them Too');
    await ui.toast('Pull request #1 was opened').waitFor();
    assert.deepEqual(
      github.pulls.map((it) => [it.head.ref, it.draft]),
      [[`shardyard/${id}`, true]],
    );
    await ui.row('Runs', 'Pull request #1').waitFor();

    for (const [source, question, answer, job] of [
      ['A sentence', 'What should the agent do?', 'Add a comma.', /follow-up-1: Add a comma/],
      ['A plan', SECOND, 'more', /follow-up-1-task-1: Wave/],
    ]) {
      await ui.choose(run(), 'Continue run', ui.pick(source));
      await ui.pick(source).click();
      await ui.prompt(question).waitFor();
      await ui.answer(answer);
      await ui.dialog.getByText(job).waitFor();
      await ui.press(ui.dialog, 'Cancel');
    }

    github.setCi('*', { checks: { 'spell check': 'failure' } });
    await ui.choose(run(), 'Continue run', ui.pick('Failing CI'));
    await inBothThemes('continue');
    await ui.pick('Failing CI').click();
    await ui.dialog.getByText(/follow-up-1: Make the failing CI checks pass/).waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await run('2/2, ready').waitFor();
    assert.match(repo.calls({ job: 'follow-up-1', role: 'implement' })[0].prompt, /spell check/);
    await ui.row('Runs', 'Pull request #1, lacks the newest work').waitFor();

    await ui.act(ui.row('Plans', /^more/), 'Dispatch plan', ui.dialog.getByText(/is still open/));
    await inBothThemes('overlap');
    await ui.press(ui.dialog, 'Continue That Run');
    await ui.dialog.getByText(/follow-up-2-task-1: Wave/).waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await run('3/3, ready').waitFor();

    await editor.tidy();
    await ui.act(run(), 'Create pull request', ui.dialog.getByText('updates pull request #1'));
    await ui.press(ui.dialog, 'Push and Update');
    await ui.toast('Pull request #1 was updated').waitFor();
    assert.equal(github.git('show', `shardyard/${id}:a.txt`), 'hello and goodbye');

    await ui.choose(run(), 'Apply as…', ui.pick('Squash'));
    await inBothThemes('apply-as');
    await ui.pick('Squash').click();
    await ui.press(ui.toast(`Squashed shardyard/${id} into main.`), 'Tick Finished Tasks');
    await editor.page.locator('.view-line', { hasText: /\[x\]\sWrite/ }).waitFor();
    assert.equal(repo.git('rev-list', '--count', 'origin/main..main'), '2');
    assert.equal(repo.git('show', 'HEAD:a.txt'), 'hello and goodbye');

    // The review of a branch reads CI, and its runner has no token but the one that the editor lends.
    repo.git('commit', '--quiet', '--all', '--message', 'Tick the plan');
    repo.git('checkout', '--quiet', '-b', 'topic');
    repo.git('branch', '--force', 'main', 'origin/main');
    await editor.runCommand('Shardyard: Review changes');
    await ui.press(ui.dialog, 'Review');
    await until(() => github.requests.some((it) => it.line.includes(repo.git('rev-parse', 'HEAD'))));
    assert.deepEqual([...new Set(github.requests.map((it) => it.headers.authorization))], [`token ${TOKEN}`]);
    await ui.toast(/Run .*review-topic/).waitFor();

    repo.git('remote', 'remove', 'origin');
    await ui.choose(run(), 'Create pull request', ui.toast('Nothing was pushed. There is no remote'));
    await editor.page.locator('.multiDiffEditor .view-line', { hasText: 'goodbye' }).waitFor();
    await editor.page.getByRole('tab', { name: /^Pull request of/ }).waitFor();
    await inBothThemes('local-pull-request');
  });
});
