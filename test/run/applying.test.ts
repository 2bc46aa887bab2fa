import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { project } from '../support/project';

async function finished(options = {}) {
  const p = project({
    files: { 'a.txt': 'old\n', 'staged.txt': '', 'unstaged.txt': '' },
    jobs: { a: ['a.txt', 'new/'] },
    script: { a: { write: { 'a.txt': 'run\n', 'new/b.txt': 'run\n' } } },
    ...options,
  });
  await p.dispatch();
  p.write({ 'staged.txt': 'staged', 'unstaged.txt': 'unstaged', 'untracked.txt': 'untracked' });
  p.git('add', 'staged.txt');
  p.write({ 'staged.txt': 'staged, then edited' });
  return p;
}

const edits = (p) => [
  p.git('status', '--porcelain'),
  p.git('diff'),
  p.git('diff', '--cached'),
  p.read('untracked.txt'),
];

async function refused(p, pattern) {
  const look = () => [p.git('rev-parse', 'HEAD'), ...edits(p), readFileSync(path.join(p.dir, '.git/index'))];
  const before = look();
  const { stderr } = await p.exits(1, 'apply', 'demo');
  assert.match(stderr, pattern);
  assert.deepEqual(look(), before);
  return stderr;
}

describe('apply', () => {
  it('keeps staged, unstaged and untracked edits, and does nothing the second time', async () => {
    const p = await finished({ env: { EDITOR: 'false', GIT_PAGER: 'false', GIT_ASKPASS: 'false' } });
    const before = edits(p);
    assert.match(
      (await p.exits(0, 'apply', 'demo')).stdout,
      /^Merged shardyard\/demo into main\.\n.*untested/,
    );
    assert.deepEqual([p.read('a.txt'), edits(p)], ['run\n', before]);
    assert.match((await p.exits(0, 'apply', 'demo')).stdout, /^shardyard\/demo is already in main\./);
    assert.equal(p.git('log', '--format=%s'), 'Build a\nStart');
    assert.equal((await p.json(0, 'status', 'demo')).phase, 'MERGED');
  });

  it('merges into a branch that has moved on, and commits none of the edits', async () => {
    const p = await finished();
    p.write({ 'later.txt': '' });
    p.git('add', 'later.txt');
    p.git('commit', '--quiet', '--message', 'Later', 'later.txt');
    const before = edits(p);
    await p.exits(0, 'apply', 'demo');
    assert.deepEqual(edits(p), before);
    assert.equal(p.git('diff', '--name-only', 'HEAD^', 'HEAD'), 'a.txt\nnew/b.txt');
    assert.equal(p.git('rev-parse', 'HEAD^2'), p.git('rev-parse', 'shardyard/demo'));
  });

  it('refuses by file name and checkout when an edit of any kind is in the way', async () => {
    const p = await finished();
    p.write({ 'a.txt': 'mine\n' });
    assert.ok((await refused(p, /: a\.txt\. Nothing was changed/)).includes(p.dir));
    p.git('add', 'a.txt');
    p.write({ new: 'a file where the run wants a folder' });
    await refused(p, /: a\.txt, new\./);
    p.git('checkout', 'HEAD', 'a.txt');
    p.write({ new: null, 'new/b.txt': 'ignored', '.git/info/exclude': 'new/\n' });
    await refused(p, /: new\/b\.txt\./);
    assert.equal(p.read('new/b.txt'), 'ignored');
  });

  it('refuses a conflict by file name, and again while the user resolves it', async () => {
    const p = await finished();
    p.commit({ 'a.txt': 'theirs\n' });
    p.write({ 'untracked.txt': 'edited' });
    await refused(p, /both changed a\.txt/);
    assert.throws(() => p.git('merge', 'shardyard/demo'));
    await refused(p, /A merge is under way/);
  });

  it('refuses commits on the run branch that were not gated', async () => {
    const p = await finished();
    const extra = p.git('commit-tree', '-p', 'shardyard/demo', '-m', 'Extra', 'shardyard/demo^{tree}');
    p.git('branch', '--force', 'shardyard/demo', extra);
    await refused(p, /commits that Shardyard did not check/);
  });

  it('refuses a run with jobs left undone, or with nothing landed', async () => {
    const p = project({ jobs: { a: 'a.js', b: 'b.js' }, script: { a: { exit: 1 } } });
    await p.dispatch(1, '--only', 'a');
    assert.match((await p.json(1, 'apply', 'demo', '--override', 'now')).error, /Nothing has landed/);
    await p.dispatch(1, '--only', 'a', 'b');
    assert.match((await p.exits(1, 'apply', 'demo')).stderr, /1 job is not done: a \(failed\)/);
  });

  it("refuses to bring another branch's commits along with the run", async () => {
    const p = project({ jobs: { a: 'a.js' } });
    p.git('switch', '--create', 'wip');
    p.commit({ 'wip.txt': '' });
    await p.dispatch();
    p.git('switch', 'main');
    assert.match((await p.exits(1, 'apply', 'demo')).stderr, /is for wip, and you are on main.*--onto main/);
    assert.match((await p.exits(1, 'apply', 'demo', '--onto', 'main')).stderr, /which your branch lacks/);
  });

  it('does not let an override excuse what goes wrong later', async () => {
    const p = project({
      jobs: { a: 'a.js', b: 'b.js' },
      script: { b: { write: { 'b.js': '', stray: '' } } },
    });
    await p.dispatch(3);
    await p.exits(0, 'apply', 'demo', '--override', 'a is urgent');
    await p.exits(0, 'reject', 'demo', 'b');
    assert.equal((await p.json(1, 'dispatch', 'demo')).phase, 'FAILED');
  });
});
