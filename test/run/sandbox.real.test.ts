import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { project } from '../support/project';
import { projectRoot } from '../support/scratch';

describe('a run with sandbox: true', () => {
  const config = (command) => ({ sandbox: true, backends: { agent: { kind: 'command', command } } });

  it('is refused where there is no sandbox', async () => {
    const p = project({ jobs: { a: 'a.txt' }, config: config(['sh']) });
    assert.match((await p.dispatch(2)).error, /\.shardyard\.yaml:\d+: .*bwrap/);
  });

  it('lands what the agent wrote in its worktree, and lets it write nowhere else', async () => {
    // The sandbox has a /tmp of its own, so a write there would prove nothing.
    mkdirSync(path.join(projectRoot, '.cache'), { recursive: true });
    const outside = mkdtempSync(path.join(projectRoot, '.cache/outside-'));
    const script = `echo mine > a.txt; echo no > '${outside}/leak'; exit 0`;
    const p = project({
      jobs: { a: 'a.txt' },
      config: config(['/bin/sh', '-c', script]),
      programs: { bwrap: bwrapPath() },
    });
    try {
      await p.dispatch();
      assert.deepEqual([p.landed('a.txt'), existsSync(path.join(outside, 'leak'))], ['mine', false]);
    } finally {
      rmSync(outside, { recursive: true });
    }
  });
});
