import assert from 'node:assert/strict';
import { SetupError } from '../../src/base/errors';
import { runProcess } from '../../src/base/process';
import { processIdentity } from '../../src/base/process-tree';
import { until } from '../support/project';
import { scratchFolder } from '../support/scratch';

describe('running a program', () => {
  const cwd = scratchFolder();

  it('hands over arguments and a long input as they are', async () => {
    const input = 'é%"\n'.repeat(100_000);
    const { stdout } = await runProcess(['sh', '-c', 'printf %s "$0"; cat', '$(false) *'], { cwd, input });
    assert.equal(stdout, `$(false) *${input}`);
  });

  it('ends what the program left running', async () => {
    const { stdout } = await runProcess('sleep 100 & echo $!', { cwd });
    assert.ok(await until(() => processIdentity(Number(stdout)) === undefined));
  });

  it('kills a program that ignores SIGTERM', async () => {
    const stop = new AbortController();
    const options = { cwd, signal: stop.signal, onStdout: () => stop.abort() };
    assert.equal((await runProcess('trap "" TERM; echo ready; sleep 100', options)).exitCode, null);
  });

  it('keeps the end of long output, and says that it was cut', async () => {
    const { stdout, truncated } = await runProcess('printf abcdef', { cwd, keep: 2 });
    assert.deepEqual([stdout, truncated], ['ef', true]);
  });

  it('names a program that cannot start', () =>
    assert.rejects(runProcess(['./absent'], { cwd }), /Cannot start \.\/absent: it was not found/));

  it('names the cause when it is not the program', async () => {
    await assert.rejects(runProcess(['sh'], { cwd: `${cwd}/absent` }), /the folder .*absent does not exist/);
    await assert.rejects(runProcess(['sh', 'a\0b'], { cwd, wholeTree: true }), SetupError);
  });

  it('takes a limit that is too long for a timer as a long one', async () => {
    const { exitCode, timedOut } = await runProcess('sleep 0.05', { cwd, timeoutMs: 2 ** 31 });
    assert.deepEqual([exitCode, timedOut], [0, false]);
  });
});
