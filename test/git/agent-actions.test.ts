import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { findOutOfScope } from '../../src/gates/scope';
import { checkSyntax } from '../../src/gates/syntax';
import { changedFiles } from '../../src/git/objects';
import { WorktreePool } from '../../src/git/pool/pool';
import { openRepository } from '../../src/git/repository';
import { scratchRepo } from '../support/scratch';
import { ACTIONS } from './agent-actions';

const REF = 'refs/shardyard/test/1';
const GRANT = { allow: ['src/**'], deny: [], recordFolder: 'docs/runs' };
const IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Agent'],
    [`GIT_${role}_EMAIL`, 'agent@example.com'],
  ]),
);

/** All that the next agent could notice: files with their modes and content, and the worktree's own git state. */
const LOOK = `
  find . -exec ls -ld {} + | awk '{ print $1, $9 }' | sort
  find . -type f -exec cksum {} + | sort
  git status -- . ':!dos.txt'; git ls-files -v; git rev-parse HEAD; git reflog; git for-each-ref refs/bisect
  ls "$(git rev-parse --git-dir)" | grep -vx refs`;

function repositoryWith(kind, library) {
  const scratch = scratchRepo({
    'dos.txt': 'a\r\n',
    'lib/l.js': 'lib\n',
    'src/a.js': 'one\n',
    'src/b.js': 'two\n',
    'src/deep/c.js': 'three\n',
    'src/kept.log': '',
  });
  scratch.write({ '.gitignore': '*.log\n.env\ndist/\nnode_modules/\n', '.gitattributes': 'dos.txt text\n' });
  scratch.git('add', '.gitignore', '.gitattributes');
  if (kind === 'a submodule')
    scratch.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.dir, 'src/sub');
  scratch.git('commit', '--message', 'Settle');
  scratch.git('branch', 'earlier');
  scratch.write({ 'top.txt': 'top\n' });
  scratch.git('add', 'top.txt');
  scratch.git('commit', '--message', 'Add');
  if (kind.includes('=')) scratch.git('config', ...kind.split('='));
  scratch.write({ 'src/a.js': "the user's edit", 'node_modules/x': "the user's package" });
  return scratch;
}

describe('whatever an agent does, its outcome is defined and the next job sees none of it', () => {
  let library;
  before(() => {
    library = scratchRepo({ 's.js': 'first' });
    library.commit({ 's.js': 'second' });
  });

  for (const [kind, actions] of Object.entries(ACTIONS)) {
    describe(`repository: ${kind}`, () => {
      let scratch, base, pool, lease, clean;
      const sh = (line) =>
        execSync(`set -e; ${line}`, {
          cwd: lease.worktree.workTree,
          env: {
            ...process.env,
            ...IDENTITY,
            ...lease.worktree.admitProgram(),
            CHECKOUT: scratch.dir,
            LIBRARY: library.dir,
          },
          encoding: 'utf8',
          stdio: 'pipe',
        });
      const look = () => [
        lease.worktree.workTree,
        sh(`true${LOOK}`),
        scratch.git('rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'),
        scratch.read('src/a.js'),
        scratch.read('node_modules/x'),
      ];

      before(async () => {
        scratch = repositoryWith(kind, library);
        base = scratch.git('rev-parse', 'HEAD');
        pool = new WorktreePool(await openRepository(scratch.dir));
        lease = await pool.lease(base);
        clean = look();
      });
      after(() => lease.release());

      async function outcomeOf(line) {
        const { files, ignored } = await lease.saving(REF, base, async () => sh(line));
        assert.deepEqual(await changedFiles(lease.worktree, base, REF), files);
        const change = { place: lease.worktree, base, tree: REF, files };
        const strays = Object.fromEntries(
          (await findOutOfScope(change, GRANT)).map(({ path, reason }) => [
            path,
            reason.replace(scratch.dir, 'CHECKOUT').replace(REF, 'REF'),
          ]),
        );
        const passes = files
          .filter(({ path }) => !(path in strays))
          .map(({ path, before, after }) => `${before ? (after ? 'M' : 'D') : 'A'} ${path}`);
        const { problems } = await checkSyntax(change, new AbortController().signal);
        return {
          passes,
          strays,
          ignored,
          conflicted: problems.some((it) => /conflict marker/.test(it.message)),
        };
      }

      for (const [name, [line, expected]] of Object.entries(actions)) {
        it(name, async () => {
          const outcome = await outcomeOf(line).finally(async () => {
            lease.release();
            lease = await pool.lease(base);
          });
          assert.deepEqual(outcome, { passes: [], strays: {}, ignored: [], conflicted: false, ...expected });
          assert.deepEqual(look(), clean);
        });
      }
    });
  }
});
