import assert from 'node:assert/strict';
import { openRepository } from '../../src/git/repository';
import { detectSetup } from '../../src/run/attempt/detect/setup';
import { bareEnvironment } from '../support/programs';
import { scratchRepo } from '../support/scratch';

const npm = (folder) => ({ [`${folder}package.json`]: '{}', [`${folder}package-lock.json`]: '{}' });

/** Detection runs nothing, so any executable file stands for an installed manager. */
async function detect(files, installed = ['npm', 'pnpm', 'yarn', 'bun', 'deno', 'uv'], env = {}) {
  const repo = await openRepository(scratchRepo(files).dir);
  const { PATH } = bareEnvironment(Object.fromEntries(installed.map((name) => [name, process.execPath])));
  const before = process.env;
  process.env = { ...before, PATH, VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined, ...env };
  const { steps, warnings } = await detectSetup(repo, Object.keys(files)).finally(
    () => (process.env = before),
  );
  return {
    steps: steps.map(({ cwd = '.', command }) => `${cwd}: ${command.slice(0, 3).join(' ')}`),
    warnings,
  };
}

describe('detecting set-up', () => {
  it('finds a frozen install for each lockfile, outermost first', async () => {
    const { steps } = await detect({
      ...npm(''),
      ...npm('web/'),
      'web/pnpm-lock.yaml': '',
      'old/package.json': '{}',
      'old/yarn.lock': '# yarn lockfile v1\n',
      ...npm('new/'),
      'new/yarn.lock': '# Generated\r\n\r\n__metadata:\r\n  version: 8\r\n',
      'deno.lock': '',
      'edge/deno.jsonc': '{}',
      'edge/deno.lock': '',
      'services/api/pyproject.toml': '',
      'services/api/uv.lock': '',
    });
    assert.deepEqual(steps, [
      '.: npm ci --prefer-offline',
      'web: pnpm install --frozen-lockfile',
      'old: yarn install --frozen-lockfile',
      'new: yarn install --immutable',
      'edge: deno install --frozen',
      'services/api: uv sync --frozen',
    ]);
  });

  it('follows packageManager, and leaves out workspace members and what is not the project', async () => {
    const others = ['packages/a/', 'test/fixtures/x/', 'Examples/x/', 'vendor/x/', 'third_party/x/'];
    const { steps } = await detect({
      ...Object.assign(npm(''), ...others.map(npm)),
      'package.json': '\ufeff{\r\n\t"packageManager": "npm@10.0.0",\r\n\t"workspaces": ["./packages/*"]\r\n}',
      'yarn.lock': '',
      'stray/package-lock.json': '{}',
    });
    assert.deepEqual(steps, ['.: npm ci --prefer-offline']);
  });

  it("installs the root's packages when it has no lockfile, with the manager that it uses", async () => {
    const needs = (more = {}) => JSON.stringify({ devDependencies: { uvu: '1' }, ...more });
    const library = { 'package.json': needs(), 'bench/package.json': needs() };
    const steps = async (files) => (await detect({ ...library, ...files })).steps;
    assert.deepEqual(await steps({}), ['.: npm install --no-package-lock']);
    assert.deepEqual(await steps({ 'pnpm-workspace.yaml': 'packages: [bench]' }), [
      '.: pnpm install --no-lockfile',
    ]);
    assert.deepEqual(await steps({ 'bun.lock': '' }), ['.: bun install --frozen-lockfile']);
    assert.deepEqual(await steps({ 'deno.lock': '' }), ['.: deno install --frozen']);
    assert.deepEqual(await steps({ 'package.json': '{}' }), []);
    const yarn = await detect({ 'package.json': needs({ packageManager: 'yarn@4.0.0' }) });
    assert.deepEqual(yarn.steps, []);
    assert.match(yarn.warnings[0], /asks for yarn and has no lockfile/);
  });

  it('installs a root Python project with no uv.lock, or says why it does not', async () => {
    const library = {
      'pyproject.toml': '[project]\r\nname = "shop"\r\n',
      'package.json': '{ "packageManager": "yarn@4.0.0" }',
    };
    assert.deepEqual(await detect(library), { steps: ['.: uv sync --all-extras'], warnings: [] });
    assert.match((await detect(library, [])).warnings[0], /pyproject\.toml, because uv is not on PATH/);
    const others = { poetry: { 'pyproject.toml': '[tool.poetry]\n' }, pdm: { 'pdm.lock': '' } };
    for (const [manager, files] of Object.entries(others)) {
      const { steps, warnings } = await detect({ ...library, ...files });
      assert.deepEqual(steps, []);
      assert.match(warnings[0], new RegExp(`because it asks for ${manager}\\. Set`));
    }
    const nothing = { steps: [], warnings: [] };
    assert.deepEqual(await detect({ 'pyproject.toml': '[tool.ruff]\n' }), nothing);
    assert.deepEqual(await detect(library, ['uv'], { VIRTUAL_ENV: '/home/me/venv' }), nothing);
  });

  it('warns of a package manager that is not installed', async () => {
    const { steps, warnings } = await detect(npm('web/'), []);
    assert.deepEqual(steps, []);
    assert.match(warnings[0], /web\/package-lock.json, because npm is not on PATH/);
  });
});
