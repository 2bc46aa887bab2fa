import assert from 'node:assert/strict';
import { appliedUpTo } from '../../src/run/store/applied';
import { APPLY_MODES, applyRun } from '../../src/run/actions/apply/apply';
import { planPush } from '../../src/run/actions/pull-request/push';
import { requireState } from '../../src/run/store/requests';
import { project } from '../support/project';
import { copyOf } from './copies';

describe('a run that takes back part of what was squashed elsewhere', () => {
  let p, adds, removes;
  before(async () => {
    p = project({
      jobs: {
        adds: { write_allowed: ['a.js', 'x.js'], title: 'Bump @types/node for #1' },
        removes: { write_allowed: ['x.js'], depends_on: ['adds'] },
        last: { write_allowed: ['c.js'], depends_on: ['removes'] },
      },
      script: { adds: { write: { 'a.js': '', 'x.js': '' } }, removes: { delete: 'x.js' } },
    });
    const { jobs } = await p.dispatch();
    [adds, removes] = [jobs.adds.commit, jobs.removes.commit];
  });

  async function squashed(commit) {
    const c = await copyOf(p);
    c.git('merge', '--squash', commit);
    c.git('commit', '--message', 'Squashed');
    return { ...c, state: requireState(c.run) };
  }
  const push = (c, merged) => planPush(c.run, c.state, { name: '.' }, ['main'], merged);

  it('is not in the branch until the removal is', async () => {
    for (const commit of [adds, removes]) {
      const { run, state } = await squashed(commit);
      assert.equal(await appliedUpTo(run, { ...state, tip: removes }), commit);
    }
  });

  it('has the removal applied in every mode', async () => {
    for (const mode of APPLY_MODES) {
      const c = await squashed(adds);
      await applyRun(c.run, undefined, { mode });
      assert.equal(c.git('ls-files', '*.js'), 'a.js\nc.js', mode);
    }
  });

  it('gets no second pull request that would leave the removal out', async () => {
    await assert.rejects(push(await squashed(adds), [adds]), /would not take back .* in x\.js/);
    assert.equal((await push(await squashed(removes), [removes])).base, 'main');
  });

  it('can be pushed although it had no remote at dispatch, and a title has a name and a number', async () => {
    assert.equal(p.git('log', '-1', '--format=%s', adds), 'Bump @\u200btypes/node for #\u200b1');
    const c = await copyOf(p);
    c.git('branch', '--move', 'shardyard/demo', 'unpushed');
    assert.equal((await push({ ...c, state: requireState(c.run) })).isPushed, false);
  });
});
