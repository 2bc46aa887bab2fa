import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { onPath } from '../../scripts/tools.mjs';
import { SessionUsage } from '../../src/agents/adapters/session-usage';
import { Supervision } from '../../src/agents/supervision';
import { killMarked, processIdentity } from '../../src/base/process-tree';
import { until } from '../support/project';
import { writeFiles } from '../support/scratch';
import { scriptedCall } from './scripted-call';

const reporting = (fields) => `echo '${JSON.stringify(fields)}' > "$SHARDYARD_REPORT"`;
const RESULT = `echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'`;

/** Blocks this process until the agent has written `file`, so that no limit runs out on a slow start. */
async function askUntil(agent, file, call) {
  const running = agent.ask(call);
  // The agent is started within the promise jobs that are pending, and a tick comes after those and before any timer.
  await Promise.resolve();
  await new Promise((resolve) => process.nextTick(resolve));
  for (let looks = 0; looks < 4000 && !agent.has(file); looks++)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  return running;
}

describe("an agent's limits", () => {
  it('stops one that falls silent, and keeps its work', async () => {
    const agent = scriptedCall('echo half > part.txt; : > written; sleep 100');
    const { error, failure } = await askUntil(agent, 'written', { idleMs: 100 });
    assert.deepEqual([error, failure], ['mine printed nothing for 0.1 seconds', { class: 'timeout' }]);
    assert.equal(agent.read('part.txt'), 'half\n');
  });

  it('leaves one that keeps printing to the total limit', async () => {
    // Timers fire in the order in which they are due, however late.
    let supervision;
    const printing = setInterval(() => supervision.heard(), 10);
    await new Promise(
      (end) => (supervision = new Supervision({ idleMs: 100, timeoutMs: 300, environment: {} }, end)),
    );
    clearInterval(printing);
    supervision.close();
    assert.equal(supervision.stop.reason, 'ran out of time');
  });

  it('starts the silence afresh at output on either stream', async () => {
    const refresh = mock.method(Object.getPrototypeOf(setTimeout(() => undefined)), 'refresh');
    try {
      for (const stream of ['', '>&2']) {
        refresh.mock.resetCalls();
        await scriptedCall(`printf more ${stream}`).ask({ idleMs: 60_000 });
        assert.ok(refresh.mock.callCount() > 0, stream);
      }
    } finally {
      refresh.mock.restore();
    }
  });

  it('takes one that has finished but does not exit for a success', async () => {
    const agents = [
      scriptedCall(`${RESULT}; sleep 100`, 'claude'),
      scriptedCall(`printf Done.; ${reporting({ done: true })}; sleep 100`),
    ];
    for (const agent of agents) {
      const { error, answer } = await agent.ask({ exitGraceMs: 50 });
      assert.deepEqual([error, answer], [undefined, 'Done.']);
    }
  });

  it('stops one whose usage reaches the limit, in either unit', async () => {
    const usage = { inputTokens: 90, outputTokens: 10, costUsd: 2 };
    for (const limit of [{ tokens: 100 }, { costUsd: 2 }]) {
      const seen = [];
      const agent = scriptedCall(`${reporting(usage)}; sleep 100`);
      const report = await agent.ask({ limit, onUsage: (it) => seen.push(it) });
      assert.deepEqual([report.failure, report.usage, seen], [{ class: 'budget' }, usage, [usage]]);
    }
  });

  it('keeps a result that reaches the limit as it finishes', async () => {
    const agent = scriptedCall(`${reporting({ costUsd: 3, done: true })}; sleep 0.3`);
    assert.deepEqual(await agent.ask({ limit: { costUsd: 1 } }), { answer: '', usage: { costUsd: 3 } });
  });

  it('leaves usage unknown, and says why, when its report is wrong', async () => {
    const agent = scriptedCall(reporting({ cost: 3 }));
    assert.deepEqual(await agent.ask(), { answer: '' });
    assert.match(agent.read(agent.transcript), /SHARDYARD_REPORT was not understood.*costUsd/);
  });

  it("takes earlier calls off a conversation's totals", () => {
    const first = new SessionUsage({ cumulativeUsage: true }, undefined);
    first.ofThisCall({ inputTokens: 300, outputTokens: 30 });
    const second = new SessionUsage({ cumulativeUsage: true }, first.nameFor('abc'));
    assert.equal(second.id, 'abc');
    const own = second.ofThisCall({ inputTokens: 500, outputTokens: 50 });
    assert.deepEqual(own, { inputTokens: 200, outputTokens: 20 });
  });
});

