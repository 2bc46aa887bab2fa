import assert from 'node:assert/strict';
import { defaultConfig } from '../../src/base/config';
import { openRepository } from '../../src/git/repository';
import { connect } from '../../src/github/client';
import { ciOf } from '../../src/run/proposal/settings';
import { scratchRepo } from '../support/scratch';

describe('where a run reads CI', () => {
  const repoOf = async (dir, state) =>
    (await ciOf(await openRepository(dir), defaultConfig().config, { manifest: {}, state })).ci.repo;
  const outer = { ...process.env };
  const NAMES = ['GH_HOST', 'GH_TOKEN', 'GITHUB_SERVER_URL', 'GITHUB_API_URL'];
  beforeEach(() => NAMES.forEach((name) => delete process.env[name]));
  after(() => {
    for (const name of NAMES)
      if (name in outer) process.env[name] = outer[name];
      else delete process.env[name];
  });

  it("is the branch's pushRemote, else pushDefault, else the remote that it pulls from", async () => {
    const { dir, git } = scratchRepo();
    for (const [key, name] of [
      ['branch.main.remote', 'pulled'],
      ['remote.pushDefault', 'usual'],
      ['branch.main.pushRemote', 'own'],
    ]) {
      git('remote', 'add', name, `https://github.com/${name}/app`);
      git('config', key, name);
      assert.equal((await repoOf(dir)).owner, name);
    }
  });

  it('stays its server on resume, which gets no token that is for another', async () => {
    const { dir, git } = scratchRepo();
    git('remote', 'add', 'origin', 'https://code.test/acme/app');
    Object.assign(process.env, { GH_HOST: 'code.test', GH_TOKEN: 'dummy' });
    const repo = await repoOf(dir);
    assert.equal(connect(repo).hasToken, true);
    process.env.GH_HOST = 'other.test';
    const resumed = await repoOf(dir, { spec: { ci: { repo } } });
    assert.deepEqual([resumed, connect(resumed).hasToken], [repo, false]);
  });
});
