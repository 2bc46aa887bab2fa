import assert from 'node:assert/strict';
import { project } from '../support/project';

const writes = (file, ...texts) => texts.map((text) => ({ write: { [file]: text } }));

/** A diamond with a review of each job. Its agents give the same files however often they are called. */
function diamond() {
  const after = (file, ...depends_on) => ({ write_allowed: [file], depends_on });
  return project({
    jobs: { a: 'a.js', b: after('b.js', 'a'), c: after('c.js', 'a'), d: after('d.js', 'b', 'c') },
    script: {
      a: writes('a.js', 'a;\n'),
      b: writes('b.js', 'b(\n', 'b;\n'),
      c: writes('c.js', 'c;\n'),
      d: { sh: 'cat a.js b.js c.js > d.js' },
    },
    reviewers: { judge: {} },
  });
}

/**
 * Gives how long an undisturbed run takes, and a function that kills one when `moment` resolves and checks its resume.
 * That function says whether it killed a runner at work, since a run may have ended by then or not yet begun.
 */
export async function undisturbedRun() {
  const calm = diamond();
  const started = Date.now();
  await calm.dispatch();
  const duration = Date.now() - started;
  const filesOf = (p) => p.git('ls-tree', 'shardyard/demo', '--', 'a.js', 'b.js', 'c.js', 'd.js');

  async function killAndResume(moment) {
    const p = diamond();
    const running = p.start(['dispatch', 'plan.yaml']);
    await moment(p);
    running.child.kill('SIGKILL');
    await running;
    const types = p.journal().map((it) => it.type);
    const wasLive =
      running.child.signalCode === 'SIGKILL' &&
      types.includes('runner-started') &&
      !types.includes('runner-stopped');
    const { verdict } = await p.dispatch();
    assert.deepEqual([verdict, p.landed(), filesOf(p)], ['pass', calm.landed(), filesOf(calm)]);
    assert.equal(p.git('rev-list', '--count', 'HEAD..shardyard/demo'), '4');
    const finished = (run) =>
      run
        .journal()
        .filter((it) => it.type === 'review-finished' || (it.type === 'attempt-finished' && !it.interrupted));
    assert.ok(finished(p).length <= finished(calm).length, 'an agent whose result was journaled ran again');
    return wasLive;
  }
  return { duration, killAndResume };
}
