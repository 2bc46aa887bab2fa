import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { say, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf, until } from '../support/project';
import { scratchRepo } from '../support/scratch';
import { VENDORS } from '../support/vendors';

const MESSAGE = 'Add a second line that says so.';
const ANSWER = 'The user says: Upper case';

describe('tell with real CLIs, against a scripted model', () => {
  for (const cli of ['claude', 'codex'])
    it(`reaches ${cli} in the middle of a task and with an answer, in one conversation`, async function () {
      this.timeout(120_000);
      const repo = scratchRepo({
        'plan.yaml': manifestOf({ a: { write_allowed: ['a.txt'], body: 'Write the greeting.' } }),
        '.shardyard.yaml': stringify({ backends: { [cli]: { kind: cli } }, reviewers: [] }),
      });
      const { write, shell } = VENDORS[cli];
      const steps = [
        write('a.txt', 'hello\n'),
        // The model is still thinking when the message comes.
        new Promise(() => undefined),
        shell('echo told >> a.txt'),
        say('ESCALATE: QUESTION: Which case?\nOPTION: Lower case\nOPTION: Upper case'),
        shell('echo ANSWERED >> a.txt'),
        say('Done.'),
      ];
      const work = async ({ run, requests }) => {
        const exits = async (expected, ...args) => {
          const { code, stdout, stderr } = await run([...SHARDYARD, ...args], { cwd: repo.dir });
          assert.equal(code, expected, stdout + stderr);
        };
        const tellMidway = until(() => requests.length === 2).then(() => exits(0, 'tell', 'a', MESSAGE));
        await Promise.all([exits(3, 'dispatch', 'plan.yaml'), tellMidway]);
        await exits(0, 'tell', 'a', '2');
        await exits(0, 'dispatch', 'plan.yaml');

        const [, , told, , answered] = requests;
        assert.ok(told.prompt.includes(MESSAGE), told.prompt);
        assert.equal(told.toolResults.length, 1);
        assert.ok(answered.prompt.includes(ANSWER), answered.prompt);
        assert.equal(answered.toolResults.length, 2);
        assert.equal(answered.text.split('Write the greeting.').length, 2, 'the task was given again');
      };
      await withOfflineModel(steps, work, { clis: [cli] });
      assert.equal(repo.git('show', 'shardyard/demo:a.txt'), 'hello\ntold\nANSWERED');
    });
});
