import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { flake8Exclusions } from '../../src/gates/linting/flake8-settings';
import { scratchRepo } from '../support/scratch';
import { flake8Path } from '../support/tools';
import { briefly, lintersOf, lintJob, tryLinters } from './changes';

function withFlake8(files) {
  const scratch = scratchRepo({ '.gitignore': '.venv\n', ...files });
  mkdirSync(path.join(scratch.dir, '.venv/bin'), { recursive: true });
  symlinkSync(flake8Path(), path.join(scratch.dir, '.venv/bin/flake8'));
  return scratch;
}

describe('the lint gate with flake8', () => {
  it('counts only new problems, whatever output the settings ask for', async () => {
    const old = 'import os\n\nA = 1\nB = 2\n';
    const scratch = withFlake8({
      'setup.cfg': '[flake8]\r\nformat = pylint\r\nshow-source = true\r\ncount = true\r\nexclude = gen\r\n',
      'old.py': old,
      'mended.py': 'import os\nA = (\n',
    });
    const result = await lintJob(scratch, {
      'old.py': null,
      'renamed.py': `import sys\n${old}`,
      'mended.py': 'import os\nA = ()\n',
      '-x [1].py': 'A = 1 \n',
      'app/gen/a.py': 'import os\n',
    });
    assert.deepEqual(briefly(result).sort(), ['-x [1].py:1 (W291)', 'renamed.py:1 (F401)']);
    assert.deepEqual(result.unchecked, ['app/gen/a.py']);
  });

  it("uses each folder's own settings", async () => {
    const scratch = withFlake8({
      '.flake8': '[flake8]\n',
      'api/tox.ini': '[tox]\n[flake8]\nignore = F401\n',
    });
    const result = await lintJob(scratch, { 'a.py': 'import os\n', 'api/a.py': 'import os\nb\n' });
    assert.deepEqual(briefly(result).sort(), ['a.py:1 (F401)', 'api/a.py:2 (F821)']);
  });

  it('finds settings that it refuses before any job', async () => {
    await tryLinters(withFlake8({ '.flake8': '[flake8]\n' }));
    const scratch = withFlake8({ '.flake8': '[flake8]\nmax-line-length = long\n' });
    await assert.rejects(tryLinters(scratch), /flake8 exited with code 1.*'long'/s);
  });

  it('is not detected without its section, and gives way to a configured one', async () => {
    assert.deepEqual(
      await lintersOf(withFlake8({ 'setup.cfg': '[metadata]\n', 'tox.ini': '[testenv:flake8]\n' })),
      [],
    );
    const config = 'gates: { lint: [{ files: "*.py", command: [flake8, "{files}"] }] }';
    const linters = await lintersOf(withFlake8({ '.flake8': '[flake8]\n', '.shardyard.yaml': config }));
    assert.deepEqual(
      linters.map((it) => it.format),
      ['lines'],
    );
  });

  it('reads exclusions as people write them', () => {
    const settings =
      '\ufeff# title\n\n[other]\nexclude = src\n[flake8]\nExtend_Exclude:\n  # why\n  ./docs/,\n\n  */migrations/*\n\t*_pb[0-9].py, c++\nignore = src\n';
    const skipped = ['docs/a.py', 'a/b/migrations/c.py', 'a/b_pb2.py', 'c++/a.py', '.tox/a.py'];
    const kept = ['src/a.py', 'a/docs/a.py', 'docs2/a.py', 'migrations/a.py', 'why/a.py'];
    for (const text of [settings, settings.replaceAll('\n', '\r\n'), settings.replaceAll('\n', '\r')]) {
      const skips = new RegExp(flake8Exclusions(text));
      assert.deepEqual(
        [...skipped, ...kept].filter((it) => skips.test(it)),
        skipped,
      );
    }
  });
});
