import assert from 'node:assert/strict';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { pinnedCli } from '../support/agent-clis';
import { driverCommand } from '../support/driver';
import { useTool, withOfflineModel } from '../support/offline';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { VENDORS } from '../support/vendors';

const task = (title, glob) => ({ title, task: `Build ${title}.`, write_allowed: [glob] });
const delegate = (...tasks) => ({
  toolCalls: tasks.flatMap((it) => useTool('mcp__shardyard__delegate', it).toolCalls),
});

describe('the real claude, with the delegate tool', () => {
  it('corrects a refused task in the sandbox, and is stopped with its cost known when it works on', async () => {
    const steps = [delegate(task('a', 'src/a/'), task('b', 'lib/')), delegate(task('b', 'src/b/'))];
    const usage = { input_tokens: 100, output_tokens: 10 };
    const model = ({ turn }) => ({ ...(steps[turn] ?? VENDORS.claude.shell(`echo ${turn}`)), usage });
    const input = JSON.stringify({
      backend: { name: 'claude', kind: 'claude', vendor: 'claude', command: [pinnedCli('claude')] },
      call: {
        ...{ role: 'implement', prompt: 'Do the task.', env: {}, job: 'parent', attempt: 1, sandbox: true },
        cwd: scratchRepo({ 'README.md': '' }).dir,
        transcript: path.join(scratchFolder(), 'transcript.log'),
        delegation: { allow: ['src/'], deny: [], children: 4 },
      },
    });
    const work = async ({ run, requests }) => {
      const { stdout } = await run(driverCommand(path.join(__dirname, 'contract-call.ts')), { input });
      const report = JSON.parse(stdout);
      assert.deepEqual(
        [report.error, report.delegated],
        [undefined, [task('a', 'src/a/'), task('b', 'src/b/')]],
      );
      assert.match(requests[1].toolResults[1], /Not delegated.*"lib\/".*outside/);
      assert.equal(report.usage.inputTokens, 100 * requests.length);
      assert.ok(report.usage.costUsd > 0);
    };
    await withOfflineModel(model, work, { programs: { bwrap: bwrapPath() } });
  });
});
