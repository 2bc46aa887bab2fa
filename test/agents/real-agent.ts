import assert from 'node:assert/strict';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { pinnedCli } from '../support/agent-clis';
import { driverCommand } from '../support/driver';
import { withOfflineModel } from '../support/offline';
import { scratchFolder } from '../support/scratch';

const DRIVER = driverCommand(path.join(__dirname, 'contract-call.ts'));

/** Gives `work` a way to call a real CLI in `repo`, under the rules of the commit that is checked out now. */
export function withRealAgent(cli, repo, model, work) {
  const base = repo.git('rev-parse', 'HEAD');
  const transcript = path.join(scratchFolder(), 'transcript.log');
  const begin = (rig) =>
    work(async (more = {}, settings = {}) => {
      const backend = { name: cli, kind: cli, vendor: cli, command: [pinnedCli(cli)], ...settings };
      const defaults = { role: 'implement', prompt: 'Do the task.', env: {}, job: 'greet', attempt: 1 };
      const call = { ...defaults, cwd: repo.dir, transcript, ...more };
      const { code, stdout, stderr } = await rig.run(DRIVER, {
        input: JSON.stringify({ backend, call, base }),
      });
      assert.equal(code, 0, stderr);
      return JSON.parse(stdout);
    }, rig);
  return withOfflineModel(model, begin, { clis: [cli], programs: { bwrap: bwrapPath() } });
}
