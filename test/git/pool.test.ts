import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { WorktreePool } from '../../src/git/pool';
import { openRepository } from '../../src/git/repository';
import { scratchRepo } from '../support/scratch';

const FILES = { '.gitignore': '*.log\n', 'a.txt': 'one\n', 'src/b.txt': 'two\n' };
const REF = 'refs/shardyard/test/1';

async function poolOf(scratch = scratchRepo(FILES)) {
  return {
    scratch,
    base: scratch.git('rev-parse', 'HEAD'),
    pool: new WorktreePool(await openRepository(scratch.dir)),
  };
}
const sh = ({ worktree }, line) =>
  execSync(line, { cwd: worktree.workTree, encoding: 'utf8', stdio: 'pipe' });

describe('the worktree pool', () => {
  it('mends a worktree whose saved index was left empty', async () => {
    const { base, pool } = await poolOf();
    const lease = await pool.lease(base);
    sh(lease, 'echo stale > a.txt; : > ../index');
    lease.release();
    assert.equal(sh(await pool.lease(base), 'cat a.txt; git status --short'), 'one\n');
  });

  it('saves what an unfinished call left before it resets the worktree', async () => {
    const { scratch, base, pool } = await poolOf();
    const lease = await pool.lease(base);
    await assert.rejects(lease.saving(REF, base, async () => sh(lease, 'echo half > c.txt; exit 1')));
    lease.release();
    assert.equal(sh(await pool.lease(base), 'ls'), 'a.txt\nsrc\n');
    assert.equal(scratch.git('show', `${REF}:c.txt`), 'half');
  });

  it("keeps what set-up made, but not a job's file among it", async () => {
    const { base, pool } = await poolOf();
    const lease = await pool.lease(base);
    sh(lease, 'mkdir made; touch made/kept.log');
    lease.remember({
      steps: [{ watches: { allow: [], deny: [] }, made: ['made/'], skipped: [], finishedAt: 0 }],
    });
    await lease.saving(REF, base, async () => sh(lease, 'touch made/mine'));
    lease.release();
    assert.equal(sh(await pool.lease(base), 'ls made'), 'kept.log\n');
  });

  it('recovers when its worktree was deleted, and when git has also forgotten it', async () => {
    const { scratch, base, pool } = await poolOf();
    for (const forget of [() => undefined, () => scratch.git('worktree', 'prune')]) {
      const lease = await pool.lease(base);
      lease.release();
      rmSync(lease.worktree.workTree, { recursive: true });
      forget();
      const next = await pool.lease(base);
      assert.equal(sh(next, 'cat a.txt; git status --porcelain'), 'one\n');
      next.release();
    }
  });

  it("gives agents every file despite the user's sparse checkout, and sees no edit in untouched CRLF", async () => {
    const scratch = scratchRepo({ ...FILES, 'dos.txt': 'a\r\n' });
    scratch.write({ '.gitattributes': '*.txt text\n' });
    scratch.git('add', '.gitattributes');
    scratch.git('commit', '--quiet', '--message', 'Normalize');
    scratch.git('sparse-checkout', 'set', 'docs');
    const { base, pool } = await poolOf(scratch);
    const lease = await pool.lease(base);
    const { files } = await lease.saving(REF, base, async () =>
      sh(lease, 'touch dos.txt; cp src/b.txt src/c.txt'),
    );
    assert.deepEqual(
      files.map((file) => file.path),
      ['src/c.txt'],
    );
  });
});
