import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { findOutOfScope, refusalBy } from '../../src/gates/scope';
import { scratchRepo } from '../support/scratch';
import { lastChange } from './changes';

async function strays(scratch, scope = { allow: ['src/'], deny: [] }) {
  return (await findOutOfScope(await lastChange(scratch), { recordFolder: 'docs/runs', ...scope })).map(
    (it) => `${it.path} ${it.reason}`,
  );
}

describe('the scope gate', () => {
  it('names writes, deletions and both ends of a move that lie outside, and the pattern that denies', async () => {
    const scratch = scratchRepo({ 'src/a.js': 'a', 'lib/moved.js': 'moved', 'old.js': 'old' });
    scratch.commit({
      'src/a.js': null,
      'lib/a.js': 'a',
      'lib/moved.js': null,
      'src/moved.js': 'moved',
      'old.js': null,
      'src/.hidden': '',
      'src/secret.js': '',
    });
    assert.deepEqual(await strays(scratch, { allow: ['src/'], deny: ['**/secret.*'] }), [
      "lib/a.js is outside the job's scope",
      "lib/moved.js is outside the job's scope",
      "old.js is outside the job's scope",
      'src/secret.js is denied by **/secret.*',
    ]);
  });

  it('lets protected files go with a folder that the scope names, once nothing of it is left', async () => {
    const files = ['old/x/.eslintrc', 'src/.eslintrc', 'docs/runs/a.json'];
    const scratch = scratchRepo(Object.fromEntries([...files, 'src/a.js'].map((file) => [file, '{}'])));
    scratch.commit(Object.fromEntries(files.map((file) => [file, null])));
    const found = await strays(scratch, { allow: ['old/', 'src/', 'docs/'], deny: [] });
    assert.deepEqual(
      found.map((it) => it.split(' ')[0]),
      ['docs/runs/a.json', 'src/.eslintrc'],
    );
  });

  it('refuses links that leave the repository, also by way of other links', async () => {
    const scratch = scratchRepo({ 'src/a.js': '' });
    const link = (name, target) => symlinkSync(target, path.join(scratch.dir, 'src', name));
    link('old-escape', '../..');
    link('root', '..');
    scratch.commit();
    const inside = { sibling: 'a.js', dangling: '../none', loop: 'loop', round: 'root/src/a.js' };
    const outside = {
      absolute: scratch.dir,
      chained: 'root/..',
      drive: 'C:\\temp',
      git: '../.git/config',
      through: 'old-escape/x',
      up: 'none/../../../x',
    };
    for (const [name, target] of Object.entries({ ...inside, ...outside })) link(name, target);
    scratch.commit();
    assert.deepEqual(
      await strays(scratch),
      Object.entries(outside).map(
        ([name, target]) => `src/${name} is a symbolic link to ${target}, outside the repository's files`,
      ),
    );
  });

  it('refuses a new or moved submodule in scope', async () => {
    const scratch = scratchRepo();
    const pin = () => {
      scratch.git(
        'update-index',
        '--add',
        '--cacheinfo',
        `160000,${scratch.git('rev-parse', 'HEAD')},src/sub`,
      );
      scratch.git('commit', '--message', 'Pin');
      return strays(scratch);
    };
    assert.deepEqual(await pin(), ['src/sub is a new submodule']);
    assert.deepEqual(await pin(), ['src/sub moves a submodule to another commit']);
  });
});

