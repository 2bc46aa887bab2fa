import assert from 'node:assert/strict';
import { appendFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { answer, CODE, division, removal } from '../run/reviews';
import { manifestOf, project } from '../support/project';
import { scratchFolder } from '../support/scratch';
import { describeClicks, editor, inBothThemes, show, ui } from './shared-window';
import { runInTerminal } from './terminal';

const HOSTILE = '$(zap) <b>bold</b> [go](command:workbench.action.quit) \u001b[31m';
const SPELLED = HOSTILE.replace('\u001b', '\\u001b');
const line = (text) => editor.page.locator('.editor-instance .view-line', { hasText: text }).first();

describeClicks('steering a run', () => {
  it('decides path by path, follows a transcript, pauses, takes over, cancels and retries', async () => {
    const notes = Array.from({ length: 40 }, (_, n) => `note ${n}\n`).join('');
    const judged = answer({
      findings: [],
      criteria: [{ id: 1, met: false, evidence: 'No total is printed.' }],
    });
    const jobs = {
      a: 'a.txt',
      b: 'b.txt',
      c: { write_allowed: ['c.txt'], depends_on: ['b'], title: HOSTILE },
    };
    const repo = project({
      name: 'dépôt à moi',
      files: {
        'plan.yaml': manifestOf(jobs, { acceptance_criteria: ['It prints a total.'] }),
        'sous dossier/notes é.txt': notes,
      },
      script: {
        a: {
          write: {
            'a.txt': 'a\n',
            'extra.txt': 'x\n',
            'sous dossier/notes é.txt': notes.replace('note 30', 'mine'),
          },
        },
        b: {
          write: { 'b.txt': 'half\n' },
          print: `${HOSTILE}\n`,
          sh: 'until test -e "$SIGNALS/more"; do sleep 0.1; done; echo Later words',
          wait: 'never',
        },
        c: [{ signal: 'c works', wait: 'never' }, { write: { 'c.txt': 'c\n' } }],
      },
      reviewers: {
        judge: { '@integration': { sh: `echo '{"costUsd": 0.25}' > "$SHARDYARD_REPORT"`, ...judged } },
      },
      config: { onViolation: 'continue' },
    });
    const { page } = editor;
    await show(path.join(repo.dir, 'sous dossier'));
    await ui.widenSidebar(150);
    await ui.pane('Runs').getByText('No runs yet.').waitFor();
    const cli = repo.start(['dispatch', 'plan.yaml']);

    await ui.row('Runs', /^b:.*running.* · \d+ s · agent/).waitFor();
    await ui.status('Shardyard: 1 decision').waitFor();
    await page.getByRole('tab', { name: /^Shardyard.*1 decision waits for you/ }).waitFor();
    assert.ok((await ui.row('Runs', /^c:.*waits for b/).innerText()).includes(SPELLED));
    await ui.press(ui.card('a wrote outside its scope'), 'extra.txt');
    const threads = page.locator('.multiDiffEditor .review-widget');
    await threads.filter({ hasText: 'added' }).waitFor();
    await threads.filter({ hasText: 'modified' }).waitFor();
    await inBothThemes('strays');
    await ui.press(threads.filter({ hasText: 'modified' }), 'Approve this file');
    await threads.filter({ hasText: 'Approved: this change is kept' }).waitFor();
    await ui.card('notes é.txt').waitFor({ state: 'detached' });
    await ui.press(ui.card('extra.txt'), 'Drop');
    await ui.row('Runs', /^a:.*done/).waitFor();
    assert.deepEqual(repo.landed(), ['a.txt', 'sous dossier/notes é.txt']);
    await ui.status('Shardyard: 1/3').waitFor();
    await editor.tidy();

    await ui.act(ui.row('Runs', /^b:/), 'Open transcript', line('Attempt 1, agent'));
    assert.equal((await line('bold').innerText()).replaceAll('\u00a0', ' '), SPELLED);
    repo.signal('more');
    await line('Later words').waitFor();
    await ui.act(ui.row('Runs', /^b:/), 'Pause job', ui.row('Runs', /^b:.*pending, paused/));
    await cli;
    await ui.choose(ui.row('Runs', /^b:/), 'Take over', ui.prompt('Work on b yourself'));
    await ui.prompt('Work on b yourself').getByText('In a terminal').click();
    await ui.row('Runs', /^b:.*taken over by you/).waitFor();
    await runInTerminal(page, 'echo mine >> b.txt; echo $((40 + 2)) done', '42 done');
    await inBothThemes('take-over');
    await editor.runCommand('Terminal: Kill All Terminals');
    await ui.act(ui.row('Runs', /^b:/), 'Hand back', ui.row('Runs', /^b:.*done.*by hand/));
    assert.equal(repo.landed('b.txt'), 'half\nmine');

    await repo.signalled('c works');
    await ui.act(ui.row('Runs', /^demo/), 'Pause run', ui.row('Runs', /^demo.*pausing/));
    await ui.choose(ui.row('Runs', /^c:/), 'Cancel job', ui.status('Shardyard: paused'));
    await ui.choose(
      ui.row('Runs', /^demo/),
      'Retry failed and cancelled jobs',
      ui.row('Runs', /^c:.*pending, paused/),
    );
    await ui.act(
      ui.row('Runs', /^demo.*paused/),
      'Resume run',
      ui.row('Runs', /^demo, 3\/3, review found problems/),
    );
    await ui.row('Runs', 'judge, No total is printed.').waitFor();
    // The cost appears when the runner has gone, which is the last redraw.
    await ui.row('Runs', /^demo.*at least \$0\.25/).waitFor();

    await ui.expand(ui.row('Runs', /^a:/));
    await ui.expand(await ui.reach('Runs', 'Changed files, 2 files'));
    await (await ui.reach('Runs', 'notes é.txt, sous dossier · modified')).click();
    await page.locator('.monaco-diff-editor .view-line', { hasText: 'mine' }).waitFor();
    await editor.runCommand('Shardyard: Show log');
    await page.locator('.part.panel .view-line', { hasText: 'demo: c landed 1 file' }).waitFor();
    await inBothThemes('job');

    const [c] = repo.journal()[0].spec.manifest.jobs.slice(-1);
    const parts = Array.from({ length: 101 }, (_, n) => ({
      ...c,
      id: `b.${n}`,
      owner: 'b',
      parent: 'b',
      mends: [],
    }));
    const added = { at: new Date().toISOString(), type: 'jobs-added', jobs: parts };
    await ui.collapse(await ui.reach('Runs', /^a:/));
    appendFileSync(path.join(repo.dir, '.git/shardyard/demo/journal.jsonl'), `${JSON.stringify(added)}\n`);
    await ui.row('Runs', /^demo, 3\/104/).waitFor();
    await ui.expand(await ui.reach('Runs', /^b:/));
    await ui.expand(await ui.reach('Runs', 'Jobs 101 to 101, 1 pending'));
    assert.equal(await (await ui.reach('Runs', /^b\.100:/)).getAttribute('aria-level'), '4');

    await show(repo.journal().find((it) => it.type === 'taken-over').folder);
    await ui.pane('Plans').getByText("This is a job's worktree.").waitFor();
  });

  it('reviews the changes of a linked worktree that is open beside its repository', async () => {
    const wrong = {
      criticality: 'medium',
      type: 'style',
      description: 'It calls an undefined helper.',
      existing_code: 'helper();',
    };
    const both = { findings: [...division('fix').findings, ...division('fix', wrong).findings] };
    const repo = project({
      files: { 'docs/plans/idea.md': '### Task 1: One\n\n**Files:**\n- Create: `one.txt`\n' },
      reviewers: {
        alpha: { change: [both, removal(2)] },
        beta: { change: [division('accept'), removal()] },
      },
      config: { review: { partition: false } },
    });
    const linked = path.join(scratchFolder(), 'thème lié');
    repo.git('worktree', 'add', '-b', 'topic', linked);
    writeFileSync(path.join(linked, 'a.js'), CODE);
    writeFileSync(path.join(linked, 'package-lock.json'), '{}\n');
    await show(repo.dir, linked);
    await ui.widenSidebar(150);
    await ui.row('Plans', 'thème lié').waitFor();
    await ui.pane('Runs').hover();
    await ui.press(ui.pane('Runs').locator('.pane-header'), 'Review changes');
    await ui.prompt('Which repository?').waitFor();
    await ui.answer('thème');
    await ui.dialog.getByText('Changes of topic since main: review 2 files').waitFor();
    assert.deepEqual(repo.calls(), []);
    await ui.press(ui.dialog, 'Review');

    await ui.press(ui.toast('review found problems'), 'Show Decisions');
    await ui.status('Shardyard: 1 decision').waitFor();
    await ui.row('Runs', 'Spec compliance, passed').waitFor();
    await ui.row('Runs', 'Code quality, blocks Apply').waitFor();
    // Before any scrolling, which pins a copy of the run's row to the top.
    assert.equal(
      await ui
        .pane('Runs')
        .getByRole('treeitem', { name: /review-topic/ })
        .count(),
      1,
    );
    await ui.expand(ui.row('Runs', 'Removed by the fact-check, 1 finding'));
    await ui.expand(await ui.reach('Runs', 'Not reviewed, 1 file'));
    await ui.row('Runs', /^package-lock\.json, \w/).waitFor();
    await ui.reach('Runs', /^It calls an undefined helper\., No such call/);
    await ui.act(await ui.reach('Runs', /^Review, /), 'Open review report', line('topic'));
    await inBothThemes('review');
    await ui.press(ui.card('The reviewers disagree'), 'Take a side…');
    await ui.prompt('alpha').waitFor();
  });
});
