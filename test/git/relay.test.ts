import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { processIdentity } from '../../src/base/process-tree';
import { runGit } from '../../src/git/plumbing';
import { openRepository } from '../../src/git/repository';
import { until } from '../support/project';
import { scratchRepo } from '../support/scratch';

describe('git commands that a standing shell starts', () => {
  it('get every word as it is, and answer as one with input does, which Node starts', async () => {
    const words = ['$(touch x)', '`touch x`', ' two  words ', '\'"\\', '*', '-n', 'é', 'a\nb', ''];
    const repo = await openRepository(scratchRepo({ 'a.js': 'a\0b\n\n' }).dir);
    const commands = [
      ['cat-file', 'blob', 'HEAD:a.js'],
      ...words.map((it) => ['rev-parse', '--sq-quote', it]),
    ];
    const answers = (options) => Promise.all(commands.map((args) => runGit(repo, args, options)));
    assert.deepEqual(await answers({}), await answers({ input: '' }));
    assert.ok(![repo.workTree, repo.gitDir].some((it) => existsSync(path.join(it, 'x'))));
  });

  it('are ended by a signal, with what they started, and are not started again', async () => {
    const repo = await openRepository(scratchRepo({ 'a.js': 'a' }).dir);
    const pids = path.join(repo.workTree, 'pids');
    await runGit(repo, ['status']);
    const stop = new AbortController();
    const hangs = ['-c', 'alias.hang=!echo $$ >>pids; exec sleep 600', 'hang'];
    const hanging = runGit(repo, hangs, { signal: stop.signal });
    const pid = await until(() => existsSync(pids) && Number(readFileSync(pids, 'utf8')));
    stop.abort();
    await assert.rejects(hanging);
    await until(() => processIdentity(pid) === undefined);
    await runGit(repo, ['status']);
    assert.equal(readFileSync(pids, 'utf8'), `${pid}\n`);
  });

  it("fail with git's reason, or when the folder is gone, and the next one still works", async () => {
    const repo = await openRepository(scratchRepo({ 'a.js': 'a' }).dir);
    await assert.rejects(runGit(repo, ['cat-file', 'blob', 'HEAD:b.js']), /git cat-file failed: .*b\.js/);
    await assert.rejects(runGit({ ...repo, workTree: `${repo.workTree}/gone` }, ['status']), /gone/);
    assert.equal((await runGit(repo, ['config', 'no.such'], { accept: [1] })).exitCode, 1);
  });
});
