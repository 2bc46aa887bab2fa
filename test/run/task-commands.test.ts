import assert from 'node:assert/strict';
import { project, statuses } from '../support/project';

describe("the commands in a task's steps", () => {
  it('excuse the tests that failed before, and no others', async () => {
    const command =
      'for t in old $(cat *.breaks); do echo "FAIL $t.test.js > works"; done; echo 1 failed; false';
    const job = (id, fields) => ({
      write_allowed: [`${id}.*`],
      verify: [{ command }],
      body: `Run: ${command}`,
      ...fields,
    });
    const p = project({
      jobs: {
        harmless: job('harmless'),
        breaks: job('breaks'),
        old: job('old'),
        declared: job('declared', { body: 'Add it.' }),
        tries: { type: 'verification', write_allowed: ['tries.txt'] },
      },
      script: {
        harmless: { write: { 'harmless.txt': 'a' } },
        breaks: { write: { 'breaks.breaks': 'other' } },
        old: { write: { 'old.txt': 'a' } },
        declared: { write: { 'declared.txt': 'a' } },
        tries: {},
      },
      config: { retries: 0 },
    });
    assert.deepEqual(statuses(await p.dispatch(1)), {
      harmless: 'done',
      breaks: 'failed',
      old: 'failed',
      declared: 'failed',
      tries: 'done',
    });
    const { output } = await p.exits(0, 'status', 'demo');
    assert.match(output, /harmless +done .*unchecked: a command fails, as it did before/);
    for (const id of ['breaks', 'old', 'declared']) await p.exits(0, 'skip', 'demo', id);
    await p.dispatch();
    assert.match((await p.exits(0, 'apply', 'demo')).output, /Job harmless is unchecked/);
  });
});
