import assert from 'node:assert/strict';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';

describeClicks("the user's own clicks and edits", () => {
  it('approves one file at a double click, and says when a notification is out of date', async () => {
    const write = { 'a.txt': 'a\n', 'one.txt': '1\n', 'secret.txt': '2\n', 'three.txt': '3\n' };
    const repo = project({ jobs: { a: 'a.txt' }, script: { a: { write } } });
    const decided = () => repo.journal().flatMap((it) => (it.type === 'decided' ? it.paths : []));
    await repo.dispatch(3);
    await show(repo.dir);
    await ui.press(ui.toast('a wrote outside its scope'), 'Review Changes');
    const question = ui.toast('May a change');
    await question.waitFor();

    const row = ui.card('a wrote outside').getByRole('listitem').filter({ hasText: 'one.txt' });
    await row.waitFor();
    // The note in the status bar fades, so it is looked for at each change of the page.
    const watch = await editor.page.locator('.monaco-workbench').evaluateHandle((all) => {
      const seen = { refusal: false };
      new all.ownerDocument.defaultView.MutationObserver((_, observer) => {
        seen.refusal = /second half of a double click|just as you clicked/.test(all.textContent);
        if (seen.refusal) observer.disconnect();
      }).observe(all, { subtree: true, childList: true, characterData: true });
      return seen;
    });
    // By the second click, the next file's button has moved under the pointer. Only the page can click that soon.
    await row.evaluate((first) => {
      for (const it of [first, first.nextElementSibling]) it.querySelector('button.small').click();
    });
    await until(() => watch.evaluate((seen) => seen.refusal));
    await row.waitFor({ state: 'detached' });

    await ui.press(question, 'Drop');
    await ui.toast(/out of date\. You have approved one\.txt\. What a still needs/).waitFor();
    await inBothThemes('stale-notification');
    assert.deepEqual(decided(), ['one.txt']);
  });

  it("keeps a finding on the user's file until its fix is applied", async () => {
    const line_range = { start: 2, end: 2 };
    const finding = { description: 'The card number is logged.', file_path: 'pay.js', line_range };
    const review = { change: { findings: [{ ...finding, criticality: 'high', disposition: 'fix' }] } };
    const repo = project({
      reviewers: { first: review, second: review },
      script: { 'fix-1': { write: { 'pay.js': 'pay(card);\nlog(order);\n' } } },
    });
    repo.write({ 'pay.js': 'pay(card);\nlog(card);\n' });
    await repo.exits(1, 'review', '--fix-rounds', '1', '--yes');
    await show(repo.dir);
    await editor.runCommand('Problems: Focus on Problems View');
    const problem = ui.problem(/^Error: \[Fix ready to apply\] The card number.* at line 2/);
    await problem.click();
    const lens = editor.page.locator('.codelens-decoration').getByText('Apply the run');
    await lens.waitFor();
    await inBothThemes('fix-not-applied');
    await lens.click();
    await until(async () => {
      if (await ui.dialog.isVisible())
        await ui.dialog
          .getByRole('button', { name: /^Apply/ })
          .first()
          .click();
      return repo.read('pay.js').includes('log(order)');
    });
    await problem.waitFor({ state: 'detached' });
  });
});
