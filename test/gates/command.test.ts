import assert from 'node:assert/strict';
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

  it('gives no verdict when cancelled', async () => {
    await assert.rejects(check('sleep 30', AbortSignal.abort()), { name: 'AbortError' });
  });
});
