import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { scratchFolder, writeFiles } from '../support/scratch';
import { scriptedCall } from './scripted-call';

describe('the sandbox', () => {
  before(() => void bwrapPath());

  const WRITER = `for file in own ../beside ../state/kept .git "$TMPDIR/scratch"; do
    (echo x > "$file") 2>/dev/null && basename "$file"; done; true`;
  const written = async (call) => {
    const agent = scriptedCall(WRITER);
    writeFiles(agent.cwd, { '.git': 'gitdir: elsewhere\n' });
    agent.backend.state = [path.join(agent.root, 'state')];
    const { answer } = await agent.ask({ sandbox: true, ...call });
    assert.deepEqual(readdirSync(agent.backend.state[0]), ['kept']);
    return answer;
  };

  it('lets an implementer write only its worktree, its state and a private /tmp', async () =>
    assert.equal(await written(), 'own\nkept\nscratch\n'));

  it('keeps a reviewer from writing the worktree', async () =>
    assert.equal(await written({ role: 'review' }), 'kept\nscratch\n'));

  it('refuses to run the agent when bwrap is missing', async () => {
    const [agent, { PATH }] = [scriptedCall(': > ran'), process.env];
    process.env.PATH = scratchFolder();
    const asked = agent.ask({ sandbox: true }).finally(() => (process.env.PATH = PATH));
    await assert.rejects(asked, /needs bwrap, which is not on PATH/);
    assert.equal(agent.has('ran'), false);
  });
});
