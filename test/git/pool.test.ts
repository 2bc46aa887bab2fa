import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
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

/** What an agent does, and the paths that its snapshot must then hold. */
const AGENTS = {
  'edits, deletes and makes executable': [
    'echo x > c.txt; rm a.txt; chmod +x src/b.txt',
    'a.txt c.txt src/b.txt',
  ],
  'makes a same-size edit at once': ['echo ONE > a.txt', 'a.txt'],
  'commits on a branch of its own': [
    'git switch -qc mine; git mv a.txt c.txt; git commit -qm Mine',
    'a.txt c.txt',
  ],
  'hides an edit from the index': ['git update-index --skip-worktree a.txt; echo x > a.txt', 'a.txt'],
  'writes and force-adds an ignored file': ['touch x.log; git add -f x.log', ''],
  'starts a repository in a new folder': ['git init -q app; touch app/c.txt', 'app/c.txt'],
  'starts a repository in a tracked folder': ['git init -q src; touch src/c.txt', 'src/c.txt'],
  'deletes .git': ['rm .git; echo x > a.txt', 'a.txt'],
  'leaves index.lock': ['touch "$(git rev-parse --git-dir)/index.lock" c.txt', 'c.txt'],
  'leaves a conflicted merge': [
    'echo x > a.txt; git commit -qam X; x=$(git rev-parse HEAD); git reset -q --hard HEAD^; ' +
      'echo y > a.txt; git commit -qam Y; git merge $x || true',
    'a.txt',
  ],
  'turns a folder into a file': ['rm -r src; touch src', 'src src/b.txt'],
};

describe('the worktree pool', () => {
  for (const [name, [line, changed]] of Object.entries(AGENTS)) {
    it(`snapshots an agent that ${name}, and leaves no trace for the next`, async () => {
      const { scratch, base, pool } = await poolOf();
      scratch.write({ 'a.txt': "the user's edit" });
      const lease = await pool.lease(base);
      const listing = () => readdirSync(lease.worktree.workTree, { recursive: true }).sort();
      const look = () => [listing(), sh(lease, 'git status; git ls-files -v; cat a.txt')];
      const clean = look();
      const { files } = await lease.saving(REF, base, async () => sh(lease, line));
      assert.equal(
        files
          .map((file) => file.path)
          .sort()
          .join(' '),
        changed,
      );
      assert.equal(
        scratch.git('diff', '--name-only', '--no-renames', base, REF).replaceAll('\n', ' '),
        changed,
      );
      lease.release();

      assert.equal((await pool.lease(base)).worktree.workTree, lease.worktree.workTree);
      assert.deepEqual(look(), clean);
      assert.equal(scratch.git('status', '--porcelain', '--branch'), '## main\n M a.txt');
    });
  }

  it('saves what an unfinished call left before it resets the worktree', async () => {
    const { scratch, base, pool } = await poolOf();
    const lease = await pool.lease(base);
    await assert.rejects(lease.saving(REF, base, async () => sh(lease, 'echo half > c.txt; exit 1')));
    lease.release();
    assert.equal(sh(await pool.lease(base), 'ls'), 'a.txt\nsrc\n');
    assert.equal(scratch.git('show', `${REF}:c.txt`), 'half');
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
