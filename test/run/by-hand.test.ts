import assert from 'node:assert/strict';
import { catchUpWithGit, isApplied, requireState } from '../../src/run';
import { applyRun, APPLY_MODES } from '../../src/run/engine';
import { project } from '../support/project';
import { copyOf } from './copies';

describe('a conflict that the user resolves by hand', () => {
  let p;
  before(async () => {
    p = project({
      files: { 'a.txt': 'old\n' },
      jobs: { a: 'a.txt', b: { write_allowed: ['b.txt'], depends_on: ['a'] } },
      script: { a: { write: { 'a.txt': 'run\n' } }, b: { write: { 'b.txt': 'b\n' } } },
    });
    await p.dispatch();
    p.commit({ 'a.txt': 'user\n' });
  });

  /** Runs a git command that stops on the conflict, and resolves that. */
  function resolve(c, ...args) {
    assert.throws(
      () => c.git(...args),
      ({ stdout }) => /CONFLICT/.test(stdout),
    );
    c.write({ 'a.txt': 'run and user\n' });
    c.git('add', 'a.txt');
  }
  async function countsAsApplied(c) {
    await catchUpWithGit(c.run.repo);
    return isApplied(requireState(c.run));
  }
  const forgetConflicts = (c) => c.git('update-index', '--clear-resolve-undo');

  for (const mode of APPLY_MODES)
    it(`as Apply advises for ${mode} brings the whole run, which counts as applied`, async () => {
      const c = await copyOf(p);
      const { message } = await applyRun(c.run, undefined, { mode }).catch((error) => error);
      const [command, ...args] = /yourself: git (.+)/.exec(message)[1].split(' ');
      resolve(c, command, ...args);
      assert.equal(await countsAsApplied(c), false);
      c.git('-c', 'core.editor=true', command, '--continue');
      forgetConflicts(c);
      assert.equal(c.read('b.txt'), 'b\n');
      const made = c.git('rev-list', '--count', '--first-parent', `${p.git('rev-parse', 'HEAD')}..`);
      assert.equal(made, mode === 'commits' ? '2' : '1');
      assert.equal(await countsAsApplied(c), true);
      assert.equal((await applyRun(c.run, undefined, { mode })).changed, false);
      c.git('reset', '--quiet', '--hard', p.git('rev-parse', 'HEAD'));
      assert.equal(await countsAsApplied(c), false);
    });

  it('with "git merge --squash" counts, whatever the message', async () => {
    for (const message of [['--no-edit'], ['--message', 'My words']]) {
      const c = await copyOf(p);
      resolve(c, 'merge', '--squash', 'shardyard/demo');
      c.git('commit', ...message);
      if (message.length === 1) forgetConflicts(c);
      assert.equal(await countsAsApplied(c), true);
      forgetConflicts(c);
      c.commit({ 'later.txt': '' });
      assert.equal(await countsAsApplied(c), true);
    }
  });

  it('counts for no more than was taken, and Apply brings the rest', async () => {
    const c = await copyOf(p);
    resolve(c, 'merge', '--squash', 'shardyard/demo');
    c.git('reset', '--quiet', '--hard');
    c.git('cherry-pick', 'shardyard/demo');
    assert.equal(await countsAsApplied(c), false);

    c.git('reset', '--quiet', '--hard', 'HEAD^');
    resolve(c, 'cherry-pick', 'shardyard/demo^');
    c.git('commit', '--no-edit');
    assert.equal(await countsAsApplied(c), false);
    await applyRun(c.run, undefined, { mode: 'commits' });
    assert.deepEqual([c.read('a.txt'), c.read('b.txt')], ['run and user\n', 'b\n']);
  });
});
