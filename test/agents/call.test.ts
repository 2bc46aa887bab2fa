import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { callAgent, canResume, readableTranscript } from '../../src/agents/call';
import { SetupError } from '../../src/base/errors';
import { scratchFolder, writeFiles } from '../support/scratch';

let cwd, transcript;
const freshFolders = () => {
  cwd = scratchFolder();
  transcript = path.join(scratchFolder(), 'logs/job.log');
};
const recorded = () => (existsSync(transcript) ? readFileSync(transcript, 'utf8') : '');

function scripted(script, kind = 'command') {
  const folder = scratchFolder();
  writeFiles(folder, { agent: `#!/bin/sh\n${script}\n` });
  return { name: 'mine', kind, vendor: 'mine', command: [path.join(folder, 'agent')] };
}

const ask = (backend, call = {}) =>
  callAgent(backend, {
    role: 'implement',
    prompt: '',
    cwd,
    env: {},
    job: 'greet',
    attempt: 2,
    transcript,
    ...call,
  });

describe('a command backend', () => {
  beforeEach(freshFolders);

  it('runs in the worktree with the prompt on stdin, and answers on stdout', async () => {
    const backend = scripted(
      'cat; pwd; echo $SHARDYARD_JOB $SHARDYARD_ATTEMPT $SHARDYARD_ROLE $SHARDYARD_MODEL $PORT $#',
    );
    const report = await ask(backend, {
      prompt: '$(date) ü\n',
      role: 'review',
      model: '--x',
      env: { PORT: '7' },
    });
    assert.deepEqual(report, { answer: `$(date) ü\n${cwd}\ngreet 2 review --x 7 0\n` });
    assert.equal(canResume(backend), false);
  });

  it('reports a crash with the end of stderr, and appends both streams to the transcript', async () => {
    await ask(scripted('echo first'));
    const report = await ask(scripted('echo out of credit >&2; exit 3'));
    assert.equal(report.error, 'mine exited with code 3\nout of credit');
    assert.equal(recorded(), 'first\nout of credit\n');
  });

  it('fails on a timeout, even when the agent then exits with 0', async () => {
    const report = await ask(scripted('trap "exit 0" TERM; sleep 100 & wait'), { timeoutMs: 200 });
    assert.equal(report.error, 'mine ran out of time');
  });

  it('records output as it arrives, and fails on abort', async () => {
    const abort = new AbortController();
    const running = ask(scripted('trap "exit 0" TERM; echo working; sleep 100 & wait'), {
      signal: abort.signal,
    });
    while (recorded() !== 'working\n') await sleep(10);
    abort.abort();
    assert.equal((await running).error, 'mine was cancelled');
  });

  it('is not started once the call is aborted', async () => {
    const report = await ask(scripted('touch started'), { signal: AbortSignal.abort() });
    assert.equal(report.error, 'mine was cancelled');
    assert.equal(existsSync(path.join(cwd, 'started')), false);
  });

  it('never passes the end of a flood off as a review', async () => {
    const flood = scripted(`head -c 17000000 /dev/zero | tr '\\0' ' '; echo '{"findings": []}'`);
    assert.match((await ask(flood, { role: 'review' })).error, /printed too much/);
    assert.equal((await ask(flood)).error, undefined);
  });

  it('throws a SetupError when the program cannot start', async () => {
    await assert.rejects(ask({ ...scripted(''), command: [path.join(cwd, 'gone')] }), SetupError);
  });

  it('has a transcript that cannot drive a terminal', () => {
    assert.equal(readableTranscript('command', 'a\r\n\u001b[2Jb\n'), 'a\n\\u001b[2Jb\n');
  });
});

describe("reading Claude Code's events from a scripted program", () => {
  beforeEach(freshFolders);

  const result = (fields) =>
    JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: 'Done.', ...fields });
  const printing = (...lines) => scripted(`cat <<'END'\n${lines.join('\n')}\nEND`, 'claude');

  it('does not take exit code 0 for success', async () => {
    assert.equal((await ask(printing('Hello'))).error, 'mine exited with code 0 before it gave a result');
    const failed = await ask(printing(result({ is_error: true, result: 'Overloaded' })));
    assert.equal(failed.error, 'mine failed: Overloaded');
  });

  it('reads an event that comes in pieces, with stderr in between and no line end', async () => {
    const [start, end] = [result().slice(0, 20), result().slice(20)];
    const script = `printf '%s' '${start}'; sleep 0.05; echo Warning >&2; sleep 0.05; printf '%s' '${end}'`;
    assert.equal((await ask(scripted(script, 'claude'))).answer, 'Done.');
    assert.equal(readableTranscript('claude', recorded()), 'Warning\n[finished]\n');
  });

  it('passes over events and usage that it does not know', async () => {
    const report = await ask(printing('{"type":"novel"}', '{"cut', result({ usage: 'plenty' })));
    assert.deepEqual([report.error, report.answer, report.usage], [undefined, 'Done.', undefined]);
  });

  it("reads a subscription's usage limit with its reset time, and its cost as an estimate", async () => {
    const resetsAt = Math.round(Date.now() / 1000) + 3600;
    const { failure, usage } = await ask(
      printing(
        JSON.stringify({ type: 'system', subtype: 'init', apiKeySource: 'none' }),
        JSON.stringify({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt } }),
        result({ is_error: true, api_error_status: 429, usage: {}, total_cost_usd: 1 }),
      ),
    );
    assert.deepEqual([failure.class, Math.round(failure.retryAfterMs / 600_000)], ['usage_limit', 6]);
    assert.equal(usage.estimated, true);
  });

  it('adds up every result, model and kind of input token', async () => {
    const model = {
      inputTokens: 1,
      cacheReadInputTokens: 10,
      cacheCreationInputTokens: 100,
      outputTokens: 2,
      costUSD: 0.5,
    };
    const spent = (models) => result({ model_usage_since_last_result: models });
    const { usage } = await ask(printing(spent({ a: model, b: model }), spent({ a: model })));
    assert.deepEqual(usage, { inputTokens: 333, outputTokens: 6, costUsd: 1.5 });
  });

  it("leaves a resumed call's cost unknown when only the conversation's total is given", async () => {
    const older = printing(result({ usage: { input_tokens: 5, output_tokens: 1 }, total_cost_usd: 9 }));
    assert.deepEqual((await ask(older)).usage, { inputTokens: 5, outputTokens: 1, costUsd: 9 });
    assert.equal((await ask(older, { session: 'earlier' })).usage.costUsd, undefined);
  });
});
