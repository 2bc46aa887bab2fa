import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { say, useTool, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf, until } from '../support/project';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';

const OUTAGE_MS = Number(process.env.OUTAGE_SECONDS ?? 0) * 1000;

describe('a run with the real Claude Code, against a scripted model', function () {
  this.timeout(180_000 + OUTAGE_MS);

  it('waits while the model server is down, survives a crash, and keeps one conversation throughout', () => {
    const repo = scratchRepo({
      'plan.yaml': manifestOf({ notes: { write_allowed: ['*.txt'], body: 'Take notes.' } }),
      '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Bash(echo deploy*)'] } }),
      '.shardyard.yaml': 'reviewers: []\n',
    });
    const marks = scratchFolder();
    const shell = (command) => useTool('Bash', { command });
    const steps = [
      shell(`touch first.txt ${marks}/first; until test -e ${marks}/down; do sleep 0.1; done`),
      shell(`touch second.txt ${marks}/second; sleep 100`),
      shell('echo deploy'),
      say('Done.'),
    ];
    return withOfflineModel(steps, async ({ run, serve, requests }) => {
      const env = OUTAGE_MS ? {} : { CLAUDE_CODE_MAX_RETRIES: '0' };
      const shardyard = (...args) => run([...SHARDYARD, ...args], { cwd: repo.dir, env });
      const reached = async (mark) => {
        while (!existsSync(path.join(marks, mark))) await sleep(50);
      };
      const running = shardyard('dispatch', 'plan.yaml');
      await Promise.race([reached('first'), running.then((it) => assert.fail(it.stdout + it.stderr))]);
      serve(false);
      writeFiles(marks, { down: '' });
      await until(async () =>
        /waiting until .* network error/.test((await shardyard('status', 'demo')).stdout),
      );
      await sleep(OUTAGE_MS);
      serve(true);
      await reached('second');
      running.kill('SIGKILL');
      await running;

      const { code, stdout, stderr } = await shardyard('dispatch', 'demo');
      assert.equal(code, 0, stdout + stderr);
      assert.match(stdout + stderr, /notes: claude was not allowed to use Bash echo deploy/);
      assert.equal(requests.at(-1).text.match(/Take notes\./g).length, 1);
      assert.match(
        JSON.stringify(requests.at(-1).messages),
        /first\.txt.*interrupted.*second\.txt.*interrupted/,
      );
      assert.equal(repo.git('diff', '--name-only', 'main', 'shardyard/demo'), 'first.txt\nsecond.txt');
    });
  });
});
