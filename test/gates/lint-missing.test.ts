import assert from 'node:assert/strict';
import { project } from '../support/project';

const SETTINGS = {
  'eslint.config.js': '',
  'biome.json': '{}',
  'ruff.toml': '',
  'tox.ini': '[flake8]\n',
  'go.mod': 'module example.test/m\n',
};

async function refusal(options) {
  const p = project({ jobs: { a: 'a.js' }, ...options });
  const { output } = await p.exits(2, 'dispatch', 'plan.yaml');
  assert.deepEqual(p.calls(), []);
  return output;
}

describe('a linter that is missing stops the dispatch before any agent runs', () => {
  it('whether it is detected or configured', async () => {
    const config = { gates: { lint: [{ files: '*.js', command: ['absent-lint'] }] } };
    const output = await refusal({ files: SETTINGS, config });
    for (const name of ['ESLint', 'Biome', 'ruff', 'flake8', 'go vet'])
      assert.match(output, new RegExp(`configures ${name}, which is not installed`));
    assert.match(output, /\.shardyard\.yaml:\d+: The linter "absent-lint" is not on PATH/);
  });

  it('also when set-up was expected to install it', async () => {
    const output = await refusal({ files: { 'biome.json': '{}' }, config: { setup: 'true' } });
    assert.match(output, /The linter Biome was not found/);
  });
});
