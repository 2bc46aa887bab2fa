import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { project, RECORD } from '../support/project';
import { scratchFolder } from '../support/scratch';

const refs = (p) => p.git('for-each-ref', '--format=%(refname)').split('\n');
const worktrees = (p) => p.git('worktree', 'list').split('\n').length;

describe('clean', () => {
  it("previews, then removes an applied run and idle worktrees, and nothing of the user's", async () => {
    const p = project({ jobs: { a: 'a.txt' } });
    const own = path.join(scratchFolder(), 'own');
    p.git('worktree', 'add', '-b', 'shardyard/demo-mine', own);
    rmSync(own, { recursive: true });
    await p.dispatch();
    assert.match((await p.json(0, 'clean')).kept[0].reason, /only at shardyard\/demo$/);
    await p.exits(0, 'apply', 'demo');

    const before = refs(p);
    assert.match((await p.exits(0, 'clean')).stdout, /Would remove run demo[^]*add --yes/);
    assert.deepEqual([refs(p), worktrees(p)], [before, 2]);
    await p.exits(0, 'clean', '--yes');
    assert.deepEqual([refs(p), worktrees(p)], [['refs/heads/main', 'refs/heads/shardyard/demo-mine'], 2]);
    assert.deepEqual(
      [existsSync(path.join(p.dir, RECORD, 'state.json')), (await p.json(0, 'status')).runs],
      [true, []],
    );
    assert.equal((await p.dispatch()).run_id, 'demo-2');
  });

  it("keeps a dead agent's committed and untracked files in a ref that it names, until forced", async () => {
    const dies = {
      sh: 'echo one > a1.txt; git add .; git commit -qm one; echo two > a2.txt',
      signal: 'wrote',
      wait: 'never',
    };
    const p = project({ jobs: { a: 'a*.txt' }, script: { a: dies } });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('wrote');
    assert.equal((await p.json(0, 'clean', 'demo', '--force', '--yes')).kept[0].reason, 'it is running');
    running.child.kill('SIGKILL');
    await running;

    const [ref] = /refs\/\S+\d/.exec((await p.exits(0, 'clean', 'demo', '--yes')).stdout);
    assert.deepEqual([p.git('show', `${ref}:a1.txt`, `${ref}:a2.txt`), worktrees(p)], ['one\ntwo', 1]);
    await p.exits(0, 'clean', 'demo', '--force', '--yes');
    assert.deepEqual(refs(p), ['refs/heads/main']);
  });
});
