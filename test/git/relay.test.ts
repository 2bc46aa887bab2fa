import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { runGit } from '../../src/git/plumbing';
import { openRepository } from '../../src/git/repository';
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

  it("fail with git's reason, or when the folder is gone, and the next one still works", async () => {
    const repo = await openRepository(scratchRepo({ 'a.js': 'a' }).dir);
    await assert.rejects(runGit(repo, ['cat-file', 'blob', 'HEAD:b.js']), /git cat-file failed: .*b\.js/);
    await assert.rejects(runGit({ ...repo, workTree: `${repo.workTree}/gone` }, ['status']), /gone/);
    assert.equal((await runGit(repo, ['config', 'no.such'], { accept: [1] })).exitCode, 1);
  });
});
