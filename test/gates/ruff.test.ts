import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../src/base/programs';
import { checkLint } from '../../src/gates/lint';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { ruffPath } from '../support/tools';
import { afterJob, asText, briefly, lintersOf, lintJob, withPath } from './changes';

describe('the lint gate with ruff', () => {
  let ruff;
  before(async () => (ruff = await ruffPath()));

  function withVenv(files, folder = '.') {
    const scratch = scratchRepo({ '.gitignore': '.venv\n', ...files });
    const bin = path.join(scratch.dir, folder, '.venv/bin');
    mkdirSync(bin, { recursive: true });
    symlinkSync(ruff, path.join(bin, 'ruff'));
    return scratch;
  }

  it("finds ruff in the checkout's .venv, and counts only new problems", async () => {
    const old = 'import os\n\n\ndef a(): ...\ndef a(): ...\n';
    const scratch = withVenv({
      'pyproject.toml': '[tool.ruff]\r\nextend-exclude = ["gen"]\r\nlint.select = ["F"]\r\n',
      'old.py': old,
    });
    const result = await lintJob(scratch, {
      'old.py': null,
      'renamed.py': `import sys\n${old}`,
      '-x [1].py': 'import os\n',
      'gen/a.py': 'import os\n',
    });
    assert.deepEqual(briefly(result), ['-x [1].py:1 (F401)', 'renamed.py:1 (F401)']);
    assert.deepEqual(result.unchecked, ['gen/a.py']);
  });

  it('neither fixes nor caches, whatever the configuration says', async () => {
    const scratch = withVenv(
      { 'api/ruff.toml': 'fix = true\nfix-only = true\nlint.select = ["F"]\n' },
      'api',
    );
    await afterJob(
      scratch,
      { 'api/a.py': 'import os\n', 'b.py': 'import os\n' },
      async (worktree, change) => {
        const result = asText(await checkLint(change, worktree, await lintersOf(scratch)));
        assert.deepEqual([briefly(result), result.unchecked], [['api/a.py:1 (F401)'], ['b.py']]);
        assert.deepEqual(await worktree.untracked(), []);
        assert.equal((await worktree.snapshot(change.base, [], 'refs/unused')).tree, change.tree);
      },
    );
  });

  it('ignores a ruff that the job put in the worktree', async () => {
    const scratch = withVenv({ 'ruff.toml': 'lint.select = ["F"]\n' });
    const files = { '.venv/bin/ruff': '#!/bin/sh\necho []\n', 'a.py': 'import os\n' };
    assert.deepEqual(briefly(await lintJob(scratch, files)), ['a.py:1 (F401)']);
  });

  for (const [output, format] of [
    ['sarif', 'sarif'],
    ['concise', 'lines'],
  ]) {
    it(`reads its output in the format ${format}`, async () => {
      const command = ['ruff', 'check', '--select=F', `--output-format=${output}`, '{files}'];
      const config = JSON.stringify({ gates: { lint: [{ files: '*.py', command, format }] } });
      const scratch = withVenv({ '.shardyard.yaml': config, 'a b.py': 'import os\n' });
      const { problems } = await lintJob(scratch, { 'a b.py': 'import re\nimport os\n' });
      assert.equal(problems.length, 1);
      assert.match(problems[0], /^a b\.py:1:8: .*`re` imported but unused/);
    });
  }

  it('reports a configuration that ruff refuses as a fault of the set-up', async () => {
    const scratch = withVenv({ 'ruff.toml': 'no-such-key = 1\n' });
    await assert.rejects(lintJob(scratch, { 'a.py': '' }), /ruff exited with code 2.*no-such-key/s);
  });

  it('looks on PATH next, and refuses to start only when the project configures ruff', async () => {
    const bin = scratchFolder();
    symlinkSync(findProgram('git', '.'), path.join(bin, 'git'));
    const [plain, configured] = ['[project]\n', '[tool.ruff.lint]\n'].map((text) =>
      scratchRepo({ 'pyproject.toml': text }),
    );
    await withPath(bin, async () => {
      assert.deepEqual(await lintersOf(plain), []);
      await assert.rejects(lintersOf(configured), /configures ruff, which is not installed/);
      symlinkSync(ruff, path.join(bin, 'ruff'));
      assert.equal((await lintersOf(configured))[0].command[0], 'ruff');
    });
  });
});
