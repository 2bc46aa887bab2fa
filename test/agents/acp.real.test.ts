import assert from 'node:assert/strict';
import path from 'node:path';
import { driverCommand } from '../support/driver';
import { say, useTool, withOfflineModel } from '../support/offline';
import { scratchFolder, scratchRepo } from '../support/scratch';

const driver = driverCommand(path.join(__dirname, 'call-once.ts'));

// Unlike Gemini CLI, it asks only when told to, and ends its turn at a refusal.
describe('the real opencode over ACP, against a scripted model', () => {
  let repo;
  beforeEach(() => {
    repo = scratchRepo({
      '.shardyard.yaml': 'backends:\n  claude: { kind: acp, command: [opencode, acp] }\n',
    });
  });

  const write = (file) => useTool('write', { filePath: path.join(repo.dir, file), content: 'x' });
  const shell = (command) => useTool('bash', { command, description: 'Run it' });
  async function ask(steps, call) {
    const transcript = path.join(scratchFolder(), 'transcript.log');
    const defaults = { role: 'implement', prompt: 'Do it.', env: {}, job: 'a', attempt: 1, cwd: repo.dir };
    const model = ({ toolNames }) =>
      toolNames.length > 0 ? (steps.shift() ?? say('More.')) : say('A title');
    const work = async ({ run, requests }) => {
      const { stdout, stderr } = await run(driver, {
        input: JSON.stringify({ ...defaults, transcript, ...call }),
      });
      assert.equal(stderr, '');
      return { ...JSON.parse(stdout), told: requests.map(({ text }) => text).join() };
    };
    return withOfflineModel(model, work, { clis: ['opencode'] });
  }

  it('is told why a write was refused, and goes on', async () => {
    const scope = { allow: ['a.txt'], deny: [], advice: 'Ask first.' };
    const { error, answer, told } = await ask([write('b.txt'), write('a.txt'), say('Done.')], { scope });
    assert.deepEqual([error, answer, repo.git('status', '--porcelain')], [undefined, 'Done.', '?? a.txt']);
    assert.match(told, /Not written: b\.txt\..*Ask first\./);
  });

  it('reviews without writing', async () => {
    const { error, answer } = await ask([write('a.txt'), shell('touch b.txt'), say('Fine.')], {
      role: 'review',
    });
    assert.deepEqual([error, answer, repo.git('status', '--porcelain')], [undefined, 'Fine.', '']);
  });

  it('is stopped after its turns', async () => {
    const { failure } = await ask([write('a.txt'), write('b.txt'), write('c.txt')], { maxTurns: 1 });
    assert.deepEqual([failure, repo.git('status', '--porcelain')], [{ class: 'turns' }, '?? a.txt']);
  });
});