describe('steering files', () => {
  const refusal = (file, allow, locks = []) =>
    refusalBy({ allow, deny: [], locks, recordFolder: 'docs/runs' })(file);

  for (const [file, broad, naming] of [
    [
      '.shardyard.yaml',
      ['*', '.*', '*.yaml', '.s*.yaml', '.????????d.yaml'],
      ['.shardyard.*', './.shardyard.yaml'],
    ],
    ['.Review-Rules.JSON', ['*.JSON'], []],
    ['a/.worktreeinclude', ['a/*'], []],
    ['src/.gitignore', ['src/**', 'src/', '{src,lib}/**'], ['**/.gitignore', '{src/**,src/.gitignore}']],
    ['.gitattributes', ['.git*'], ['.git{ignore,attributes}']],
    [
      'eslint-plugin/eslint.config.js',
      ['eslint-plugin/**', '**/*.js', '*/*.config.js'],
      ['*/eslint.config.*'],
    ],
    ['py/.ruff.toml', ['py/*.toml'], ['py/*ruff.toml']],
    ['pkg/Claude.md', ['**/*.md'], []],
    ['web/.claude/hooks/a.sh', ['web/**', '**/hooks/*'], ['web/.claude/', '**/.claude/**']],
    ['.claude', ['*'], []],
    ['.github/workflows/ci.yml', ['**/*.yml'], ['.github/**', '.github/workflows/*.yml']],
    ['Docs/Runs/demo/state.json', ['Docs/**', '**/*.json'], ['Docs/Runs/**']],
  ]) {
    it(`grants ${file} only by name`, () => {
      for (const glob of ['**', ...broad])
        assert.match(
          refusal(file, [glob]) ?? '',
          /, so a wildcard does not allow it \(approve it, or name it/,
          glob,
        );
      for (const glob of [file, ...naming]) assert.equal(refusal(file, ['**', glob]), undefined, glob);
    });
  }

  it('are granted by a lock on the file or its folder, within the scope', () => {
    const file = '.github/workflows/ci.yml';
    for (const lock of [file, `./${file}`, '.github/workflows/', '.github'])
      assert.equal(refusal(file, ['**'], [`file:${lock}`]), undefined, lock);
    for (const lock of [file, 'file:.', 'file:**', 'file:.github/workflows/other.yml'])
      assert.match(refusal(file, ['**'], [lock]), /^is protected because it configures CI/, lock);
    assert.equal(refusal(file, ['src/'], [`file:${file}`]), "is outside the job's scope");
  });

  it('do not include everyday files, or names that are only alike', () => {
    const files = [
      'package.json',
      'pyproject.toml',
      'tsconfig.json',
      'src/agents/adapters/claude.ts',
      'my.gitignore',
    ];
    for (const file of [...files, '.github/CODEOWNERS', 'docs/runs.md', 'src/docs/runs/a.js'])
      assert.equal(refusal(file, ['**']), undefined, file);
  });
});

describe('new names', () => {
  const empty = (files) => Object.fromEntries(files.map((file) => [file, '']));
  function straysAfter(base, added, deleted = []) {
    const scratch = scratchRepo(empty(base));
    scratch.commit({ ...empty(added), ...Object.fromEntries(deleted.map((file) => [file, null])) });
    return strays(scratch, { allow: ['**'], deny: [] });
  }
  const byCase = (other) => `differs only in letter case from ${other}, so they collide on macOS and Windows`;

  it('must not collide with the base or each other, as files or as folders', async () => {
    const base = ['a.js', 'lib/x', 'tool', 'é'];
    assert.deepEqual(await straysAfter(base, ['A.js', 'Lib/y', 'Tool/z', 'e\u0301', 'n/B', 'n/b']), [
      `A.js ${byCase('a.js')}`,
      `Lib/y lies in Lib, which ${byCase('lib')}`,
      `Tool/z lies in Tool, which ${byCase('tool')}`,
      'e\u0301 differs only in Unicode form from é, so they collide on macOS',
      `n/B ${byCase('n/b')}`,
      `n/b ${byCase('n/B')}`,
    ]);
  });

  it('may change case, unless part of a folder stays behind', async () => {
    const base = ['a.js', 'lib/x', 'src/x', 'src/y'];
    assert.deepEqual(await straysAfter(base, ['A.js', 'Lib/x', 'Src/x'], ['a.js', 'lib', 'src/x']), [
      `Src/x lies in Src, which ${byCase('src')}`,
    ]);
  });

  it('are not blamed for the folders that they join', async () => {
    assert.deepEqual(
      await straysAfter(['Docs/a', 'docs/b', 'aux/c'], ['docs/A', 'docs/n', 'aux/n'], ['aux/c']),
      [`docs/A ${byCase('Docs/a')}`],
    );
  });

  it('must be ones that Windows can check out', async () => {
    const bad = ['AUX.tar.gz', 'a\tb', 'a\\b', 'com1/x', 'dot.', 'space /x', 'what?'];
    const found = await straysAfter(['a'], [...bad, 'com10', 'console.js', 'x.nul', '😀']);
    assert.deepEqual(
      found.map((it) => it.split(' cannot be checked out on Windows, because ')[0]),
      bad,
    );
  });
});
