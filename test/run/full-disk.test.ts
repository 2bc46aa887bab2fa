import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { onPath } from '../../scripts/tools.mjs';
import { CLI, launch, project } from '../support/project';
import { scratchFolder } from '../support/scratch';

const UNSHARE = ['unshare', '--map-root-user', '--mount'];
const FILL = 'cat /dev/zero > "$DISK/filler" 2>/dev/null || true';

describe('a full disk', () => {
  let disk, holder;
  /** The small file system exists only in the holder's mount namespace. */
  const inside = (command, options) =>
    launch(
      [onPath('nsenter'), `--target=${holder.child.pid}`, '-U', '-m', '--preserve-credentials', ...command],
      options,
    );

  before(function () {
    if (spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status !== 0) this.skip();
  });
  beforeEach(async () => {
    disk = scratchFolder('disk');
    holder = launch([
      ...UNSHARE,
      'sh',
      '-c',
      'mount -t tmpfs -o size=6m none "$0" && echo ready && cat',
      disk,
    ]);
    await holder.prints(/ready/);
  });
  afterEach(() => holder.child.stdin.end());

  it('leaves a file as it was when only a part of the new one fits', async () => {
    const code = `const { writeAtomically } = require(${JSON.stringify(require.resolve('../../src/base/files'))});
      for (const text of ['old', 'x'.repeat(7e6)]) writeAtomically(process.argv[1], text);`;
    const { stderr } = await inside([
      process.execPath,
      '-r',
      require.resolve('../support/typescript.cjs'),
      '-e',
      code,
      `${disk}/a`,
    ]);
    assert.match(stderr, /Cannot write .*a: the disk is full/);
    assert.equal((await inside(['sh', '-c', 'cat "$0"/*', disk])).stdout, 'old');
  });

  for (const holds of ['the repository', 'the worktrees']) {
    it(`under ${holds} is named, blames no agent and loses nothing`, async () => {
      const once = `test -e "$SIGNALS/filled" || { touch "$SIGNALS/filled"; ${FILL}; exit 1; }`;
      const p = project({
        jobs: { a: 'a/', b: { depends_on: ['a'], write_allowed: ['b.js'], verify: [{ command: once }] } },
        script: {
          a: [
            { write: { 'a/first.js': 'first;' }, sh: `${FILL}; echo 'second;' > a/second.js || true` },
            { write: { 'a/second.js': 'second;' } },
          ],
        },
        config: { retries: 0 },
        env: { DISK: disk, ...(holds === 'the worktrees' && { SHARDYARD_HOME: `${disk}/home` }) },
      });
      const repo = holds === 'the repository' ? `${disk}/repo` : p.dir;
      const sh = (line) => inside(['sh', '-c', line], { env: { ...p.env, CLI } });
      const dispatch = async (code) => {
        const result = await sh(`cd '${repo}' && node "$CLI" dispatch plan.yaml`);
        assert.equal(result.code, code, result.output);
        if (code !== 0) assert.match(result.output, /disk.* is full\. Free some space/);
      };
      if (repo !== p.dir) await sh(`cp -a '${p.dir}' '${repo}'`);

      await dispatch(2);
      await dispatch(2);
      assert.equal(p.calls().length, 1, 'an agent was called while the disk was full');
      await sh('rm "$DISK/filler"');
      await dispatch(2);
      await sh('rm "$DISK/filler"');
      await dispatch(0);

      assert.equal(
        p
          .calls()
          .map((call) => call.job)
          .join(),
        'a,a,b',
      );
      const files = await sh(
        `cd '${repo}' && git fsck && git show shardyard/demo:a/first.js shardyard/demo:a/second.js`,
      );
      assert.match(files.stdout, /first;second;$/);
      const journal = (await sh(`cat '${repo}/.git/shardyard/demo/journal.jsonl'`)).stdout;
      assert.doesNotMatch(journal, /"cause":"(?!setup)|fix-requested/);
      const record = await sh(`cat '${repo}'/docs/superpowers/execution/demo/results/b.json`);
      assert.equal(JSON.parse(record.stdout).status, 'done');
    });
  }
});
