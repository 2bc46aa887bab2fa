import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { converse } from '../../src/agents/editor-models/conversation';
import { failureOf } from '../../src/agents/editor-models/failures';
import { makerOf } from '../../src/agents/editor-models/makers';
import { withEditorModels } from '../../src/agents/editor-models/reviewers';
import { openRepository } from '../../src/git/repository';
import { buildPackets } from '../../src/review/packets/packets';
import { readingTools } from '../../src/review/reading-tools';
import { filler, subjectOf } from '../review/support';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';

const model = (id, more = {}) => ({
  provider: 'copilot',
  id,
  family: id,
  name: id,
  maxInputTokens: 16_000,
  ...more,
});
const agent = (kind, more = {}) => ({ name: kind, kind, vendor: kind, command: [kind], ...more });

describe("a model of the editor's", () => {
  it('belongs to its maker, whoever serves it', () => {
    const cases = [
      [model('claude-sonnet-4.5'), 'Anthropic'],
      [model('us.anthropic.claude-opus-4-1-v1:0'), 'Anthropic'],
      [model('openai/claude-3.7-sonnet', { provider: 'openai' }), 'Anthropic'],
      [model('gpt-5.1-codex'), 'OpenAI'],
      [model('o3-mini'), 'OpenAI'],
      [model('models/gemini-2.5-pro'), 'Google'],
      [model('qwen2.5-coder:32b', { provider: 'ollama' }), 'Alibaba'],
      [model('auto', { family: 'gpt-5-mini' }), undefined],
      [model('oswe-vscode-prime', { name: 'Raptor mini' }), undefined],
      [model('team-model', { name: 'GPT-5' }), undefined],
      [model('gpt-4o', { name: 'Claude by proxy' }), undefined],
      [model('deepseek-r1-distill-llama-70b'), undefined],
      [model('gpt4all'), undefined],
    ];
    for (const [it, maker] of cases) assert.equal(makerOf(it)?.title, maker, it.id);
  });

  it("shares its maker's vote, and has none of its own when that is unknown", () => {
    const vendors = (agents, ids, heard?) =>
      withEditorModels(
        agents,
        ids.map((id) => model(id)),
        heard,
      )
        .reviewers.map((it) => it.vendor)
        .join(' ');
    assert.equal(vendors([agent('claude')], ['claude-opus-4', 'gpt-5', 'o3']), 'claude claude openai openai');
    assert.equal(vendors([agent('codex')], ['gpt-5']), 'codex codex');
    assert.equal(vendors([agent('claude', { vendor: 'work' })], ['claude-opus-4']), 'work work');
    assert.equal(vendors([agent('opencode', { model: 'openai/gpt-5' })], ['gpt-4.1']), 'opencode opencode');
    assert.equal(vendors([agent('claude')], ['auto']), 'claude claude');
    assert.equal(vendors([], ['auto', 'other']), 'unknown unknown');
    assert.equal(vendors([agent('claude')], ['auto', 'gpt-5']), 'claude openai');
    assert.equal(vendors([agent('codex')], ['gpt-5'], ['openai']), 'openai openai');
    assert.equal(vendors([], ['gpt-5'], ['codex']), 'codex');
  });

  it('fails in the class that says whether to wait', () => {
    const cases = [
      [{ code: 'NoPermissions' }, 'auth'],
      [{ code: 'Blocked' }, 'out_of_credits'],
      [{ code: 'Blocked', message: 'Blocked for making too many requests.' }, 'rate_limited'],
      [{ name: 'ChatQuotaExceeded', message: 'You have reached your monthly quota.' }, 'out_of_credits'],
      [{ name: 'ChatRateLimited' }, 'rate_limited'],
      [{ message: 'Message exceeds token limit.' }, 'context_length'],
      [{ name: 'Canceled' }, 'network'],
      [{ code: 'NotFound' }, 'other'],
    ];
    for (const [fields, cause] of cases)
      assert.equal(
        failureOf(Object.assign(new Error('No.'), fields)).failure.class,
        cause,
        JSON.stringify(fields),
      );
  });

  it('reads the commit and nothing else, and is told what a result leaves out', async () => {
    const outside = scratchFolder('outside');
    writeFiles(outside, { 'notes.txt': 'private' });
    const repo = scratchRepo({
      'src/a.js': 'one\r\nTwo -e\r\n',
      'long.txt': 'x'.repeat(5000),
      'b.bin': '\0',
    });
    symlinkSync(outside, path.join(repo.dir, 'out'));
    symlinkSync(`../${path.basename(outside)}/notes.txt`, path.join(repo.dir, 'up'));
    symlinkSync('src/a.js', path.join(repo.dir, 'in'));
    const { call } = readingTools(await openRepository(repo.dir), repo.commit());
    repo.write({ '.env': 'private', 'src/a.js': 'private' });

    for (const file of ['src/a.js', './src/../in'])
      assert.match(await call('read_file', { path: file }, 999), /\n1: one\n2: Two -e\n/);
    for (const file of ['out/notes.txt', 'up', '.env', '.git/config', '../x', `${outside}/notes.txt`])
      assert.match(
        await call('read_file', { path: file }, 999),
        /no such file|outside the reviewed commit/,
        file,
      );
    assert.equal(await call('search_files', { text: 'private' }, 999), 'There is nothing.');
    assert.match(await call('search_files', { text: 'two -e', path: 'src/' }, 999), /\nsrc\/a\.js:2:Two -e/);
    assert.equal(await call('search_files', { text: 'one', path: ':/*' }, 999), 'There is nothing.');
    assert.match(
      await call('list_files', { path: '.' }, 999),
      /\nb\.bin\nin\nlong\.txt\nout\nsrc\/a\.js\nup\n/,
    );
    assert.match(await call('list_files', { path: '..' }, 999), /outside/);
    assert.match(await call('read_file', { path: 'b.bin' }, 999), /binary/);
    assert.match(await call('read_file', {}, 999), /expected string/);
    assert.match(await call('write_file', {}, 999), /no such tool/);

    let read = '';
    for (let from = 1; from;) {
      const result = await call('read_file', { path: 'long.txt', from }, 1000);
      read += result.match(/x{9,}/g).join('');
      from = Number(/"from": (\d+)/.exec(result)?.[1]);
    }
    assert.equal(read.length, 5000);
  });

  it('is told of dropped tool results and of its last turn, and stops at its limits', async () => {
    const toolbox = { tools: [], call: async () => 'RESULT' };
    const reads = {
      text: '',
      calls: [{ id: '1', name: 'read_file', input: {} }],
      usage: { inputTokens: 10 },
    };
    const tooLong = { error: 'is full', failure: { class: 'context_length' } };
    const talk = async (replies, more = {}) => {
      const sent = [];
      const send = async ({ rounds }) => ({ reply: replies[sent.push(JSON.stringify(rounds)) - 1] ?? reads });
      return {
        sent,
        ...(await converse({ model: model('x'), prompt: 'Q', toolbox, send, record() {}, ...more })),
      };
    };
    const roomy = await talk([reads, reads, tooLong, { text: 'A', calls: [] }]);
    assert.deepEqual([roomy.answer, roomy.usage.inputTokens], ['A', 20]);
    assert.match(roomy.sent[3], /result is left out.*RESULT/);
    assert.equal((await talk([reads, tooLong, tooLong])).failure.class, 'context_length');
    const endless = await talk([]);
    assert.deepEqual([endless.failure.class, endless.sent.length], ['turns', 12]);
    assert.deepEqual(endless.sent.map((it) => it.includes('Answer now')).indexOf(true), 11);
    const poor = await talk([], { limit: { tokens: 15 } });
    assert.deepEqual([poor.failure.class, poor.sent.length], ['budget', 2]);
  });

  it('gets every line of the task and the diff within its limit, or no packet at all', async () => {
    const [brief, diff] = [filler('task', 20_000), filler('code', 30_000)];
    const subject = { ...(await subjectOf({ a: '' }, { 'big.js': diff })), brief };
    const prompts = (await buildPackets(subject, 28_000)).packets.map((it) => it.prompt);
    assert.deepEqual(
      prompts.filter((it) => it.length > 28_000),
      [],
    );
    const all = prompts.join('');
    assert.deepEqual(
      (brief + diff).split('\n').filter((line) => !all.includes(line)),
      [],
    );
    await assert.rejects(buildPackets(subject, 12_000), /no room for the diff/);
  });
});
