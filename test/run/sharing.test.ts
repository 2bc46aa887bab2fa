import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { changedFiles } from '../../src/git/objects';
import { takeFootprint } from '../../src/git/checkout/footprint';
import { WorktreePool } from '../../src/git/pool/pool';
import { openRepository } from '../../src/git/repository';
import { launch, manifestOf, project } from '../support/project';
import { scratchRepo } from '../support/scratch';

describe('two runs at once in one repository', () => {
  it("never touch each other's worktrees, even when one is cancelled and cleaned", async () => {
    const half = (job) => ({
      write: { [`${job}/half.js`]: job },
      signal: job,
      wait: `${job}-go`,
      sh: `ls */* > ${job}.txt`,
    });
    const jobs = (...ids) => Object.fromEntries(ids.map((id) => [id, [`${id}/`, `${id}.txt`]]));
    const p = project({
      jobs: jobs('a', 'b'),
      files: { 'other.yaml': manifestOf(jobs('x', 'y'), { run_id: 'other' }) },
      script: Object.fromEntries(['a', 'b', 'x', 'y'].map((job) => [job, half(job)])),
    });
    const [mine, other] = ['plan.yaml', 'other.yaml'].map((file) => p.start(['dispatch', file]));
    await p.signalled('a', 'b', 'x', 'y');
    assert.equal(new Set(p.calls().map((call) => call.cwd)).size, 4);
    p.signal('x-go');
    await other.prints(/x.*landed/);
    await p.exits(0, 'cancel', 'other');
    await other;
    assert.equal(p.git('diff', '--name-only', 'main', 'shardyard/other'), 'x.txt\nx/half.js');
    await p.exits(0, 'clean', 'other', '--yes', '--force');
    for (const job of ['a', 'b']) p.signal(`${job}-go`);
    assert.equal((await mine).code, 0);
    assert.deepEqual([p.landed('a.txt'), p.landed('b.txt'), p.calls().length], ['a/half.js', 'b/half.js', 4]);
  });
});

describe('a pool folder that is deleted during a run', () => {
  it('is named, blames no agent, and the next dispatch finishes the run', async () => {
    const p = project({
      jobs: { a: 'a.js', b: { depends_on: ['a'], write_allowed: ['b.js'] } },
      script: { b: [{ signal: 'b', wait: 'go', write: { 'b.js': '' } }, { write: { 'b.js': '' } }] },
    });
    const run = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('b');
    rmSync(path.resolve(p.calls()[1].cwd, '../..'), { recursive: true });
    p.signal('go');
    const { code, output } = await run;
    assert.equal(code, 2, output);
    assert.match(output, /was deleted while it was in use/);
    await p.dispatch();
    assert.deepEqual([p.landed(), p.calls().length], [['a.js', 'b.js'], 3]);
  });
});

describe("the user's git hooks", () => {
  it('do not run for snapshots and landings, where one that needs an ignored file would fail, but do for Apply', async () => {
    const p = project({ files: { '.gitignore': '.husky/_\n' }, jobs: { a: 'a.js', b: 'b.js' } });
    const hooks =
      'pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction post-merge';
    const hook = '#!/bin/sh\ntouch "$SIGNALS/${0##*/}"\n. ./.husky/_/husky.sh\n';
    p.write({
      '.husky/_/husky.sh': '',
      ...Object.fromEntries(hooks.split(' ').map((it) => [`.git/hooks/${it}`, hook])),
    });
    const ran = () => hooks.split(' ').filter((it) => existsSync(path.join(p.env.SIGNALS, it)));
    await p.dispatch();
    assert.deepEqual([ran(), p.landed()], [[], ['a.js', 'b.js']]);
    await p.exits(0, 'apply', 'demo');
    assert.ok(ran().includes('post-merge'));
  });
});

describe("Shardyard's reads", () => {
  it('take no lock from an agent or a user who makes 200 commits meanwhile', async () => {
    const scratch = scratchRepo({ 'a.txt': '', 'b.txt': '' });
    const repo = await openRepository(scratch.dir);
    const base = scratch.git('rev-parse', 'HEAD');
    const lease = await new WorktreePool(repo).lease(base);
    // A file that is touched but unchanged is what makes `git status` rewrite the index.
    const commits =
      'set -e; for n in $(seq 100); do echo $n > a.txt; git -c maintenance.auto=false commit -qm $n a.txt; touch b.txt; done';
    const places = [repo, { ...lease.worktree, commonDir: repo.commonDir }];
    const writers = Promise.all(
      places.map(({ workTree }) => launch(['sh', '-c', commits], { cwd: workTree })),
    );
    let ended = false;
    void writers.then(() => (ended = true));
    while (!ended)
      await Promise.all(
        places.flatMap((it) => [takeFootprint(it, 'record'), changedFiles(it, base, 'HEAD')]),
      );
    assert.deepEqual(
      (await writers).map(({ code, stderr }) => [code, stderr]),
      [
        [0, ''],
        [0, ''],
      ],
    );
    lease.release();
  });
});
