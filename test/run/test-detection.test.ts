import assert from 'node:assert/strict';
import { formatCommand } from '../../src/base/process';
import { openRepository } from '../../src/git/repository';
import { detectTests } from '../../src/run/attempt/detect/tests';
import { withPath } from '../gates/changes';
import { bareEnvironment } from '../support/programs';
import { scratchRepo } from '../support/scratch';

const PROGRAMS = 'npm pnpm yarn bun uv poetry pytest mypy pyright go cargo make'.split(' ');
const manifest = (scripts, rest = {}) => ({ 'package.json': JSON.stringify({ scripts, ...rest }) });

/** Detection runs nothing, so any executable file stands for an installed program. */
async function detect(files, installed = PROGRAMS, setup = []) {
  const repo = await openRepository(scratchRepo(files).dir);
  const { PATH } = bareEnvironment(Object.fromEntries(installed.map((name) => [name, process.execPath])));
  return (await withPath(PATH, () => detectTests(repo, 'HEAD', Object.keys(files), setup))).map(
    formatCommand,
  );
}

describe('detecting tests', () => {
  it('puts the type checks of every language before the tests', async () => {
    const found = await detect({
      'package.json':
        '\ufeff{\r\n"scripts": {"test": "jest -w 2 --watchAll=false", "check:types": "tsc"}}\r\n',
      'pyproject.toml': '\ufeff[tool.pytest.ini_options]\r\n[tool.mypy]\r\n[tool.x]\r\nfiles = 1\r\n',
      'go.mod': '',
      'Cargo.toml': '',
      Makefile: 'test:\n',
    });
    assert.deepEqual(found, [
      'npm run check:types',
      'mypy .',
      'npm run test',
      'pytest',
      'go test ./...',
      'cargo test',
    ]);
  });

  it('uses the package manager that packageManager or else the lockfile names', async () => {
    const test = { test: 'vitest' };
    assert.deepEqual(await detect({ ...manifest(test), 'pnpm-lock.yaml': '' }), ['pnpm run test']);
    const named = { ...manifest(test, { packageManager: 'yarn@4.1.0' }), 'pnpm-lock.yaml': '' };
    assert.deepEqual(await detect(named), ['yarn run test']);
  });

  it('leaves out the placeholder, watch modes and a damaged package.json', async () => {
    const cases = [
      manifest({ test: 'echo "Error: no test specified" && exit 1', tsc: 'tsc -p . -w' }),
      manifest({ test: 'jest --watchAll', typecheck: 'tsc --watch' }),
      manifest({ test: 7, tsc: ' ' }),
      { 'package.json': '{"scripts": {"test": "mocha"' },
      { 'package.json': 'null' },
    ];
    for (const files of cases) assert.deepEqual(await detect(files), []);
  });

  it('runs Python tools through the manager that set-up uses', async () => {
    const uv = { 'pyproject.toml': '[tool.pyright]\n', 'uv.lock': '', 'tests/conftest.py': '' };
    assert.deepEqual(await detect(uv, PROGRAMS, [{ command: ['uv', 'sync', '--frozen'] }]), [
      'uv run --no-sync pyright',
      'uv run --no-sync pytest',
    ]);
    const poetry = { 'mypy.ini': '[mypy]\nfiles = src\n' };
    assert.deepEqual(await detect(poetry, PROGRAMS, [{ command: 'poetry install' }]), ['poetry run mypy']);
    const bare = { 'pyproject.toml': '[dependency-groups]\ndev = ["pytest>=8"]\n' };
    assert.deepEqual(
      [await detect(bare), await detect({ ...bare, 'tests/test_a.py': '' })],
      [[], ['pytest']],
    );
  });

  it('falls back on a test target of the Makefile, and proposes only what is installed', async () => {
    const files = { 'go.mod': '', Makefile: '.PHONY: test\r\ncheck test: build\r\n\tgo test\r\n' };
    assert.deepEqual(await detect(files, ['make']), ['make test']);
    assert.deepEqual(await detect({ Makefile: '.PHONY: test\ntest := 1\nunit-test:\n' }), []);
  });
});
