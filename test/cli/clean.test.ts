import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync } from 'node:fs';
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
    assert.deepEqual([existsSync(path.join(p.dir, 'docs')), (await p.json(0, 'status')).runs], [false, []]);
    assert.match(
      (await p.exits(0, 'status', 'demo')).stdout,
      /applied to main, and cleaned \(1 job done, \d+ second/,
    );
    const { estimate } = await p.json(0, 'dispatch', 'plan.yaml', '--dry-run');
    assert.deepEqual(estimate.based_on, { runs: 1, jobs: 1 });
    assert.equal((await p.dispatch()).run_id, 'demo-2');
  });

  it("leaves git's status clean, and keeps a record or a file that is the user's", async () => {
    const p = project({ jobs: { a: 'a.txt' } });
    const status = () => p.git('status', '--porcelain', '--untracked-files=all');
    await p.dispatch();
    assert.equal(status(), '');
    p.git('clean', '-fdx');
    await p.exits(0, 'apply');
    assert.deepEqual([existsSync(path.join(p.dir, RECORD, 'state.json')), status()], [true, '']);
    assert.match((await p.exits(0, 'logs')).stdout, /a landed/);
    assert.match((await p.exits(0, 'logs', 'a')).stdout, /attempt-1/);
    assert.match(
      (await p.exits(0, 'status', '--summary')).stdout,
      /^# Demo\n\n## What changed\n\n- Build a\n/,
    );

    const drafts = path.join(p.dir, '.git/shardyard-drafts');
    p.write({
      [`${RECORD}/notes.md`]: 'mine',
      '.git/shardyard-drafts/failed/transcript.log': '',
      '.git/shardyard-drafts/waiting/questions.json': '{}',
    });
    await p.exits(0, 'clean', '--yes');
    assert.deepEqual([status(), readdirSync(drafts)], [`?? ${RECORD}/notes.md`, ['waiting']]);

    await p.dispatch();
    p.git('add', '--force', `${RECORD}-2/manifest.yaml`);
    p.git('commit', '--message', 'Keep the record');
    rmSync(path.join(drafts, 'waiting/questions.json'));
    await p.exits(0, 'clean', 'demo-2', '--force', '--yes');
    assert.deepEqual(
      [existsSync(path.join(p.dir, `${RECORD}-2/state.json`)), existsSync(drafts)],
      [true, false],
    );
    await p.exits(0, 'materialize', 'plan.yaml');
    assert.match(status(), /\?\? .*demo-3\/manifest\.yaml/);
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
    assert.match((await p.exits(0, 'clean', 'demo')).stdout, /To stop it first: shardyard cancel demo/);
    running.child.kill('SIGKILL');
    await running;

    const [ref] = /refs\/\S+\d/.exec((await p.exits(0, 'clean', 'demo', '--yes')).stdout);
    assert.deepEqual([p.git('show', `${ref}:a1.txt`, `${ref}:a2.txt`), worktrees(p)], ['one\ntwo', 1]);
    await p.exits(0, 'clean', 'demo', '--force', '--yes');
    assert.deepEqual(refs(p), ['refs/heads/main']);
  });
});
