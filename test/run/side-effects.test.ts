import assert from 'node:assert/strict';
import { project } from '../support/project';

describe('an agent that reaches outside its worktree', () => {
  it('is reported with paths, and nothing is reverted', async () => {
    const p = project({ files: { 'dirty.txt': '', 'clean.txt': '', 'mine.txt': '' }, jobs: { a: 'a.txt' } });
    p.write({ 'dirty.txt': 'edited\n', 'mine.txt': 'edited\n' });
    const inCheckout = `(cd '${p.dir}'; for f in dirty clean new; do echo agent >> $f.txt; done; mkdir -p .git/hooks; echo : > .git/hooks/pre-push)`;
    const inGit = 'git config core.pager evil; git branch sneaked; touch x; git stash -u';
    p.rescript({ agent: { a: { sh: `${inCheckout}; ${inGit}; touch a.txt` } } });
    const { notices } = await p.dispatch();
    assert.match(notices[0], /checkout changed: clean\.txt, dirty\.txt, new\.txt\. /);
    assert.match(notices[1], /: \.git\/config, \.git\/hooks\/pre-push, refs\/heads\/sneaked, refs\/stash\. /);
    assert.deepEqual([p.read('dirty.txt'), p.read('new.txt')], ['edited\nagent\n', 'agent\n']);
  });

  it('is not what the user does while the run waits for them', async () => {
    const p = project({ jobs: { a: 'a.txt' }, script: { a: { write: { 'a.txt': '', stray: '' } } } });
    await p.dispatch(3);
    p.commit({ 'notes.txt': '' });
    await p.exits(0, 'drop', 'demo', 'a');
    assert.deepEqual((await p.dispatch()).notices, []);
  });
});
