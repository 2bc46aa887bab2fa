import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { lockHolder, tryLock } from '../../src/base/lock';
import { launch } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';

function rival(cwd, code) {
  const imports = `const fs = require('fs'), lock = require(${JSON.stringify(require.resolve('../../src/base/lock'))});`;
  return launch(
    [process.execPath, '--require', require.resolve('../support/typescript.cjs'), '--eval', imports + code],
    {
      cwd,
    },
  );
}

describe('the lock', () => {
  it('has one holder at a time, in one process too', () => {
    const folder = path.join(scratchFolder(), 'lock');
    const lock = tryLock(folder);
    assert.deepEqual([lockHolder(folder), tryLock(folder)], [process.pid, undefined]);
    lock.release();
    assert.deepEqual([lockHolder(folder), tryLock(folder).abandoned], [undefined, false]);
  });

  it('loses no update among four processes', async () => {
    const cwd = scratchFolder();
    writeFiles(cwd, { count: '0' });
    const code = `process.stdin.resume().on('end', async () => {
      for (let n = 0; n < 50; n++) await lock.withLock('lock', async () => {
        const count = Number(fs.readFileSync('count'));
        await new Promise((resolve) => setTimeout(resolve, 1));
        fs.writeFileSync('count', String(count + 1));
      });
    }); console.log('ready');`;
    const rivals = [1, 2, 3, 4].map(() => rival(cwd, code));
    await Promise.all(rivals.map((it) => it.prints(/ready/)));
    for (const { child } of rivals) child.stdin.end();
    await Promise.all(rivals);
    assert.equal(readFileSync(path.join(cwd, 'count'), 'utf8'), '200');
  });

  it('is free once its holder is killed, and says that it was abandoned', async () => {
    const cwd = scratchFolder();
    const folder = path.join(cwd, 'lock');
    const holder = rival(cwd, `lock.tryLock('lock'); console.log('held'); process.stdin.resume();`);
    await holder.prints(/held/);
    assert.deepEqual([lockHolder(folder), tryLock(folder)], [holder.child.pid, undefined]);
    holder.child.kill('SIGKILL');
    await holder;
    assert.equal(tryLock(folder).abandoned, true);
  });

  it('is free whatever else lies in its place', () => {
    const tickets = ['', '\0\0\0', 'garbage', '99999999999999 x'].map((text) => ({ 'lock/1': text }));
    for (const files of [...tickets, { 'lock/007': '' }, { lock: '123' }]) {
      const folder = scratchFolder();
      writeFiles(folder, files);
      assert.equal(tryLock(path.join(folder, 'lock')).isHeld(), true);
    }
  });

  it("knows that it was deleted, and then does not release another's", () => {
    const folder = scratchFolder();
    const first = tryLock(folder);
    writeFiles(folder, { 1: null });
    const second = tryLock(folder);
    assert.equal(first.isHeld(), false);
    first.release();
    assert.deepEqual([second.isHeld(), lockHolder(folder)], [true, process.pid]);
  });

  it('is not held by a later process with the same id', () => {
    const folder = scratchFolder();
    writeFiles(folder, { 1: `${process.pid} an earlier start time` });
    assert.equal(tryLock(folder).abandoned, true);
  });
});
