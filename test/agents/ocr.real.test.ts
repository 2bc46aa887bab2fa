import assert from 'node:assert/strict';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { pinnedCli } from '../support/agent-clis';
import { driverCommand } from '../support/driver';
import { httpError, useTool, withOfflineModel } from '../support/offline';
import { scratchFolder, scratchRepo } from '../support/scratch';

const DRIVER = driverCommand(path.join(__dirname, 'contract-call.ts'));
const usage = { input_tokens: 100, output_tokens: 10 };
const QUOTE = 'let b = a / 0;';
const COMMENT = useTool('code_comment', {
  comments: [
    {
      ...{ path: 'a.js', content: 'Divides by zero.', category: 'bug', severity: 'high' },
      ...{ existing_code: QUOTE, suggestion_code: 'let b = a;' },
    },
  ],
});
const FINDING = {
  ...{ type: 'bug', criticality: 'high', description: 'Divides by zero.' },
  ...{ resolution: 'Suggested code:\nlet b = a;', existing_code: QUOTE },
  ...{ file_path: 'a.js', line_range: { start: 2, end: 2 } },
};

describe('the real ocr, against a scripted model', () => {
  async function review(changes, steps, more = {}) {
    const repo = scratchRepo({ 'a.js': 'let a = 1;\n' });
    const range = { base: repo.git('rev-parse', 'HEAD'), commit: repo.commit(changes) };
    const backend = { name: 'ocr', kind: 'ocr', vendor: 'ocr', command: [pinnedCli('ocr')] };
    const call = {
      ...{ role: 'review', prompt: '', range, effort: 'low', env: {}, job: 'cart', attempt: 1, ...more },
      ...{ cwd: repo.dir, transcript: path.join(scratchFolder(), 'transcript.log') },
    };
    const { code, stdout, stderr, models } = await withOfflineModel(
      steps,
      async ({ run, requests }) => ({
        ...(await run(DRIVER, { input: JSON.stringify({ backend, call }) })),
        models: requests.map((it) => it.model),
      }),
      { clis: ['ocr'], programs: { bwrap: bwrapPath() } },
    );
    assert.equal(code, 0, stderr);
    assert.equal(repo.git('status', '--porcelain', '--ignored'), '');
    const report = JSON.parse(stdout);
    return { ...JSON.parse(report.answer), ...report, models };
  }

  const CHANGE = { 'a.js': `let a = 1;\n${QUOTE}\n`, 'notes.md': 'Notes\n' };

  it('gives its comments as findings, with coverage and usage, in the sandbox', async () => {
    const steps = [COMMENT, useTool('task_done', { state: 'DONE' }), useTool('approve_all_comments', {})];
    const metered = steps.map((step) => ({ ...step, usage }));
    const report = await review(CHANGE, metered, { sandbox: true, model: 'chosen' });
    assert.deepEqual([report.error, report.findings, report.models[0]], [undefined, [FINDING], 'chosen']);
    assert.deepEqual(report.usage, { inputTokens: 300, outputTokens: 30 });
    assert.deepEqual(report.coverage, {
      reviewed: ['a.js'],
      skipped: [{ path: 'notes.md', reason: 'filtered by path/extension rules' }],
    });
    assert.ok(report.activity.length > 0);
  });

  it('fails with the provider’s error, and keeps the comments that came before it', async () => {
    const { error, failure, findings } = await review(CHANGE, [COMMENT, httpError(401, 'invalid api key')]);
    assert.match(error, /^ocr did not finish reviewing a\.js/);
    assert.deepEqual([failure, findings], [{ class: 'auth' }, [FINDING]]);
  });

  it('does not pass a change that it skipped', async () => {
    const { error, failure } = await review({ 'rate-limit.md': 'Notes\n' }, []);
    assert.match(error, /^ocr reviewed nothing/);
    assert.deepEqual(failure, { class: 'other' });
  });
});
