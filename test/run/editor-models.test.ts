import assert from 'node:assert/strict';
import path from 'node:path';
import { chooseModels } from '../../src/agents/editor-models/choice';
import { Exchange } from '../../src/agents/editor-models/exchange';
import { NOT_ALLOWED } from '../../src/agents/editor-models/failures';
import { listFolder } from '../../src/base/files';
import { project, until } from '../support/project';

const GPT = { provider: 'copilot', id: 'gpt-5', family: 'gpt-5', name: 'GPT-5', maxInputTokens: 128_000 };
const answer = (fields) => ({
  text: JSON.stringify(fields),
  calls: [],
  usage: { inputTokens: 100, outputTokens: 5 },
});

/** Takes the next request of a runner, as a window does. */
async function nextRequest(repo, runner, run = 'demo') {
  const folder = path.join(repo.dir, '.git/shardyard', run);
  const exchange = await until(() => Exchange.offeredBy(runner.child.pid, folder)[0]);
  const lock = exchange.take();
  assert.equal(exchange.take(), undefined);
  const reply = (it) => {
    exchange.reply(it);
    lock.release();
  };
  return { ...exchange.readRequest(), reply, leave: () => lock.release() };
}

describe("a review by one of the editor's models", () => {
  it('waits for a window through a pause and a crash, holds up no other, and is no pass until it is answered', async () => {
    const repo = project({
      jobs: { a: 'a.js', b: 'b.js', c: 'c.js' },
      reviewers: { claude: {} },
      config: { maxParallel: 1, budget: { run: '10m tokens' } },
    });
    const doctor = async () =>
      (await repo.json(0, 'doctor')).checks.find((it) => it.name === 'editor models');
    assert.match((await doctor()).detail, /none is a reviewer.*Choose models of the editor/);
    chooseModels(path.join(repo.dir, '.git'), [GPT]);
    assert.match((await doctor()).detail, /^GPT-5 \(OpenAI, through copilot\)/);

    const first = repo.start(['dispatch', 'plan.yaml']);
    await first.prints(/waits for a VS Code window that has GPT-5/);
    await until(() => repo.journal().filter((it) => it.type === 'review-finished').length === 4);
    const { output } = await repo.start(['status', 'demo']);
    assert.match(output, /Run demo: waiting for a VS Code window that has GPT-5[^]*shardyard pause demo/);
    const waiting = JSON.parse((await repo.start(['status', 'demo', '--json'])).stdout);
    assert.deepEqual([waiting.verdict, waiting.awaited_models], ['pending', ['GPT-5']]);
    await repo.exits(0, 'pause', 'demo');
    assert.match((await first).output, /Run demo: paused/);
    assert.match((await repo.exits(1, 'apply', 'demo')).output, /review is incomplete/);

    const second = repo.start(['dispatch', 'demo']);
    await second.prints(/waits for a VS Code window/);
    second.child.kill('SIGKILL');
    await second;

    const third = repo.start(['dispatch', 'demo', '--json']);
    (await nextRequest(repo, third)).reply(NOT_ALLOWED);
    const refused = JSON.parse((await third).stdout);
    assert.deepEqual([refused.verdict, refused.awaited_models], ['incomplete', []]);
    assert.equal(refused.budget.charged.tokens, waiting.budget.charged.tokens);

    const last = repo.start(['dispatch', 'demo', '--json']);
    (await nextRequest(repo, last)).leave();
    for (let panels = 0; panels < 4; panels++)
      (await nextRequest(repo, last)).reply(answer({ findings: [] }));
    assert.equal(JSON.parse((await last).stdout).verdict, 'pass');
  });

  it("hides secrets from its prompt and tools, and is no second vendor to its maker's agent", async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const fault = {
      description: 'total() skips the last price.',
      criticality: 'medium',
      file_path: 'pay.js',
      line_range: [2, 2],
    };
    const repo = project({ reviewers: { claude: { change: { findings: [fault] } } } });
    chooseModels(path.join(repo.dir, '.git'), [
      { ...GPT, id: 'claude-opus-4', family: 'claude-opus-4', name: 'Opus' },
    ]);
    repo.write({ 'pay.js': `const key = '${token}';\nconst total = 1;\n` });

    const review = repo.start(['review', '--json']);
    const run = await until(() => listFolder(path.join(repo.dir, '.git/shardyard'))[0]);
    const calls = [
      { id: '1', name: 'read_file', input: { path: 'pay.js' } },
      { id: '2', name: 'search_files', input: { text: 'const key' } },
    ];
    (await nextRequest(repo, review, run)).reply({ text: '', calls });
    const { prompt, rounds, reply } = await nextRequest(repo, review, run);
    for (const text of [prompt, ...rounds[0].calls.map((it) => it.result)])
      assert.match(text, /const key = '\[secret hidden\]'/);
    reply(answer({ findings: [fault] }));
    const { findings } = JSON.parse((await review).stdout);
    const { status, members } = findings.find((it) => it.description === fault.description);
    assert.deepEqual([status, members.map((it) => it.vendor)], ['unconfirmed', ['claude', 'claude']]);
  });
});
