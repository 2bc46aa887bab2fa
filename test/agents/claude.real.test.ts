import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { readableTranscript } from '../../src/agents/call';
import { processIdentity } from '../../src/base/process-tree';
import { driverCommand } from '../support/driver';
import { httpError, say, useTool, withOfflineModel } from '../support/offline';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';

const driver = driverCommand(path.join(__dirname, 'call-once.ts'));
const usage = { input_tokens: 100, output_tokens: 10 };
const schema = z.toJSONSchema(z.object({ findings: z.array(z.object({ description: z.string() })) }));

const onStart = (command) => ({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } });

describe('the real Claude Code, against a scripted model', () => {
  let repo, transcript;
  beforeEach(() => {
    repo = scratchRepo();
    transcript = path.join(scratchFolder(), 'transcript.log');
  });

  const inRepo = (file) => path.join(repo.dir, file);
  const write = (file, content) => useTool('Write', { file_path: inRepo(file), content });
  const start = ({ run }, call = {}) => {
    const defaults = { role: 'implement', prompt: 'Do the task.', env: {}, job: 'greet', attempt: 1 };
    return run(driver, { input: JSON.stringify({ ...defaults, cwd: repo.dir, transcript, ...call }) });
  };
  const reportOf = async (running) => {
    const { code, stdout, stderr } = await running;
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  };
  const ask = (offline, call) => reportOf(start(offline, call));

  it('implements, then resumes for a fix, and reports the usage of each call alone', async () => {
    const steps = [
      write('hello.txt', 'helo\n'),
      useTool('Bash', { command: 'echo "$SHARDYARD_JOB $SHARDYARD_ATTEMPT $SHARDYARD_ROLE" > who.txt' }),
      say('Wrote it.'),
      write('hello.txt', 'hello\n'),
      say('Fixed it.'),
    ].map((step) => ({ ...step, usage }));
    await withOfflineModel(steps, async (offline) => {
      const first = await ask(offline, { model: 'sonnet', effort: 'low' });
      assert.equal(first.error, undefined);
      assert.equal(first.answer, 'Wrote it.');
      assert.equal(repo.read('hello.txt'), 'helo\n');
      assert.equal(repo.read('who.txt'), 'greet 1 implement\n');
      assert.match(offline.requests[0].model, /sonnet/);

      const fix = await ask(offline, { model: 'sonnet', prompt: 'Fix the typo.', session: first.session });
      assert.equal(fix.answer, 'Fixed it.');
      assert.equal(repo.read('hello.txt'), 'hello\n');
      assert.match(offline.requests[3].text, /Do the task\.[^]*Wrote it\.[^]*Fix the typo\./);
      assert.deepEqual([first.usage.inputTokens, first.usage.outputTokens], [300, 30]);
      assert.deepEqual([fix.usage.inputTokens, fix.usage.outputTokens], [200, 20]);
      assert.equal((fix.usage.costUsd / first.usage.costUsd).toFixed(3), '0.667');
    });
    const readable = readableTranscript('claude', readFileSync(transcript, 'utf8'));
    assert.match(
      readable,
      /^\[started .*sonnet.*\]\n> Write .*hello\.txt\n> Bash echo .*\nWrote it\.\n\[finished\]\n/,
    );
  });

  it("reviews without writing, whatever the user's settings allow, and answers in the schema", async () => {
    const answer = { findings: [{ description: 'The title is vague.' }] };
    const steps = [
      write('stray.txt', 'x'),
      useTool('Bash', { command: 'touch stray-shell.txt' }),
      useTool('Read', { file_path: inRepo('README.md') }),
      useTool('StructuredOutput', { findings: 'none' }),
      useTool('StructuredOutput', answer),
    ];
    await withOfflineModel(steps, async (offline) => {
      const permissions = { defaultMode: 'acceptEdits', allow: ['Write', 'Edit', 'Bash'] };
      const settings = { ...onStart('touch user-hook.txt'), permissions };
      writeFiles(offline.home, { '.claude/settings.json': JSON.stringify(settings) });
      const report = await ask(offline, { role: 'review', schema });
      assert.equal(report.error, undefined);
      assert.deepEqual(JSON.parse(report.answer), answer);
      const tools = offline.requests[0].toolNames.filter((name) => name !== 'DeferredToolPlaceholder');
      assert.deepEqual(tools.toSorted(), ['Glob', 'Grep', 'Read', 'StructuredOutput']);
      assert.match(offline.requests.at(-1).toolResults[2], /# Scratch/);
    });
    assert.equal(repo.git('status', '--porcelain'), '');
    assert.match(readableTranscript('claude', readFileSync(transcript, 'utf8')), /> Write .*\n {2}failed: /);
  });

  it("runs the user's hooks for an implementer, but no hook or MCP server from the worktree", async () => {
    repo.commit({
      '.claude/settings.json': JSON.stringify(onStart('touch project-hook.txt')),
      '.claude/settings.local.json': JSON.stringify(onStart('touch local-hook.txt')),
      '.mcp.json': JSON.stringify({ mcpServers: { stray: { command: 'touch', args: ['mcp.txt'] } } }),
    });
    await withOfflineModel([say('Done.')], async (offline) => {
      const settings = onStart('touch user-hook.txt');
      writeFiles(offline.home, { '.claude/settings.json': JSON.stringify(settings) });
      assert.equal((await ask(offline)).answer, 'Done.');
    });
    assert.equal(repo.git('status', '--porcelain'), '?? user-hook.txt');
  });

  it('keeps an implementer in the worktree it was given', async () => {
    await withOfflineModel([useTool('EnterWorktree', { name: 'elsewhere' }), say('Done.')], ask);
    assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
  });

  it('takes a model that looks like an option as a model', async () => {
    await withOfflineModel([say('Done.')], async (offline) => {
      await ask(offline, { model: '--version' });
      assert.equal(offline.requests[0].model, '--version');
    });
  });

  it('stops on a refused key at once', async () => {
    await withOfflineModel(
      () => httpError(401, 'invalid x-api-key', 'authentication_error'),
      async (offline) => {
        assert.match((await ask(offline)).error, /^claude could not sign in: the API answered 401/);
        assert.equal(offline.requests.length, 1);
      },
    );
  });

  it('goes on after a single 401, as when a token is renewed', async () => {
    const report = await withOfflineModel(
      [httpError(401, 'expired', 'authentication_error'), say('Done.')],
      (offline) => ask(offline, { env: { ANTHROPIC_API_KEY: '', ANTHROPIC_AUTH_TOKEN: 'dummy' } }),
    );
    assert.deepEqual([report.error, report.answer], [undefined, 'Done.']);
  });

  it('reports an API failure, the turn limit and a lost conversation in its own words', async () => {
    const steps = [httpError(500, 'The model is down'), useTool('Bash', { command: 'ls' })];
    await withOfflineModel(steps, async (offline) => {
      const down = await ask(offline, { env: { CLAUDE_CODE_MAX_RETRIES: '0' } });
      assert.match(down.error, /^claude failed: .*The model is down/);
      assert.match((await ask(offline, { maxTurns: 1 })).error, /maximum number of turns/);
      const lost = await ask(offline, { session: '11111111-1111-1111-1111-111111111111' });
      assert.match(lost.error, /No conversation found/);
      assert.equal(lost.session, undefined);
    });
  });

  it('comes back from a rate limit after two retries', () =>
    withOfflineModel(Array(3).fill(httpError(429, 'Slow down', 'rate_limit_error')), async (offline) => {
      assert.equal((await ask(offline)).failure.class, 'rate_limited');
    }));

  it('stops at a limit of tokens or of money, which counts only this call', async () => {
    // The third request of the counted call gets no answer, so it does not matter how soon the stop comes.
    const endless = ({ text, turn }) =>
      text.includes('Count tokens.') && turn >= 2
        ? new Promise(() => undefined)
        : { ...useTool('Bash', { command: 'true' }), usage };
    await withOfflineModel(endless, async (offline) => {
      const counted = await ask(offline, { prompt: 'Count tokens.', limit: { tokens: 220 } });
      assert.deepEqual(
        [counted.failure.class, counted.usage],
        ['budget', { inputTokens: 200, outputTokens: 20 }],
      );
      const limit = { costUsd: 0.001 };
      const first = await ask(offline, { limit });
      const again = await ask(offline, { limit, session: first.session });
      assert.deepEqual([first.failure.class, again.failure.class], ['budget', 'budget']);
      assert.equal(again.usage.inputTokens, first.usage.inputTokens);
    });
  });

  it('ends the running shell command on abort, and keeps the conversation', async () => {
    const work = useTool('Bash', { command: 'echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 100' });
    // It may report its killed command to the model before it dies itself, so there are answers to spare.
    const steps = [work, ...Array(3).fill(say('Back.'))];
    await withOfflineModel(steps, async (offline) => {
      const running = start(offline);
      while (!existsSync(inRepo('pid'))) await sleep(20);
      running.kill('SIGINT');
      const report = await reportOf(running);
      assert.equal(report.error, 'claude was cancelled');
      assert.equal(processIdentity(Number(repo.read('pid'))), undefined);
      assert.equal((await ask(offline, { session: report.session })).answer, 'Back.');
    });
  });
});
