import assert from 'node:assert/strict';
import { realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { WorktreePool } from '../../src/git/pool/pool';
import { findBash } from '../../src/git/program';
import { asOnWindows } from '../support/platform';
import { scratchFolder, writeFiles } from '../support/scratch';

describe('git on other systems', () => {
  it("finds the bash of git for Windows, and never WSL's", async () => {
    const root = scratchFolder();
    const programs = ['Git/cmd/git', 'Git/mingw64/bin/git', 'Git/bin/bash', 'Min/cmd/git', 'System32/bash'];
    writeFiles(root, Object.fromEntries(programs.map((name) => [name, '#!/bin/sh\n'])));
    const beside = (git) =>
      asOnWindows(findBash, { SHARDYARD_GIT: path.join(root, git), PATH: path.join(root, 'System32') });
    assert.equal(await beside('Git/cmd/git'), path.join(root, 'Git/bin/bash'));
    assert.equal(await beside('Git/mingw64/bin/git'), path.join(root, 'Git/bin/bash'));
    assert.equal(await beside('Min/cmd/git'), undefined);
  });

  it('resolves a link above a home that does not exist yet, as /tmp is on macOS', () => {
    const [real, link] = [realpathSync(scratchFolder()), path.join(scratchFolder(), 'tmp')];
    symlinkSync(real, link);
    const poolFor = (workTree) => WorktreePool.folderFor({ workTree, gitDir: '', commonDir: '' });
    const before = process.env.SHARDYARD_HOME;
    process.env.SHARDYARD_HOME = path.join(link, 'new');
    try {
      assert.equal(path.dirname(poolFor(path.join(real, 'repo'))), path.join(real, 'new/worktrees'));
      assert.throws(() => poolFor(real), /inside the repository/);
    } finally {
      process.env.SHARDYARD_HOME = before;
    }
  });
});
