import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../src/base/errors';
import { checkCommand } from '../../src/gates/command';
import { scratchRepo } from '../support/scratch';
import { afterJob } from './changes';

describe('the command gate', () => {
  const scratch = scratchRepo();
  const check = (command, signal = undefined) =>
    afterJob(scratch, { 'made.txt': '' }, (worktree) => checkCommand(command, worktree, signal));

  it("passes on exit 0, in the worktree and with the worktree's environment", async () => {
    const result = await check('test -f made.txt && test "$SHARDYARD_WORKTREE" = "$PWD"');
    assert.deepEqual(result, { problems: [], unchecked: [] });
  });

  it('reports a failure with the end of its output, without colours', async () => {
    const { problems } = await check("seq 9000; printf '\\033[31m1 failing\\033[0m'; exit 3");
    assert.equal(problems.length, 1);
    assert.match(problems[0].message, /exited with code 3\.\n….*\n9000\n1 failing$/s);
    assert.ok(problems[0].message.length < 4200);
    assert.match((await check('echo oops >&2; false')).problems[0].message, /\noops$/);
  });

  it('does not blame the job for a program that is missing or was killed', async () => {
    for (const command of ['./no-such-runner --all', ['./no-such-runner'], 'kill -9 $$']) {
      await assert.rejects(
        check(command),
        (error) => error instanceof SetupError && /setup/.test(error.message),
      );
    }
  });

  const verify = (command, options) =>
    afterJob(scratch, { 'web/plain.sh': 'true' }, (worktree) => {
      symlinkSync(scratch.dir, path.join(worktree.workTree, 'out'));
      return checkCommand(command, worktree, undefined, options);
    });

  it("runs a plan's command in its folder, with its variables and exit code", async () => {
    const options = { cwd: 'web', env: { CODE: '3' }, expectExitCode: 3 };
    assert.deepEqual((await verify('test -f plain.sh && exit $CODE', options)).problems, []);
    assert.match((await verify('true', options)).problems[0].message, /code 0, not 3/);
  });

  it('blames the job for a missing folder or script and for a time-out, but not for a missing program', async () => {
    for (const [command, options, message] of [
      ['true', { cwd: 'absent' }, /not a folder in the worktree/],
      ['true', { cwd: 'out' }, /not a folder in the worktree/],
      ['sleep 30', { timeoutMs: 50 }, /ran out of time/],
      [['./check.sh'], {}, /check.sh is missing/],
      ['scripts/check --all', {}, /code 127/],
      ['bash check.sh', {}, /code 127/],
      ['web/plain.sh', {}, /code 126/],
    ]) {
      assert.match((await verify(command, options)).problems[0].message, message);
    }
    for (const command of ['absent-runner', ['absent-runner'], 'node_modules/.bin/absent']) {
      await assert.rejects(verify(command, {}), SetupError);
    }
    await assert.rejects(verify('true', { cwd: '..' }), /inside the repository/);
  });

  it('gives no verdict when cancelled', async () => {
    await assert.rejects(check('sleep 30', AbortSignal.abort()), { name: 'AbortError' });
  });
});
