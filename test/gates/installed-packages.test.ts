import assert from 'node:assert/strict';
import { scratchRepo } from '../support/scratch';
import { lintersOf } from './changes';

describe('a committed node_modules', () => {
  it("brings none of its packages' linters", async () => {
    const scratch = scratchRepo({
      'web/node_modules/qs/package.json': '{"devDependencies": {"eslint": "8"}}',
      'web/node_modules/qs/.eslintrc': '{}',
      'web/node_modules/gyp/pyproject.toml': '[tool.ruff]\n',
      '.shardyard.yaml': 'setup: npm ci\n',
    });
    assert.deepEqual(await lintersOf(scratch), []);
  });
});
