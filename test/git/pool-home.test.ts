import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { project } from '../support/project';
import { scratchFolder } from '../support/scratch';

describe('the default home of worktrees', () => {
  it('has no space in it, and `clean` still finds a pool in the data folder that has one', async () => {
    const data = scratchFolder('Application Support');
    const script = { a: { write: { 'a.txt': 'a\n' } } };
    const p = project({
      jobs: { a: 'a.txt' },
      script,
      env: { SHARDYARD_HOME: path.join(data, 'shardyard') },
    });
    await p.exits(0, 'dispatch', 'plan.yaml', '--yes');
    const earlier = JSON.parse(p.read('.git/shardyard-pools.json')).pools[0].folder;
    assert.ok(earlier.startsWith(data) && existsSync(path.join(earlier, '1/work')));

    Object.assign(p.env, { SHARDYARD_HOME: '', XDG_DATA_HOME: data });
    const { stdout } = await p.exits(0, 'doctor');
    assert.ok(stdout.includes(`worktrees go to ${path.join(p.env.HOME, '.shardyard/worktrees')}`), stdout);
    await p.exits(0, 'clean', 'demo', '--force', '--yes');
    assert.equal(existsSync(path.join(earlier, '1/work')), false);
  });
});
