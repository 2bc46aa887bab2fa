import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { say, withOfflineModel } from '../support/offline';
import { SHARDYARD, manifestOf, until } from '../support/project';
import { scratchRepo } from '../support/scratch';
import { VENDORS } from '../support/vendors';

const FIRST = 'Do not wait for that.';
const MESSAGE = 'Add a second line that says so.';
const ANSWER = 'The user says: Upper case';

describe('tell with real CLIs, against a scripted model', () => {
  for (const cli of ['claude', 'codex'])
    it(`reaches ${cli} in the middle of a task and with an answer, in one conversation`, async () => {
      const repo = scratchRepo({
        'plan.yaml': manifestOf({ a: { write_allowed: ['a.txt'], body: 'Write the greeting.' } }),
        '.shardyard.yaml': stringify({ backends: { [cli]: { kind: cli } }, reviewers: [] }),
      });
      const { write, shell } = VENDORS[cli];
      const never = new Promise(() => undefined);
      const steps = [
        write('a.txt', 'hello\n'),
        // One message comes while a command runs, and one while the model thinks.
        shell('sleep 600'),
        never,
        shell('echo told >> a.txt'),
        say('ESCALATE: QUESTION: Which case?\nOPTION: Lower case\nOPTION: Upper case'),
        shell('echo ANSWERED >> a.txt'),
        say('Done.'),
      ];
      const requests = [];
      // Codex stops waiting for a command after ten seconds, and may then ask the model before the message is there.
      const model = (request) =>
        requests.length === 2 && !request.text.includes(FIRST) ? never : steps[requests.push(request) - 1];
      const work = async ({ run }) => {
        const exits = async (expected, ...args) => {
          const { code, stdout, stderr } = await run([...SHARDYARD, ...args], { cwd: repo.dir });
          assert.equal(code, expected, stdout + stderr);
        };
        const journal = path.join(repo.dir, '.git/shardyard/demo/journal.jsonl');
        const tellMidway = async () => {
          await until(() => requests.length === 2 && readFileSync(journal, 'utf8').includes('sleep 600'));
          await exits(0, 'tell', 'a', FIRST);
          await until(() => requests.length === 3);
          await exits(0, 'tell', 'a', MESSAGE);
        };
        await Promise.all([exits(3, 'dispatch', 'plan.yaml'), tellMidway()]);
        await exits(0, 'tell', 'a', '2');
        await exits(0, 'dispatch', 'plan.yaml');

        const [, , first, told, , answered] = requests;
        assert.ok(first.prompt.includes(FIRST), first.prompt);
        assert.ok(told.prompt.includes(MESSAGE), told.prompt);
        assert.ok(told.toolResults.length > 0, 'the conversation began anew');
        assert.ok(answered.prompt.includes(ANSWER), answered.prompt);
        assert.equal(answered.toolResults.length, told.toolResults.length + 1);
        assert.equal(answered.text.split('Write the greeting.').length, 2, 'the task was given again');
      };
      await withOfflineModel(model, work, { clis: [cli] });
      assert.equal(repo.git('show', 'shardyard/demo:a.txt'), 'hello\ntold\nANSWERED');
    });
});
