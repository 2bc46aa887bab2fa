import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { runGit } from '../../src/git/plumbing';
import { relayGit } from '../../src/git/relay';
import { openRepository } from '../../src/git/repository';
import { scratchRepo } from '../support/scratch';

describe('git commands that a standing shell starts', () => {
  it('get every word as it is, and answer as a direct call does', async () => {
    const words = ['$(touch x)', '`touch x`', ' two  words ', '\'"\\', '*', '-n', 'é', 'a\nb', ''];
    const repo = await openRepository(scratchRepo({ 'a.js': 'a\0b\n\n' }).dir);
    const commands = [
      ['cat-file', 'blob', 'HEAD:a.js'],
      ...words.map((it) => ['rev-parse', '--sq-quote', it]),
    ];
    const answers = (run) => Promise.all(commands.map((args) => run(repo, args)));
    assert.deepEqual(await answers(relayGit), await answers(runGit));
    assert.ok(![repo.workTree, repo.gitDir].some((it) => existsSync(path.join(it, 'x'))));
  });

  it("fail with git's reason, or when the folder is gone, and the next one still works", async () => {
    const repo = await openRepository(scratchRepo({ 'a.js': 'a' }).dir);
    await assert.rejects(relayGit(repo, ['cat-file', 'blob', 'HEAD:b.js']), /git cat-file failed: .*b\.js/);
    await assert.rejects(relayGit({ ...repo, workTree: `${repo.workTree}/gone` }, ['status']), /gone/);
    assert.equal((await relayGit(repo, ['config', 'no.such'], { accept: [1] })).exitCode, 1);
  });
});
