import assert from 'node:assert/strict';
import { say, useTool, withOfflineModel } from '../support/offline';
import { SHARDYARD } from '../support/project';
import { scratchRepo } from '../support/scratch';

const GOAL = 'Add a mean function';
const QUESTION = { question: 'What is the mean of no numbers?', options: ['NaN', '0'] };
const CHECK = `node -e "process.exit(require('./mean.js')([]))"`;
const PLAN = {
  title: 'Mean',
  acceptance_criteria: ['`mean([])` is 0'],
  tasks: [
    {
      id: 'mean',
      title: 'Add mean',
      body: 'Average a list.',
      write_allowed: ['mean.js'],
      depends_on: [],
      verify: [CHECK],
    },
  ],
};
const MEAN = 'module.exports = (xs) => xs.reduce((a, b) => a + b, 0) / (xs.length || 1);\n';

describe('plan with the real Claude Code, against a scripted model', () => {
  it('goes from a sentence through a question to an applied run', async () => {
    const repo = scratchRepo({ 'sum.js': '// Sums numbers.\n' });
    const steps = [
      useTool('Read', { file_path: 'sum.js' }),
      useTool('StructuredOutput', { questions: [QUESTION] }),
      useTool('StructuredOutput', PLAN),
      useTool('Write', { file_path: 'mean.js', content: MEAN }),
      say('Wrote mean.'),
    ];
    await withOfflineModel(steps, async ({ run, requests }) => {
      const shardyard = async (expected, ...args) => {
        const { code, stdout, stderr } = await run([...SHARDYARD, ...args, '--json'], { cwd: repo.dir });
        assert.equal(code, expected, stdout + stderr);
        return JSON.parse(stdout);
      };
      assert.deepEqual((await shardyard(3, 'plan', GOAL)).questions, [QUESTION]);
      const { plan, jobs } = await shardyard(0, 'plan', GOAL, '--answer', '0');
      assert.deepEqual(jobs[0].verify, [{ command: CHECK }]);
      assert.equal((await shardyard(0, 'dispatch', plan, '--no-review')).jobs['task-1'].status, 'done');
      await shardyard(0, 'apply');

      const [study, asking, , building] = requests;
      assert.deepEqual(
        study.toolNames.filter((name) => /Write|Edit|Bash/.test(name)),
        [],
      );
      assert.match(asking.toolResults[0], /Sums numbers/);
      assert.match(building.text, /mean of no numbers\? \*\*0\*\*/);
    });
    assert.equal(repo.read('mean.js'), MEAN);
  });
});
