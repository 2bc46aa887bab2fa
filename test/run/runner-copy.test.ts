import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { lastingCopyOf } from '../../src/run/runner/runner-copy';
import { scratchFolder, writeFiles } from '../support/scratch';

describe("a detached runner's files", () => {
  it('are copied once for a build, and outlast its update and removal', () => {
    const installed = scratchFolder();
    const cli = path.join(installed, 'cli.js');
    writeFiles(installed, { 'cli.js': 'one', 'guard.js': 'first guard' });
    const first = lastingCopyOf(cli);
    assert.equal(lastingCopyOf(cli), first);
    writeFiles(installed, { 'guard.js': 'second guard' });
    const second = lastingCopyOf(cli);
    rmSync(installed, { recursive: true });
    const guardOf = (copy) => readFileSync(path.join(copy, '../guard.js'), 'utf8');
    assert.deepEqual([first, second].map(guardOf), ['first guard', 'second guard']);
  });
});
