import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { serverCommand, workerPackages } from '../support/cluster';
import { say, useTool, withOfflineModel } from '../support/offline';
import { bareEnvironment } from '../support/programs';
import { CLI, manifestOf, until } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';

describe('a worker with the real Claude Code, against a scripted model', function () {
  this.timeout(180_000);

  it('shows its activity and usage live, and continues its conversation in a fix round', () => {
    const remote = scratchRepo({}).dir;
    const workers = { temporal: '127.0.0.1:7233', queue: 'builds', remote };
    const repo = scratchRepo({
      '.shardyard.yaml': stringify({ workers, backend: 'claude' }),
      'plan.yaml': manifestOf({ mean: { write_allowed: ['mean.js'], body: 'Average a list.' } }),
    });
    const journal = path.join(repo.dir, '.git/shardyard/demo/journal.jsonl');
    const steps = [
      () => useTool('Write', { file_path: 'mean.js', content: 'export function mean() {\n' }),
      async () => {
        await until(() => /"type":"activity".*mean\.js.*"inputTokens"/.test(readFileSync(journal, 'utf8')));
        return say('Wrote mean.');
      },
      () => useTool('Bash', { command: 'echo "}" >> mean.js' }),
      () => say('Closed the brace.'),
    ];
    return withOfflineModel(
      () => steps.shift()?.(),
      async ({ run, requests }) => {
        void run(serverCommand('127.0.0.1', 7233));
        const flags = ['--temporal', workers.temporal, '--queue', workers.queue, '--name', 'builder'];
        void run(['node', CLI, 'worker', ...flags], {
          env: { NODE_PATH: workerPackages(), SHARDYARD_HOME: scratchFolder('worker') },
        });
        // The runner's machine has no agent.
        const { PATH, HOME } = bareEnvironment();
        const { code, stdout, stderr } = await run(['node', CLI, 'dispatch', 'plan.yaml', '--json'], {
          cwd: repo.dir,
          env: { PATH, HOME },
        });
        assert.equal(code, 0, stdout + stderr);
        assert.match(stderr, /mean on builder: .*mean\.js/);
        const { jobs, usage } = JSON.parse(stdout);
        assert.deepEqual([jobs.mean.attempts, jobs.mean.worker, usage.costUsd > 0], [2, 'builder', true]);
        assert.match(requests[2].text, /Average a list\.[^]*Wrote mean\.[^]*failed the syntax gate/);
        assert.doesNotMatch(requests[2].prompt, /Average a list/);
        assert.equal(repo.git('show', 'shardyard/demo:mean.js'), 'export function mean() {\n}');
      },
    );
  });
});
