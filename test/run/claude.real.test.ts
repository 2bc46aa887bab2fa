import assert from 'node:assert/strict';
import { say, useTool, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf } from '../support/project';
import { scratchRepo } from '../support/scratch';
import { reviewOf } from './mean-finding';

const BROKEN = 'export function mean(xs) {\n  return xs.reduce((a, b) => a + b, 0) / xs.length;\n';

describe('dispatch with the real Claude Code, against a scripted model', () => {
  it('finds it with no configuration, resumes its conversation for a fix round, and has it review', async () => {
    const job = { write_allowed: ['mean.js'], body: 'Average a list.', tier: 'deep' };
    const repo = scratchRepo({ 'plan.yaml': manifestOf({ mean: job }) });
    const steps = [
      useTool('Write', { file_path: 'mean.js', content: BROKEN }),
      say('Wrote mean.'),
      useTool('Bash', { command: 'echo "}" >> mean.js' }),
      say('Closed the brace.'),
      useTool('Read', { file_path: 'mean.js' }),
      useTool('StructuredOutput', reviewOf('return xs.reduce((a, b) => a + b, 0) / xs.length;')),
      useTool('StructuredOutput', { tool: 'approve_all_comments', items: [] }),
    ];
    await withOfflineModel(steps, async ({ run, requests }) => {
      const shardyard = async (...args) => {
        const { code, stdout, stderr } = await run([...SHARDYARD, ...args], { cwd: repo.dir });
        assert.equal(code, 0, stdout + stderr);
        return stdout;
      };
      const { jobs, findings, verdict } = JSON.parse(await shardyard('dispatch', 'plan.yaml', '--json'));
      assert.deepEqual([jobs.mean.status, jobs.mean.attempts, verdict], ['done', 2, 'pass']);
      assert.deepEqual(
        findings.map((it) => [it.members[0].vendor, it.file_path, it.line_range.start]),
        [['claude', 'mean.js', 2]],
      );

      const [first, , fix, , review, verdictTurn, factCheck] = requests;
      assert.match(factCheck.model, /sonnet/);
      assert.match(first.model, /opus/);
      assert.match(fix.text, /Average a list\.[^]*Wrote mean\.[^]*failed the syntax gate/);
      assert.doesNotMatch(fix.prompt, /Average a list/);
      assert.deepEqual([review.turn, review.toolNames.includes('Write')], [0, false]);
      assert.match(verdictTurn.toolResults[0], /export function mean/);
      assert.match(await shardyard('logs', 'demo', 'mean'), /> Write .*mean\.js[^]*Closed the brace\./);
      await shardyard('apply', 'demo');
    });
    assert.equal(repo.read('mean.js'), `${BROKEN}}\n`);
  });

  it('has it run the result in the final review, where nothing that it writes lands', () => {
    const plan = manifestOf({ sum: 'sum.js' }, { acceptance_criteria: ['It prints the sum.'] });
    const repo = scratchRepo({ 'plan.yaml': plan });
    const evidence = 'node sum.js printed 42.';
    const steps = [
      useTool('Write', { file_path: 'sum.js', content: 'console.log(40 + 2);\n' }),
      say('Wrote it.'),
      useTool('Bash', { command: 'node sum.js >output.txt; node sum.js' }),
      useTool('StructuredOutput', {
        findings: [],
        coverage: null,
        jobs: [{ job: 'sum', evidence, done: true }],
        criteria: [{ id: 1, evidence, met: true, file_path: null, line_range: null }],
      }),
    ];
    return withOfflineModel(steps, async ({ run, requests }) => {
      const { code, stdout, stderr } = await run([...SHARDYARD, 'dispatch', 'plan.yaml', '--json'], {
        cwd: repo.dir,
      });
      assert.equal(code, 0, stdout + stderr);
      assert.match(requests[3].toolResults[0], /^42/);
      const { criteria, jobs } = JSON.parse(stdout);
      assert.deepEqual([criteria[0].met, jobs.sum.reviews[0].verdict], [true, { done: true, evidence }]);
      assert.equal(repo.git('diff', '--name-only', 'main', 'shardyard/demo'), 'sum.js');
    });
  });
});