describe("an agent's process tree", () => {
  // It leaves the session, loses its parent and its environment, holds no pipe and ignores SIGTERM.
  const STRAY = `(setsid env -i /bin/sh -c 'trap "" TERM; echo $$ > p; /bin/mv p pid; exec /bin/sleep 100' >/dev/null 2>&1 &)
    until [ -e pid ]; do sleep 0.01; done`;
  const strayOf = (agent) => processIdentity(Number(agent.read('pid')));

  it('ends on a normal exit and on a timeout', async () => {
    for (const [rest, call] of [
      ['', {}],
      ['sleep 100', { idleMs: 100 }],
    ]) {
      const agent = scriptedCall(`${STRAY}\n${rest}`);
      await askUntil(agent, 'pid', call);
      assert.equal(strayOf(agent), undefined);
    }
  });

  it('ends on a cancel, and spares another call in the same folder', async () => {
    const [agent, abort] = [scriptedCall(`${STRAY}\nsleep 100`), new AbortController()];
    const other = scriptedCall('until [ -e go ]; do sleep 0.02; done').ask({ cwd: agent.cwd });
    const running = agent.ask({ signal: abort.signal });
    await until(() => agent.has('pid'));
    assert.ok(strayOf(agent));
    abort.abort();
    assert.deepEqual(await running, { answer: '', error: 'mine was cancelled' });
    assert.equal(strayOf(agent), undefined);
    writeFiles(agent.cwd, { go: '' });
    assert.equal((await other).error, undefined);
  });

  it('is found by its folder alone, as after a killed runner', async () => {
    const agent = scriptedCall(`${STRAY}\nkill -STOP $$`);
    const running = agent.ask();
    await until(() => agent.has('pid'));
    killMarked('SHARDYARD_UNSET', agent.cwd);
    assert.match((await running).error, /ended by a signal/);
    assert.equal(strayOf(agent), undefined);
  });
});

describe("an agent's input and output", () => {
  it('gets a 200 KB prompt intact, and then the end of stdin', async () => {
    const prompt = `"a" 'b' 100% %PATH% $HOME \`x\` \\ é\r\n`.repeat(6000);
    const agent = scriptedCall('cat > prompt.txt');
    await agent.ask({ prompt });
    assert.equal(agent.read('prompt.txt'), prompt);
    assert.deepEqual(readdirSync(path.dirname(agent.transcript)), ['job.log']);
  });

  it('finds an interpreter that lies beside the program', async () => {
    const agent = scriptedCall('');
    writeFiles(agent.root, { agent: '#!/usr/bin/env rare\n', rare: `#!${onPath('sh')}\necho found\n` });
    assert.deepEqual(await agent.ask(), { answer: 'found\n' });
  });

  it('keeps the start and the end of a flood', async () => {
    const agent = scriptedCall(`echo first; head -c 60000000 /dev/zero | tr '\\0' ' '; echo last`);
    await agent.ask();
    assert.ok(statSync(agent.transcript).size < 20e6);
    assert.match(agent.read(agent.transcript), /^first\n +\n\[about \d+ MB of output left out\]\n +last\n$/);
  });

  it('hides a key that comes in pieces from the transcript, activity, answer and error', async () => {
    const script = `printf 'key opaque/'; sleep 0.15; echo value-1; until [ -e seen ]; do sleep 0.01; done; echo $MY_API_KEY >&2; exit 1`;
    const [agent, activity] = [scriptedCall(script), new Set()];
    const env = { MY_API_KEY: 'opaque/value-1' };
    const onActivity = (text) => {
      activity.add(text);
      writeFiles(agent.cwd, { seen: '' });
    };
    const report = await agent.ask({ env, onActivity });
    assert.equal(agent.read(agent.transcript), 'key [redacted]\n[redacted]\n');
    assert.ok(activity.has('key [redacted]'));
    assert.doesNotMatch(JSON.stringify([report, ...activity]), /opaque|value-1/);
  });

  it('has its failure classed from either stream', async () => {
    for (const stream of ['', '>&2']) {
      const { failure } = await scriptedCall(
        `echo 'Usage limit reached, resets in 2s' ${stream}; exit 1`,
      ).ask();
      assert.deepEqual(failure, { class: 'usage_limit', retryAfterMs: 2000 });
    }
  });
});
