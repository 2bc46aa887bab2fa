import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';

describe("the CLI under the desktop editor's Node", () => {
  it('reads its arguments as under Node, and turns archives off', () => {
    const electron = `process.versions.electron = '34.5.1'; process.on('exit', () => console.log(process.noAsar));`;
    const cli = path.resolve(__dirname, '../../dist/cli.js');
    const run = (...args: string[]) =>
      spawnSync(process.execPath, [`--import=data:text/javascript,${electron}`, cli, ...args], {
        encoding: 'utf8',
      });
    const { stdout, stderr } = run('help', 'status');
    assert.match(stdout, /^Usage: shardyard status .*\ntrue\n$/s, stderr);
  });
});
