import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { WorktreePool } from '../../src/git/pool/pool';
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

  it('spares git reading a large first checkout again, and still sees a same-size edit made at once', async () => {
    const many = Array.from({ length: 2500 }, (_, n) => [`part-${n % 5}/${n}.txt`, 'one\n']);
    const { base, pool } = await poolOf(scratchRepo({ ...FILES, ...Object.fromEntries(many) }));
    const lease = await pool.lease(base);
    const second = (file) => Math.floor(statSync(path.join(lease.worktree.workTree, file)).mtimeMs / 1000);
    const { files } = await lease.saving(REF, base, async () => {
      sh(lease, 'echo two > part-4/999.txt');
      assert.ok(many.filter(([file]) => second(file) >= second('../index')).length < 1010);
      assert.equal(sh(lease, 'git diff-files --name-only'), 'part-4/999.txt\n');
    });
    assert.deepEqual(
      files.map((it) => it.path),
      ['part-4/999.txt'],
    );
    lease.release();
    assert.equal(sh(await pool.lease(base), 'cat part-4/999.txt; git status --short'), 'one\n');
  });

  it('sees what is new in a folder that it had found clean, though its times were set back', async () => {
    const { base, pool } = await poolOf();
    (await pool.lease(base)).release();
    const hide = (line) => `touch -r src ../then; ${line}; touch -r ../then src`;
    const lease = await pool.lease(base);
    const { ignored } = await lease.saving(REF, base, async () => sh(lease, hide('touch src/c.log')));
    assert.deepEqual(ignored, ['src/c.log']);
    lease.release();
    const next = await pool.lease(base);
    sh(next, hide('mkdir src/empty'));
    next.release();
    assert.equal(sh(await pool.lease(base), 'ls src'), 'b.txt\n');
  });

  it('gives a worktree that was prepared for another commit the right files, and frees those not asked for', async () => {
    const { scratch, base, pool } = await poolOf();
    const later = scratch.commit({ 'a.txt': 'later\n' });
    pool.prepare(base, 3);
    const leases = [await pool.lease(base), await pool.lease(later)];
    await pool.releaseSpares();
    leases.push(await pool.lease(later));
    assert.deepEqual(
      leases.map((lease) => sh(lease, 'cat a.txt; basename "$(dirname "$PWD")"')),
      ['one\n1\n', 'later\n2\n', 'later\n3\n'],
    );
  });

  it("turns off the hooks that are set in git's configuration for a checkout", async () => {
    const scratch = scratchRepo({ ...FILES, '.gitattributes': 'a.txt filter=spy\n' });
    scratch.git('config', 'hook.my.check.event', 'post-checkout');
    scratch.git('config', 'hook.my.check.command', 'exit 1');
    // Git runs such hooks from 2.54 on. With any version, a filter can tell what the checkout was told.
    const spy = 'git config hook.my.check.enabled; git config hook.post-checkout.enabled';
    scratch.git('config', 'filter.spy.smudge', spy);
    const { base, pool } = await poolOf(scratch);
    assert.equal(sh(await pool.lease(base), 'cat a.txt'), 'false\nfalse\n');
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
      steps: [{ watches: { allow: [], deny: [] }, made: ['made/'], skipped: [] }],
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

  it('recovers when the whole pool was deleted, its record is damaged, or git was killed in it', async () => {
    const { base, pool } = await poolOf();
    for (const damage of [
      `rm -r '${pool.folder}'`,
      `echo '{"vers' > ../slot.json`,
      'touch ../index.lock "$(git rev-parse --git-dir)/index.lock" "$(git rev-parse --git-dir)/HEAD.lock"',
      'echo initializing > "$(git rev-parse --git-dir)/locked"; rm ../slot.json',
    ]) {
      const lease = await pool.lease(base);
      lease.release();
      sh(lease, damage);
      const next = await pool.lease(base);
      assert.equal(
        sh(next, 'cat a.txt; git status --porcelain; git worktree list | wc -l'),
        'one\n1\n',
        damage,
      );
      next.release();
    }
  });

  it('takes neither a deleted worktree nor what replaced it for the work of a job', async () => {
    const { scratch, base, pool } = await poolOf();
    for (const deleted of ['"$PWD"', `'${pool.folder}'`]) {
      const lease = await pool.lease(base);
      let other;
      const work = async () => {
        sh(lease, `rm -r ${deleted}; mkdir -p "$PWD"; touch "$PWD/c.txt"`);
        other = await pool.lease(base);
      };
      await assert.rejects(lease.saving(REF, base, work), /was deleted while it was in use/);
      assert.notEqual(other.worktree.workTree, lease.worktree.workTree);
      for (const it of [lease, other]) it.release();
      await pool.rescue();
      assert.equal(scratch.git('for-each-ref', REF), '');
    }
  });

  it("saves a job's work past the lock that a killed git left on its ref", async () => {
    const { scratch, base, pool } = await poolOf();
    scratch.write({ [`.git/${REF}.lock`]: '' });
    const lease = await pool.lease(base);
    await lease.saving(REF, base, async () => sh(lease, 'echo new > c.txt'));
    assert.equal(scratch.git('show', `${REF}:c.txt`), 'new');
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
