import fc from 'fast-check';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { changedFiles, commitTree, mergeCommits, readBlobs } from '../../src/git/objects';
import { checkoutsOf, moveRef, setRef } from '../../src/git/refs';
import { openRepository } from '../../src/git/repository';
import { listAlong } from '../../src/git/trees';
import { scratchFolder, scratchRepo } from '../support/scratch';

// Names that sort around a folder's slash, one that is no UTF-8, and some that are a file here and a folder there.
const PATHS = ['a', 'a.b', 'a/x', 'a/y', 'a/d/x', 'a0', 'b/x', 'b/y', 'b/d', 'b/d/x', 'c/x', 'c/\xff', 'e'];
const edits = (maxLength) =>
  fc.array(
    fc.record({
      file: fc.constantFrom(...PATHS),
      mode: fc.constantFrom('100644', '100644', '100755', '120000', undefined, undefined),
      text: fc.constantFrom('one', 'two', 'three'),
    }),
    { minLength: 1, maxLength, size: 'max' },
  );

describe("what is worked out from git's objects is what git says", () => {
  let scratch, repo;
  before(async () => {
    scratch = scratchRepo();
    repo = await openRepository(scratch.dir);
  });

  it('for diffs and listings of random trees', async () => {
    const cases = fc.sample(fc.tuple(edits(14), edits(3), edits(3)), { seed: 1, numRuns: 30 });
    const commit = (changes, mark, parent?) =>
      `reset refs/heads/made\ncommit refs/heads/made\nmark :${mark}\ncommitter T <t@t> ${mark} +0000\ndata 0\n` +
      (parent ? `from :${parent}\n` : '') +
      changes
        .map(({ file, mode, text }) =>
          mode ? `M ${mode} inline ${file}\ndata ${text.length}\n${text}\n` : `D ${file}\n`,
        )
        .join('') +
      `\nget-mark :${mark}\n`;
    const stream = cases.map(
      ([base, ours, theirs], n) =>
        commit(base, 3 * n + 1) + commit(ours, 3 * n + 2, 3 * n + 1) + commit(theirs, 3 * n + 3, 3 * n + 1),
    );
    const input = Buffer.from(stream.join(''), 'latin1');
    const ids = String(execFileSync('git', ['fast-import', '--quiet'], { cwd: scratch.dir, input })).split(
      '\n',
    );

    let conflicts = 0;
    for (const n of cases.keys()) {
      const [, ours, theirs] = ids.slice(3 * n);
      const merge = await mergeCommits(repo, ours, theirs);
      if (merge.conflicts) conflicts++;
      const none = { mode: '000000', oid: '0'.repeat(40) };
      const listed = (await changedFiles(repo, ours, theirs)).map(
        ({ path, before = none, after = none }) =>
          `:${before.mode} ${after.mode} ${before.oid} ${after.oid}\0${path}\0`,
      );
      const said = scratch.git('diff-tree', '-r', '-z', '--no-renames', ours, theirs);
      assert.equal(listed.join(''), said.replace(/ [ADMT]\0/g, '\0'));
      const files = scratch.git('ls-tree', '-r', '-z', '--name-only', ours).split('\0').filter(Boolean);
      assert.deepEqual((await listAlong(repo, ours, () => true)).sort(), files.sort());
    }
    assert.ok(conflicts > 0 && conflicts < 20, `${conflicts} conflicts`);
  });

  it('for a commit', async () => {
    const head = scratch.git('rev-parse', 'HEAD');
    const made = await commitTree(repo, head, [head], ' Süß\n\nBody\n', { name: 'A <B>\n', email: 'a@b' });
    assert.equal(scratch.git('log', '-1', '--format=%an|%ce|%P|%B', made), `A B|a@b|${head}|Süß\n\nBody`);
    assert.ok(Math.abs(scratch.git('log', '-1', '--format=%ct', made) - Date.now() / 1000) < 600);
    scratch.git('fsck', '--strict', made);
  });

  it('after the objects were packed, and after a refused update', async () => {
    const first = scratch.commit({ 'new.txt': 'first' });
    assert.equal(String(await readBlobs(repo, [`${first}:new.txt`])), 'first');
    const second = scratch.commit({ 'new.txt': 'second' });
    scratch.git('gc', '--quiet', '--prune=now');
    assert.equal(String(await readBlobs(repo, [`${second}:new.txt`])), 'second');

    await setRef(repo, 'refs/test/a', first);
    const [refused, next] = await Promise.allSettled([
      moveRef(repo, 'refs/test/a', second, undefined),
      setRef(repo, 'refs/test/b', second),
    ]);
    assert.match(refused.reason.message, /git update-ref failed: .*already exists/);
    assert.equal(next.status, 'fulfilled');
    assert.equal(scratch.git('rev-parse', 'refs/test/a', 'refs/test/b'), `${first}\n${second}`);
  });

  it('for where a branch is checked out, also under another name', async () => {
    scratch.git('branch', 'side');
    assert.deepEqual(await checkoutsOf(repo, 'refs/heads/side'), []);
    const folder = scratchFolder();
    scratch.git('worktree', 'add', folder, 'side');
    assert.deepEqual(await checkoutsOf(repo, 'refs/heads/side'), [folder]);
    scratch.git('symbolic-ref', 'refs/heads/alias', 'refs/heads/side');
    scratch.git('-C', folder, 'symbolic-ref', 'HEAD', 'refs/heads/alias');
    assert.deepEqual(await checkoutsOf(repo, 'refs/heads/side'), [folder]);
  });
});
