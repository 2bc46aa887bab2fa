import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { poolHome } from '../../src/git/pool/home';
import { asOnWindows } from '../support/platform';
import { project } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';

describe('the default home of worktrees', () => {
  it('is a private folder in ProgramData when a Windows profile has a space', async () => {
    const [system, profile] = [scratchFolder(), scratchFolder('Jo Doe')];
    writeFiles(system, { 'System32/icacls.exe': `#!/bin/sh\necho "$@" >> ${system}/log\n` });
    const env = { SHARDYARD_HOME: '', HOME: profile, LOCALAPPDATA: profile };
    const home = await asOnWindows(poolHome, { ...env, ProgramData: system, SystemRoot: system });
    assert.equal(path.dirname(home), system);
    assert.match(readFileSync(`${system}/log`, 'utf8'), /setowner[^]*\/inheritance:r \/grant:r/);
  });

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
