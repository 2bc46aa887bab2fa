import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { say, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf, statuses } from '../support/project';
import { scratchRepo } from '../support/scratch';
import { VENDORS } from '../support/vendors';
import { reviewOf } from './mean-finding';

const MEAN = 'export const mean = (xs) => xs.reduce((a, b) => a + b, 0) / xs.length;\n';
const WORK = {
  codex: { file: 'mean.js', content: MEAN },
  gemini: { file: 'max.js', content: 'export const max = (xs) => Math.max(...xs);\n' },
  opencode: { file: 'min.js', content: 'export const min = (xs) => Math.min(...xs);\n' },
};

const MODELS = { claude: /claude/, codex: /gpt/, gemini: /gemini/, opencode: /^model$/ };
const vendorOf = ({ model }) => Object.keys(MODELS).find((vendor) => MODELS[vendor].test(model));
const isReview = ({ text }) => text.includes('existing_code');

function model(request) {
  const vendor = vendorOf(request);
  const { write, answer } = VENDORS[vendor];
  if (isReview(request)) {
    const isOwnDiff =
      request.text.includes(MEAN.trim()) && !request.text.includes(WORK.gemini.content.trim());
    const review = reviewOf(isOwnDiff && MEAN.trim());
    return answer?.(review) ?? say(JSON.stringify(review));
  }
  return request.toolResults.length === 0 ? write(WORK[vendor].file, WORK[vendor].content) : say('Done.');
}

describe('dispatch with several real CLIs, against a scripted model', () => {
  it('has Codex, Gemini CLI and opencode implement, and Claude Code and Codex review', async function () {
    this.timeout(240_000);
    const jobs = Object.entries(WORK).map(([backend, { file }]) => [
      `by-${backend}`,
      { backend, write_allowed: [file], body: `Write ${file}.` },
    ]);
    const repo = scratchRepo({
      'plan.yaml': manifestOf(Object.fromEntries(jobs)),
      '.shardyard.yaml': stringify({
        backends: { codex: { kind: 'codex', model: 'gpt-5.5' } },
        reviewers: ['claude', 'codex'],
        review: { partition: false, factCheck: false, eachJob: true, runResult: false },
      }),
    });
    const work = async ({ run }) => {
      const { code, stdout, stderr } = await run([...SHARDYARD, 'dispatch', 'plan.yaml', '--json'], {
        cwd: repo.dir,
      });
      // Two vendors confirm a finding that asks for a fix, so the review blocks.
      assert.ok(code === 1 && stdout, stdout + stderr);
      const report = JSON.parse(stdout);
      assert.deepEqual(
        statuses(report),
        { 'by-codex': 'done', 'by-gemini': 'done', 'by-opencode': 'done' },
        stdout,
      );
      assert.deepEqual(
        report.findings.map((it) => [it.status, it.file_path, it.members.map(({ vendor }) => vendor).sort()]),
        [['confirmed', 'mean.js', ['claude', 'codex']]],
      );
    };
    await withOfflineModel(model, work, { clis: Object.keys(VENDORS) });
    for (const { file, content } of Object.values(WORK)) {
      assert.equal(repo.git('show', `shardyard/demo:${file}`), content.trim());
    }
  });
});
