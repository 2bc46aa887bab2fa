import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { unlessMissing } from '../../src/base/files';
import { serverCommand, workerPackages } from '../support/cluster';
import { say, useTool, withOfflineModel } from '../support/offline';
import { bareEnvironment } from '../support/programs';
import { manifestOf, SHARDYARD, until } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';

const journalOf = ({ dir }) => readFileSync(path.join(dir, '.git/shardyard/demo/journal.jsonl'), 'utf8');

describe('a worker with the real Claude Code, against a scripted model', () => {
  it('shows its activity and usage live, and keeps its place and conversation for a message and a fix round', () => {
    const remote = scratchRepo({}).dir;
    const workers = { temporal: '127.0.0.1:7233', queue: 'builds', remote };
    const repo = scratchRepo({
      '.shardyard.yaml': stringify({ workers, backend: 'claude' }),
      'plan.yaml': manifestOf({ mean: { write_allowed: ['mean.js'], body: 'Average a list.' } }),
    });
    const begun = path.join(scratchFolder(), 'begun');
    const command = ['sh', '-c', 'echo "1;" >next.js; : >"$0"', begun];
    const next = scratchRepo({
      '.shardyard.yaml': stringify({ workers, backends: { sh: { kind: 'command', command } } }),
      'plan.yaml': manifestOf({ next: 'next.js' }),
    });
    let wasOvertaken;
    const steps = [
      () => useTool('Bash', { command: 'echo "Nothing is written yet."' }),
      // It is still waiting for this answer when it is told.
      () => new Promise(() => undefined),
      () => useTool('Write', { file_path: 'mean.js', content: 'export function mean() {\n' }),
      () => say('Wrote mean.'),
      () => useTool('Bash', { command: 'echo "}" >> mean.js' }),
      () => ((wasOvertaken = existsSync(begun)), say('Closed the brace.')),
    ];
    return withOfflineModel(
      async () => ({ ...(await steps.shift()()), usage: { input_tokens: 100, output_tokens: 10 } }),
      async ({ run, requests }) => {
        void run(serverCommand('127.0.0.1', 7233));
        const flags = ['--temporal', workers.temporal, '--queue', workers.queue, '--name', 'builder'];
        void run([...SHARDYARD, 'worker', ...flags, '--max-parallel', '1'], {
          env: { NODE_PATH: workerPackages(), SHARDYARD_HOME: scratchFolder('worker') },
        });
        // The runner's machine has no agent.
        const { PATH, HOME } = bareEnvironment();
        const atHome = (...args) => run([...SHARDYARD, ...args], { cwd: repo.dir, env: { PATH, HOME } });
        const running = atHome('dispatch', 'plan.yaml', '--json');
        await until(() => requests.length === 2 && /Thinking.*"inputTokens":100/.test(journalOf(repo)));
        const waiting = run([...SHARDYARD, 'dispatch', 'plan.yaml'], { cwd: next.dir, env: { PATH, HOME } });
        await until(() => unlessMissing(() => journalOf(next))?.includes('attempt-sent'));
        assert.equal((await atHome('tell', 'demo', 'mean', 'Export it.')).code, 0);
        const { code, stdout, stderr } = await running;
        assert.equal(code, 0, stdout + stderr);
        assert.match(stderr, /mean on builder: Thinking/);
        const { jobs, usage } = JSON.parse(stdout);
        assert.deepEqual([jobs.mean.attempts, jobs.mean.worker, usage.costUsd > 0], [3, 'builder', true]);
        assert.match(
          requests[2].text,
          /Average a list\.[^]*Nothing is written yet\.[^]*The user says: Export it\./,
        );
        assert.match(requests[4].text, /Average a list\.[^]*Wrote mean\.[^]*failed the syntax gate/);
        for (const at of [2, 4]) assert.doesNotMatch(requests[at].prompt, /Average a list/);
        assert.equal(repo.git('show', 'shardyard/demo:mean.js'), 'export function mean() {\n}');
        const other = await waiting;
        assert.deepEqual([other.code, wasOvertaken], [0, false], other.stdout + other.stderr);
      },
    );
  });
});
