import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { chooseModels, chosenModels } from '../../src/agents/editor-models/choice';
import { project, until } from '../support/project';
import { describeClicks, editor, inBothThemes, provider, show, showAfresh, ui } from './shared-window';
import { atSize } from './window-size';
import { workbench } from './workbench';

const GPT = { id: 'gpt-5', name: 'GPT-5' };
const CLEAN = { text: '{"findings": []}' };

const expenses = (write = { 'src/total.js': 'export const total = 1;\n' }) =>
  project({
    name: 'expenses',
    files: { 'src/rates.js': 'export const VAT = 20;\n' },
    jobs: {
      total: { title: 'Add up the receipts of a trip in its own currency', write_allowed: ['src/total*'] },
    },
    script: { total: { write } },
    reviewers: { claude: {} },
  });

function withGpt(repo, maxInputTokens = 128_000) {
  chooseModels(path.join(repo.dir, '.git'), [
    { ...GPT, provider: 'scripted', family: GPT.id, maxInputTokens },
  ]);
  return repo;
}

/** The server may miss a page's goodbye, and would then keep its extension host for hours. */
async function closeAnswering(page) {
  const { window } = provider.requests().at(-1);
  await page.goto('about:blank');
  spawnSync('kill', ['-KILL', String(window)]);
}

describeClicks("the editor's models", () => {
  atSize(1280, 800);
  after(() => provider.offer([]));

  it('offers a second vendor at the confirmation, asks for consent, and has the model review with tools', async () => {
    const models = [
      { id: 'claude-sonnet-4.5', name: 'Claude Sonnet 4.5' },
      { id: 'auto', name: 'Auto', family: 'gpt-5-mini' },
      { ...GPT, requiresAuthorization: true },
      { id: 'gemma-2', name: 'Gemma 2', maxInputTokens: 8000 },
    ];
    provider.offer(models, { text: 'OK' }, { calls: [['read_file', { path: 'src/rates.js' }]] }, CLEAN);
    const repo = expenses();
    await show(repo.dir);
    await repo.exits(0, 'materialize', 'plan.yaml');
    await ui.act(ui.row('Runs', /demo/i), 'Dispatch run', ui.dialog);
    await inBothThemes('models-offer');

    const choose = async (answer) => {
      await ui.press(ui.dialog, 'Add a Second Vendor…');
      await ui.pick('OpenAI: adds a vendor').click();
      await ui.pick('Anthropic: shares one vote with claude').waitFor();
      await ui.pick('Maker unknown: never counts as a second vendor').waitFor();
      assert.equal(await ui.pick('Gemma').count(), 0);
      await inBothThemes('models-choice');
      await ui.press(ui.prompt('should review'), 'OK');
      await ui.dialog.getByText('Let GPT-5 review').waitFor();
      await inBothThemes('models-consent');
      await ui.press(ui.dialog, 'Allow');
      await ui.dialog.getByText('wants to access the language models').waitFor();
      await ui.press(ui.dialog, answer);
    };
    await choose('Cancel');
    await ui.toast('GPT-5 was not added').waitFor();
    assert.deepEqual([provider.requests(), chosenModels(path.join(repo.dir, '.git'))], [[], []]);

    await choose('Allow');
    await ui.dialog.getByText(/GPT-5/).first().waitFor();
    await ui.press(ui.dialog, 'Dispatch');
    await ui.toast('ready to apply').waitFor();
    const [, first, second] = provider.requests();
    assert.deepEqual(first.tools, ['read_file', 'list_files', 'search_files']);
    assert.match(first.texts[0], /\+export const total = 1;/);
    assert.match(second.texts.at(-1), /1: export const VAT = 20;/);
    const vendors = repo.journal().flatMap((it) => (it.type === 'review-started' ? it.vendor : []));
    assert.deepEqual(vendors, ['claude', 'openai']);
  });

  it('waits for the model, takes no half answer after a cancel, reports a spent quota and refused access, and packs dense text smaller', async () => {
    provider.offer([]);
    const lines = Array.from({ length: 420 }, (_, n) => `${'金額'.repeat(20)} ${n}.`);
    const repo = withGpt(expenses({ 'src/total.txt': `${lines.join('\n')}\n` }), 16_000);
    const small = [{ ...GPT, maxInputTokens: 16_000 }];
    await show(repo.dir);
    const dispatch = repo.start(['dispatch', 'plan.yaml']);
    await ui.row('Runs', /Review waits for GPT-5/).waitFor();
    await inBothThemes('models-waiting');

    provider.offer(small, { ...CLEAN, hang: true });
    await until(() => provider.requests().length > 0);
    await repo.exits(0, 'cancel', 'demo');
    assert.match((await dispatch).output, /Run demo: cancelled/);
    assert.ok(!repo.journal().some((it) => it.type === 'review-answered' && it.reviewer !== 'claude'));

    provider.offer(small, {
      error: { name: 'ChatQuotaExceeded', message: 'You have used your monthly allowance.' },
    });
    const { output } = await repo.exits(1, 'dispatch', 'demo');
    assert.match(output, /scripted-gpt-5 is out of quota: You have used your monthly allowance/);
    assert.equal(provider.requests().length, 1);

    provider.offer(small, { error: { code: 'NoPermissions', message: 'No access.' } });
    const refused = await repo.json(1, 'dispatch', 'demo');
    assert.equal(refused.verdict, 'incomplete');
    assert.match(refused.reviewers.at(-1).error, /was refused access by VS Code/);

    provider.offer(small, CLEAN);
    assert.equal((await repo.json(0, 'dispatch', 'demo')).verdict, 'pass');
    const prompts = provider.requests().map((it) => it.texts[0]);
    assert.ok(prompts.every((it) => Buffer.byteLength(it) / 3 < 16_000));
    assert.deepEqual(
      lines.filter((line) => !prompts.some((it) => it.includes(line))),
      [],
    );
  });

  it('lets one of two windows answer, and another take over whenever that one closes', async () => {
    provider.offer([GPT], { text: '{"findings": [', hang: true }, { ...CLEAN, hang: true }, CLEAN);
    const repo = withGpt(expenses());
    await show();
    const other = await editor.page
      .context()
      .browser()
      .newPage({ extraHTTPHeaders: { 'Accept-Encoding': 'identity' } });
    await other.goto(`http://${editor.host}/?${new URLSearchParams({ folder: repo.dir })}`);
    const dispatch = repo.dispatch();
    // This window starts with nothing cached.
    await workbench(other)
      .status(/^\s*Shardyard:/)
      .waitFor({ timeout: 120_000 });
    await until(() => provider.requests().length > 0);
    await show(repo.dir);
    await ui.row('Runs', /in review/i).waitFor();
    assert.equal(provider.requests().length, 1);

    await closeAnswering(other);
    await until(() => provider.requests().length > 1);
    await other.close();
    await closeAnswering(editor.page);
    await until(() => repo.journal().at(-1).awaitsEditor);
    await showAfresh(repo.dir);
    assert.equal((await dispatch).verdict, 'pass');
    const windows = provider.requests().map((it) => it.window);
    assert.deepEqual([windows.length, new Set(windows).size], [3, 3]);
  });
});
