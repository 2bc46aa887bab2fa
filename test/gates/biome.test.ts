import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { scratchRepo, writeFiles } from '../support/scratch';
import { briefly, lintJob, tryLinters } from './changes';

const BIOME = path.resolve('node_modules/@biomejs');

function withBiome(files) {
  const scratch = scratchRepo({ '.gitignore': 'node_modules\n', 'package.json': '{}', ...files });
  mkdirSync(path.join(scratch.dir, 'node_modules'));
  symlinkSync(BIOME, path.join(scratch.dir, 'node_modules/@biomejs'));
  return scratch;
}

describe('the lint gate with Biome', () => {
  it('counts only new errors, and leaves what its settings exclude unchecked', async () => {
    const old = 'export const a = 1;\nexport const b = 2;\ndebugger;\n';
    const vcs = { enabled: true, clientKind: 'git', useIgnoreFile: true };
    const scratch = withBiome({
      'biome.json': JSON.stringify({ vcs, files: { includes: ['**', '!gen/**'] } }),
      'old.js': old,
    });
    const result = await lintJob(scratch, {
      'old.js': null,
      'renamed.js': `debugger;\n${old}`,
      '-a, [b]%.ts': 'debugger;\n'.repeat(25),
      'warned.js': 'let a = 1;\nconsole.log(a);\n',
      'gen/a.js': 'debugger;\n',
    });
    const expected = [...Array.from({ length: 25 }, (_, n) => `-a, [b]%.ts:${n + 1}`), 'renamed.js:1'];
    assert.deepEqual(
      briefly(result).sort(),
      expected.map((it) => `${it} (lint/suspicious/noDebugger)`).sort(),
    );
    assert.deepEqual(result.unchecked, ['gen/a.js']);
  });

  it('follows nested settings and those of a package', async () => {
    const off = (rule) => ({ linter: { rules: { suspicious: { [rule]: 'off' } } } });
    const scratch = withBiome({
      'biome.jsonc': '// shared\r\n{ "extends": ["shared/biome"] }\r\n',
      'web/package.json': '{}',
      'web/biome.json': JSON.stringify({ root: false, ...off('noDebugger') }),
    });
    writeFiles(scratch.dir, {
      'node_modules/shared/package.json': '{"name": "shared", "exports": {"./biome": "./rules.json"}}',
      'node_modules/shared/rules.json': JSON.stringify(off('noDoubleEquals')),
    });
    const result = await lintJob(scratch, { 'a.js': 'debugger;\nf(a == b);\n', 'web/a.js': 'debugger;\n' });
    assert.deepEqual([briefly(result), result.unchecked], [['a.js:1 (lint/suspicious/noDebugger)'], []]);
  });

  it('checks nothing where only its formatter is used', async () => {
    const scratch = withBiome({ 'biome.json': '{"linter": {"enabled": false}}' });
    await tryLinters(scratch);
    assert.deepEqual(await lintJob(scratch, { 'a.js': 'debugger;\n' }), {
      problems: [],
      unchecked: ['a.js'],
    });
  });

  it('finds settings that it refuses before any job', async () => {
    await assert.rejects(
      tryLinters(withBiome({ 'biome.json': '{"noSuchKey": 1}' })),
      /Biome exited.*noSuchKey/s,
    );
  });
});
