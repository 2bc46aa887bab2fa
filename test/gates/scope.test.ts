import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { findStrays } from '../../src/gates/scope';
import { scratchRepo } from '../support/scratch';
import { lastChange } from './changes';

async function strays(scratch, scope = { allow: ['src/'], deny: [] }) {
  return (await findStrays(await lastChange(scratch), scope)).map((it) => `${it.path} ${it.reason}`);
}

describe('the scope gate', () => {
  it('names writes, deletions and both ends of a move that lie outside, and the pattern that denies', async () => {
    const scratch = scratchRepo({ 'src/a.js': 'a', 'lib/moved.js': 'moved', 'old.js': 'old' });
    scratch.commit({
      'src/a.js': null,
      'lib/a.js': 'a',
      'lib/moved.js': null,
      'src/moved.js': 'moved',
      'old.js': null,
      'src/.hidden': '',
      'src/secret.js': '',
    });
    assert.deepEqual(await strays(scratch, { allow: ['src/'], deny: ['**/secret.*'] }), [
      "lib/a.js is outside the job's scope",
      "lib/moved.js is outside the job's scope",
      "old.js is outside the job's scope",
      'src/secret.js is denied by **/secret.*',
    ]);
  });

  it('refuses links that leave the repository, also by way of other links', async () => {
    const scratch = scratchRepo({ 'src/a.js': '' });
    const link = (name, target) => symlinkSync(target, path.join(scratch.dir, 'src', name));
    link('old-escape', '../..');
    link('root', '..');
    scratch.commit();
    const inside = { sibling: 'a.js', dangling: '../none', loop: 'loop', round: 'root/src/a.js' };
    const outside = {
      absolute: scratch.dir,
      chained: 'root/..',
      drive: 'C:\\temp',
      git: '../.git/config',
      through: 'old-escape/x',
      up: 'none/../../../x',
    };
    for (const [name, target] of Object.entries({ ...inside, ...outside })) link(name, target);
    scratch.commit();
    assert.deepEqual(
      await strays(scratch),
      Object.entries(outside).map(
        ([name, target]) => `src/${name} is a symbolic link to ${target}, outside the repository's files`,
      ),
    );
  });

  it('refuses a new or moved submodule in scope', async () => {
    const scratch = scratchRepo();
    const pin = () => {
      scratch.git(
        'update-index',
        '--add',
        '--cacheinfo',
        `160000,${scratch.git('rev-parse', 'HEAD')},src/sub`,
      );
      scratch.git('commit', '--message', 'Pin');
      return strays(scratch);
    };
    assert.deepEqual(await pin(), ['src/sub is a new submodule']);
    assert.deepEqual(await pin(), ['src/sub moves a submodule to another commit']);
  });
});
