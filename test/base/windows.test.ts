import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { writeAtomically } from '../../src/base/files';
import { runProcess } from '../../src/base/process';
import { asOnWindows } from '../support/platform';
import { projectRoot, scratchFolder, writeFiles } from '../support/scratch';

describe('the branches for Windows', () => {
  const cwd = scratchFolder();

  /** Libraries read the platform once, as they load, so this takes a process of its own. */
  function printedBy(module, script, env) {
    const source = `Object.defineProperty(process, 'platform', { value: 'win32' });
      require('cross-spawn'), require('which');
      Object.defineProperty(process, 'platform', { value: '${process.platform}' });
      require('./test/support/typescript.cjs');
      const tested = require('./src/base/${module}');
      process.chdir(${JSON.stringify(cwd)});
      ${script}`;
    const options = { cwd: projectRoot, env: { ...process.env, ...env } };
    return String(execFileSync(process.execPath, ['-e', source], options)).trim();
  }

  it('take a shell line that exits with 1 for one that ran', () => {
    const script = `tested.runProcess('exit 1', { cwd: '.' }).then((it) => console.log(String(it.exitCode)))`;
    assert.equal(printedBy('process', script, {}), '1');
  });

  it("do not take a project's file for a program on PATH", () => {
    writeFiles(cwd, { 'codex.js': '#!/bin/sh\n', 'my tools/codex.cmd': '#!/bin/sh\n' });
    const env = { PATH: `"${cwd}/my tools"`, PATHEXT: '.JS:.CMD' };
    const found = printedBy('programs', `console.log(tested.findProgram('codex', '.'))`, env);
    assert.equal(found, path.join(cwd, 'my tools/codex.cmd'));
  });

  it('refuse a command of several lines, of which only the first would run', async () => {
    const run = (command) => asOnWindows(() => runProcess(command, { cwd }), { comspec: '/bin/sh' });
    await assert.rejects(run('true\nfalse'), /only the first line/);
    assert.equal((await run('echo one\n')).stdout, 'one\n');
  });

  it('wait for a reader to close the file that is replaced', async () => {
    const file = path.join(cwd, 'state.json');
    const rename = mock.method(fs, 'renameSync');
    rename.mock.mockImplementationOnce(() => {
      throw Object.assign(new Error('operation not permitted'), { code: 'EPERM' });
    });
    await asOnWindows(() => writeAtomically(file, 'new')).finally(() => rename.mock.restore());
    assert.deepEqual([fs.readFileSync(file, 'utf8'), rename.mock.callCount()], ['new', 2]);
  });
});
