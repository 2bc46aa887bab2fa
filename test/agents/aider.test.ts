// Aider itself is never run here. The stand-in prints what Aider's documentation and source say it prints.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { callAgent } from '../../src/agents/call';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';
import { scriptedCall } from './scripted-call';

const STAND_IN = `const fs = require('node:fs');
const args = process.argv.slice(2);
const message = fs.readFileSync(args.find((arg) => arg.startsWith('--message-file=')).slice(15), 'utf8');
fs.writeFileSync(process.env.HOME + '/call.json', JSON.stringify({ args, message }));
console.log(process.env.SAYS);
if (process.env.HANGS) setInterval(() => {}, 1000);
`;
const BANNER = 'Aider v0.86.1\nModel: gpt-4o with diff edit format\nGit repo: .git with 3 files\n\n';
const DONE = `${BANNER}Done.\n\nTokens: 900 sent, 20 received.`;

describe('the Aider adapter, with a scripted stand-in', () => {
  let repo, home;
  beforeEach(() => {
    repo = scratchRepo({ 'a.js': '', '-b.js': '', 'locked.js': '', 'src/c.js': '' });
    home = scratchFolder('home');
    writeFiles(home, { 'aider.cjs': STAND_IN });
  });

  async function ask(says, { env, ...call } = {}) {
    const command = [process.execPath, path.join(home, 'aider.cjs')];
    const report = await callAgent(
      { name: 'aider', kind: 'aider', vendor: 'aider', command },
      {
        ...{ role: 'implement', prompt: 'Do the task.', job: 'greet', attempt: 1, cwd: repo.dir },
        env: { HOME: home, SAYS: says, ...env },
        transcript: path.join(home, 'transcript.log'),
        ...call,
      },
    );
    return { ...report, ...JSON.parse(readFileSync(path.join(home, 'call.json'), 'utf8')) };
  }
  const valuesOf = (args, name) =>
    args.filter((arg) => arg.startsWith(`--${name}=`)).map((arg) => arg.slice(name.length + 3));

  it('hands it the existing files that the scope names, and lets it commit nothing', async () => {
    const scope = { allow: ['{a,-b}.js', 'locked.js', 'new.js', 'src/**'], deny: ['locked.js'], advice: '' };
    const { args, message, answer, error } = await ask(DONE, { scope });
    assert.deepEqual([error, message, answer], [undefined, 'Do the task.', 'Done.']);
    assert.deepEqual(valuesOf(args, 'file'), ['a.js', '-b.js']);
    assert.ok(args.includes('--no-auto-commits') && !args.includes('--dry-run'));
  });

  it('resumes from the same history file, which lies outside the worktree', async () => {
    const first = await ask(DONE);
    const fix = await ask(DONE, { session: first.session });
    const other = await ask(DONE);
    const [history, resumed, fresh] = [first, fix, other].flatMap(({ args }) =>
      valuesOf(args, 'chat-history-file'),
    );
    assert.ok(history.startsWith(home));
    assert.equal(resumed, history);
    assert.notEqual(fresh, history);
    assert.deepEqual(
      [first, fix].map(({ args }) => args.includes('--restore-chat-history')),
      [false, true],
    );
  });

  it('only asks in every other role', async () => {
    for (const role of ['review', 'partition', 'plan']) {
      const { args } = await ask(DONE, { role });
      assert.ok(args.includes('--chat-mode=ask') && args.includes('--dry-run'), role);
    }
  });

  it('keeps a prompt from being run as a command', async () => {
    for (const prompt of ['/run ls', ' !ls']) {
      assert.equal((await ask(DONE, { prompt })).message, `Task:\n${prompt}`);
    }
  });

  it('answers with the last reply, adds up the tokens and takes the cost once', async () => {
    const { answer, usage } = await ask(`${BANNER}Show me a.js.
Tokens: 2.5k sent, 10 received. Cost: $0.01 message, $0.01 session.
{"findings": []}
Tokens: 12k sent, 1.0k cache write, 2.0k cache hit, 1.1k received.
Cost: $0.04 message, $0.05 session.`);
    assert.equal(answer, '{"findings": []}');
    assert.deepEqual([usage.inputTokens, usage.outputTokens, usage.costUsd], [14_500, 1110, 0.05]);
    assert.equal((await ask(DONE)).usage.costUsd, undefined);
  });

  it("leaves the model's thinking out of the answer", async () => {
    const thought = '--------------\n► **THINKING**\n\n{"findings": []}\n\n------------\n► **ANSWER**\n\n';
    assert.equal((await ask(DONE.replace('Done.', `${thought}Done.`))).answer, 'Done.');
  });

  it('names no more files than a Windows command line holds', async () => {
    const allow = Array.from({ length: 150 }, (_, n) => `${n}.js`);
    repo.write(Object.fromEntries(allow.map((file) => [file, ''])));
    const { args } = await ask(DONE, { scope: { allow, deny: [], advice: '' } });
    assert.deepEqual(valuesOf(args, 'file'), allow.slice(0, 100));
  });

  it('fails on an API error or on no reply, though the exit code is 0', async () => {
    const classes = {
      'litellm.AuthenticationError: OpenAIException - Incorrect API key provided': 'auth',
      'Model gpt-4o has hit a token limit!': 'context_length',
      'Unable to read the message file.': 'other',
    };
    for (const [line, expected] of Object.entries(classes)) {
      const { error, failure } = await ask(BANNER + line);
      assert.ok(error.includes(line), error);
      assert.equal(failure.class, expected);
    }
  });

  it('rides out a short rate limit and cuts a long one short', async () => {
    const limited = (seconds) => `litellm.RateLimitError: Slow down\nRetrying in ${seconds} seconds...\n`;
    assert.equal((await ask(limited('0.2') + DONE)).error, undefined);
    assert.equal((await ask(limited('4.0'), { env: { HANGS: '1' } })).failure.class, 'rate_limited');
  });
});

describe('Aider on Windows', () => {
  it('has its cost read from lines that end in CRLF', async () => {
    const said = String.raw`Done.\r\nTokens: 10 sent, 5 received. Cost: $0.25 message, $0.25 session.\r\n`;
    const { ask, root } = scriptedCall(`printf '${said}'`, 'aider');
    const { answer, usage } = await ask({ env: { HOME: root } });
    assert.deepEqual([answer, usage], ['Done.', { inputTokens: 10, outputTokens: 5, costUsd: 0.25 }]);
  });
});
