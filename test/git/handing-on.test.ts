import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { WorktreePool } from '../../src/git/pool/pool';
import { openRepository } from '../../src/git/repository';
import { scratchRepo } from '../support/scratch';

const REF = 'refs/shardyard/test/1';
const LOOK = `find . -type f ! -name .git -perm -u+w -exec cksum {} + | sort -k 3; git status --porcelain --ignored`;

describe('a worktree that goes straight from one job to the next', () => {
  let scratch, base, pool, lease;
  const sh = (line) =>
    execSync(`set -e; ${line}`, {
      cwd: lease.worktree.workTree,
      env: { ...process.env, ...lease.worktree.admitProgram() },
      encoding: 'utf8',
    });
  const work = (line) => lease.saving(REF, base, async () => sh(line));
  async function handOn(commit) {
    lease.release();
    lease = await pool.lease(commit);
  }
  async function assertFresh(commit) {
    const [reused, found] = [lease, sh(LOOK)];
    lease = await pool.lease(commit);
    assert.notEqual(lease.worktree.workTree, reused.worktree.workTree);
    assert.equal(found, sh(LOOK));
    reused.release();
  }

  beforeEach(async () => {
    scratch = scratchRepo({
      '.gitattributes': '*.js text\n',
      '.gitignore': '*.log\n',
      'src/a.js': 'one\n',
      'src/b.js': 'two\n',
      'src/c.js': 'three\n',
    });
    base = scratch.git('rev-parse', 'HEAD');
    pool = new WorktreePool(await openRepository(scratch.dir));
    lease = await pool.lease(base);
  });
  afterEach(() => lease.release());

  const EDITS = {
    'new and edited files with other line ends': 'printf "1\\r\\n" > src/a.js; printf "4\\r\\n" > src/d.js',
    'a file that only has other line ends': 'printf "two\\r\\n" > src/b.js; echo 4 > src/d.js',
    'read-only files': 'echo 11 > src/a.js; echo 4 > src/d.js; chmod a-w src/a.js src/d.js',
    'a deleted file': 'rm src/c.js',
    'an ignored file beside a new one': 'echo x > src/run.log; echo 4 > src/d.js',
    'names that look like options and patterns': "echo 4 > ./--all; echo 5 > 'src/*'; echo 6 > ':(top)x'",
    'more files than a command takes':
      'n=0; while [ $n -lt 120 ]; do n=$((n + 1)); echo $n > src/$n.js; done',
  };
  for (const [name, line] of Object.entries(EDITS)) {
    for (const lands of [true, false]) {
      it(`is as a new one after ${name}, when the work ${lands ? 'has landed' : 'is left out'}`, async () => {
        const { commit } = await work(line);
        await handOn(lands ? commit : base);
        await assertFresh(lands ? commit : base);
      });
    }
  }

  it('loses what a program wrote after the snapshot', async () => {
    const { commit } = await work('echo 4 > src/d.js');
    sh('echo "by a linter" > src/b.js');
    await handOn(commit);
    await assertFresh(commit);
  });

  it('loses what the first of two attempts touched', async () => {
    await work('printf "two\\r\\n" > src/b.js');
    const { commit } = await work('echo 4 > src/d.js');
    await handOn(commit);
    await assertFresh(commit);
  });

  it('records a file that earlier work had deleted and a fix round brings back', async () => {
    const { commit } = await work('rm src/c.js');
    await handOn(base);
    await lease.worktree.show(commit);
    const { files } = await work('echo "three, mended" > src/c.js');
    assert.deepEqual(
      files.map((it) => [it.path, !!it.after]),
      [['src/c.js', true]],
    );
  });
});
