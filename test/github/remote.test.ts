import assert from 'node:assert/strict';
import { inheritedEnvironment } from '../../src/base/process';
import { redact } from '../../src/base/secrets';
import { findRemote } from '../../src/git/remote';
import { openRepository } from '../../src/git/repository';
import { githubRepoOf } from '../../src/github/client';
import { scratchRepo } from '../support/scratch';

describe('the repository on GitHub', () => {
  it('is read from every form of URL', () => {
    for (const url of [
      'https://github.com/acme/my.app',
      'https://user:secret@GitHub.com/acme/my.app.git/',
      'git@github.com:acme/my.app.git',
      'github.com:/acme/my.app',
      'ssh://git@ssh.github.com:443/acme/my.app.git',
    ]) {
      const expected = {
        host: 'github.com',
        owner: 'acme',
        name: 'my.app',
        apiUrl: 'https://api.github.com',
      };
      assert.deepEqual(githubRepoOf(url, {}), expected, url);
    }
  });

  it('is on another host only when the environment names that host', () => {
    const api = (env, url = 'git@code.test:acme/app.git') => githubRepoOf(url, env)?.apiUrl;
    for (const url of [
      'https://github.com.code.test/a/b',
      'https://github.com@code.test/a/b',
      'github.com/a/b',
      '/srv/a/b',
    ])
      assert.equal(api({}, url), undefined, url);
    assert.equal(api({ GH_HOST: 'other.test', GITHUB_API_URL: 'https://other.test/api/v3' }), undefined);
    assert.equal(api({ GH_HOST: 'code.test' }), 'https://code.test/api/v3');
    assert.equal(api({ GITHUB_SERVER_URL: 'https://code.test:8443/' }), 'https://code.test:8443/api/v3');
    assert.equal(api({ GITHUB_API_URL: 'https://api.code.test/' }), 'https://api.code.test');
    assert.equal(
      api({ GITHUB_API_URL: 'https://code.test/api/v3' }, 'git@github.com:a/b'),
      'https://code.test/api/v3',
    );
  });

  it("comes from the branch's remote, else origin, else the only one", async () => {
    const { dir, git } = scratchRepo();
    const repo = await openRepository(dir);
    const found = async () => (await findRemote(repo))?.name;
    assert.equal(await found(), undefined);
    git('remote', 'add', 'my.fork', 'https://code.test/a/b');
    git('config', 'url./elsewhere.insteadOf', 'https://code.test');
    assert.deepEqual(await findRemote(repo), { name: 'my.fork', url: 'https://code.test/a/b' });
    git('remote', 'add', 'second', '/second');
    assert.equal(await found(), undefined);
    git('remote', 'add', 'origin', '/origin');
    assert.equal(await found(), 'origin');
    git('config', 'branch.main.remote', 'second');
    assert.equal(await found(), 'second');
  });

  it("keeps the editor's token from child processes and from journals", () => {
    process.env.SHARDYARD_GITHUB_TOKEN = 'a-token-of-no-known-shape';
    try {
      assert.equal(inheritedEnvironment().SHARDYARD_GITHUB_TOKEN, undefined);
      assert.equal(redact('sent a-token-of-no-known-shape'), 'sent [redacted]');
    } finally {
      delete process.env.SHARDYARD_GITHUB_TOKEN;
    }
  });
});
