import assert from 'node:assert/strict';
import { project } from '../support/project';

describe('an agent that reaches outside its worktree', () => {
  it('is reported with paths, and nothing is reverted', async () => {
    const p = project({ files: { 'dirty.txt': '', 'clean.txt': '', 'mine.txt': '' }, jobs: { a: 'a.txt' } });
    p.write({ 'dirty.txt': 'edited\n', 'mine.txt': 'edited\n' });
    const inCheckout = `(cd '${p.dir}'; for f in dirty clean new; do echo agent >> $f.txt; done; mkdir -p .git/hooks; echo : > .git/hooks/pre-push)`;
    const inGit = `(cd '${p.dir}'; git config core.pager evil; git branch sneaked; git stash store $(git stash create))`;
    p.rescript({ agent: { a: { sh: `${inCheckout}; ${inGit}; touch a.txt` } } });
    const { notices } = await p.dispatch();
    assert.match(notices[0], /checkout changed: clean\.txt, dirty\.txt, new\.txt\. /);
    assert.match(notices[1], /: \.git\/config, \.git\/hooks\/pre-push, refs\/heads\/sneaked, refs\/stash\. /);
    assert.deepEqual([p.read('dirty.txt'), p.read('new.txt')], ['edited\nagent\n', 'agent\n']);
  });

  it('cannot destroy staged, unstaged, untracked or overlooked work, even once the run is cleaned', async () => {
    const p = project({ files: { 'both.txt': '', 'assumed.txt': '' }, jobs: { a: 'a.txt' } });
    p.write({ 'both.txt': 'staged\n' });
    p.git('add', 'both.txt');
    p.git('update-index', '--assume-unchanged', 'assumed.txt');
    const mine = { 'both.txt': 'unstaged\n', 'assumed.txt': 'local\n', 'notes/new é.txt': 'untracked\n' };
    p.write(mine);
    const havoc = `(cd '${p.dir}'; git reset -q --hard; rm -r notes; echo > assumed.txt)`;
    p.rescript({ agent: { a: { sh: `${havoc}; touch a.txt` } } });
    const [notice] = (await p.dispatch()).notices;
    assert.match(notice, /changed: assumed\.txt, both\.txt, notes\/new é\.txt\. /);
    await p.exits(0, 'clean', 'demo', '--force', '--yes');
    const [, advice, ref] = /back: git (restore --source=(\S+) --) FILE/.exec(notice);
    p.git(...advice.split(' '), ...Object.keys(mine));
    assert.deepEqual(Object.keys(mine).map(p.read), Object.values(mine));
    assert.equal(p.git('show', `${ref}^2:both.txt`), 'staged');
  });

  it("is not the user's own commit, which the run offers to bring in", async () => {
    const p = project({
      files: { 'begun.txt': '', 'lost.txt': '' },
      jobs: { a: 'a.txt' },
      script: { a: { signal: 'working', wait: 'go', write: { 'a.txt': '' } } },
    });
    p.write({ 'begun.txt': 'half\n', 'lost.txt': 'edited\n' });
    const running = p.dispatch();
    await p.signalled('working');
    p.write({ 'begun.txt': 'whole\n', 'lost.txt': '' });
    p.git('commit', '--all', '--message', 'Finish it');
    p.signal('go');
    const { notices, behind } = await running;
    assert.deepEqual([notices.length, behind.commits], [1, 1]);
    assert.match(notices[0], /checkout changed: lost\.txt\. /);
  });

  it('is not what the user does while the run waits for them', async () => {
    const p = project({ jobs: { a: 'a.txt' }, script: { a: { write: { 'a.txt': '', stray: '' } } } });
    await p.dispatch(3);
    p.commit({ 'notes.txt': '' });
    await p.exits(0, 'drop', 'demo', 'a');
    assert.deepEqual((await p.dispatch()).notices, []);
  });
});
