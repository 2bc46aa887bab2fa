import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { bareEnvironment } from '../support/programs';
import { SHARDYARD, launch } from '../support/project';
import { scratchRepo } from '../support/scratch';
import stored from './repository-1.json';

// Version 1 left five runs in this repository: only materialized, halted, killed in an attempt, ready, and squashed.
describe('a repository that version 1 worked in', () => {
  let repo, env;
  const json = async (code, ...args) => {
    const result = await launch([...SHARDYARD, ...args, '--json'], { cwd: repo.dir, env });
    assert.equal(result.code, code, result.output);
    return JSON.parse(result.stdout);
  };

  before(() => {
    repo = scratchRepo({});
    env = bareEnvironment();
    execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.dir, input: stored.history });
    repo.git('reset', '--hard');
    repo.write(stored.files);
  });

  it('knows which runs are ready and applied', async () => {
    const { runs } = await json(0, 'status');
    const phases = Object.fromEntries(runs.map((run) => [run.run_id, run.phase]));
    assert.deepEqual(phases, {
      planned: 'PARTITION_VERIFIED',
      halted: 'BLOCKED',
      killed: 'DISPATCHED',
      ready: 'REVIEWED',
      squashed: 'MERGED',
    });
  });

  it('resumes, applies and cleans them all', async () => {
    await json(0, 'approve', 'halted', 'halted-a');
    for (const run of ['planned', 'halted', 'killed'])
      assert.equal((await json(0, 'dispatch', run)).verdict, 'pass');
    for (const run of ['ready', 'planned', 'halted', 'killed'])
      assert.equal((await json(0, 'apply', run)).phase, 'MERGED');
    const made = 'extra halted-a halted-b killed-a killed-b planned-a ready-a ready-b squashed-a';
    assert.equal(repo.git('ls-files', '*.txt').replaceAll('.txt', '').replaceAll('\n', ' '), made);

    const { runs, kept } = await json(0, 'clean', '--yes');
    assert.deepEqual([runs.length, kept], [5, []]);
    assert.equal(repo.git('for-each-ref', 'refs/heads/shardyard'), '');
    assert.equal(existsSync(path.join(repo.dir, '.git/shardyard/ready')), false);
  });
});
