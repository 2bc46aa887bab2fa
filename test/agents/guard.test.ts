import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { guardCommand, guardLine } from '../../src/agents/guard/command';
import { refusalToWrite } from '../../src/agents/guard/write-rule';
import { scriptedCall } from './scripted-call';

describe('the write guard', () => {
  const { root, cwd } = scriptedCall('');
  const rule = { root: cwd, allow: ['src/**', 'link'], deny: ['src/locked/'], advice: 'Ask first.' };
  const command = guardLine(guardCommand(rule, root));
  const hook = (input, line = command) => spawnSync('/bin/sh', ['-c', line], { input, encoding: 'utf8' });
  const use = (tool_name, tool_input) => hook(JSON.stringify({ cwd, tool_name, tool_input }));
  const patch = (header) => ({ command: `apply_patch <<'P'\n*** Update File: src/a.ts\n*** ${header}\nP` });

  it('lets through writes in scope, reads and shell commands', () => {
    assert.equal(use('Write', { file_path: path.join(cwd, 'src/new/a.ts') }).status, 0);
    assert.equal(use('apply_patch', patch('Add File: src/b.ts')).status, 0);
    assert.equal(use('Read', { file_path: 'README.md' }).status, 0);
    assert.equal(use('Bash', { command: 'ls' }).status, 0);
  });

  it('refuses the rest with the reason and the advice', () => {
    symlinkSync('absent.txt', path.join(cwd, 'link'));
    for (const file_path of ['src/locked/a', '../outside', 'link']) {
      assert.equal(use('Edit', { file_path }).status, 2, file_path);
    }
    assert.equal(use('Bash', patch('Move to: b.ts')).status, 2);
    assert.equal(
      use('Edit', { file_path: 'src/../a.ts' }).stderr,
      "Not written: a.ts. That is outside this job's scope, which is src/**, link, except src/locked/. Ask first.\n",
    );
  });

  it('takes both Unicode forms of a name for one file, as the scope gate does', () => {
    const accented = { ...rule, allow: ['caf\u00e9/'], deny: ['caf\u00e9/cle\u0301'] };
    const allows = (file) => refusalToWrite(accented, [file]) === undefined;
    assert.deepEqual(['cafe\u0301/a', 'caf\u00e9/cl\u00e9'].map(allows), [true, false]);
  });

  it('refuses when it cannot check', () => {
    assert.equal(hook('{"cut').status, 2);
    assert.equal(use('Write', {}).status, 2);
    assert.equal(hook('', command.replace('guard.js', 'gone.js')).status, 2);
  });
});
