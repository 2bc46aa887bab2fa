import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { version } from '../../package.json';
import { CLI } from '../support/project';
import { scratchFolder } from '../support/scratch';

const MAIN = path.join(CLI, '../cli-main.js');
/** Prints whether V8 turned the launcher's bytecode down. */
const WATCHING = `const vm = require('node:vm');
  vm.Script = class extends vm.Script {
    runInThisContext() { console.log(this.cachedDataRejected); return super.runInThisContext(); }
  };`;

describe("the CLI's bytecode", () => {
  function start(bytecode?) {
    const folder = scratchFolder('installed');
    const inFolder = (name) => path.join(folder, path.basename(name));
    for (const file of [CLI, MAIN]) copyFileSync(file, inFolder(file));
    if (bytecode) writeFileSync(inFolder(`${MAIN}.bytecode`), bytecode);
    writeFileSync(inFolder('watch.cjs'), WATCHING);
    const args = ['--require', inFolder('watch.cjs'), inFolder(CLI), '--version'];
    return execFileSync(process.execPath, args, { encoding: 'utf8' });
  }

  it('is used by the Node that built it', () => {
    assert.equal(start(readFileSync(`${MAIN}.bytecode`)), `false\n${version}\n`);
  });

  it('is passed over when it is cut short or missing', () => {
    assert.equal(start(readFileSync(`${MAIN}.bytecode`).subarray(0, 100_000)), `true\n${version}\n`);
    assert.equal(start(), `undefined\n${version}\n`);
  });
});
