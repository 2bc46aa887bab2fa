import assert from 'node:assert/strict';
import { scopeMatcher } from '../../src/base/glob';
import { decisionEvent } from '../../src/run/model/decisions';
import { fixJobs } from '../../src/run/model/fixes/fix-jobs';
import { fold } from '../../src/run/model/fold';
import { jobAccount } from '../../src/run/model/ledger';
import { initialState } from '../../src/run/model/state';
import { scopeOfAll } from '../../src/run/model/scopes';
import { childrenFor } from '../../src/run/jobs/delegation';
import { Admissions } from '../../src/run/schedule/admission';
import { specOf } from './specs';

function runOf(jobs, more) {
  const spec = specOf(jobs, { recordFolder: 'record', ...more });
  const state = initialState('demo', spec.manifest);
  const happen = (type, fields) => fold(state, { at: new Date(0).toISOString(), type, ...fields });
  happen('dispatched', { base: 'base', spec });

  function attempt(job, result) {
    happen('job-started', { job });
    happen('attempt-started', { job, attempt: 1, base: 'base', backend: 'main' });
    happen('attempt-finished', { job, commit: 'work', ...result });
  }
  /** Has the job hand one part to a child, and gives that child. */
  function delegate(id, glob, share) {
    const job = state.manifest.jobs.find((it) => it.id === id);
    const offer = { allow: job.write_allowed, deny: [], children: 1 };
    const task = { title: 'Part', task: 'Do it.', write_allowed: [glob], share };
    const children = childrenFor(state, job, offer, [task]);
    attempt(id, { children });
    return children[0];
  }
  function stray(job, path) {
    attempt(job);
    happen('job-blocked', { job, tree: 'work', violations: [{ path, change: 'added', content: '' }] });
  }
  const approve = (job) => decisionEvent(state, 'request', { choice: 'approve', job, tree: 'work' });
  return { state, happen, delegate, stray, approve };
}

describe('a job that the run adds', () => {
  it('has the test scope of the job that it is part of, or mends', () => {
    const { state, happen, delegate } = runOf([{ id: 'a', write_allowed: ['lib/**'], test_scope: 'full' }]);
    assert.equal(delegate('a', 'lib/x.js').test_scope, 'full');
    happen('job-landed', { job: 'a', commit: 'tip', parent: 'base', files: [] });
    happen('tests-finished', { commit: 'tip', problems: [] });
    happen('bisect-finished', { commit: 'tip', blames: [{ command: 'make test', job: 'a' }] });
    assert.equal(fixJobs(state, {})[0].test_scope, 'full');
  });

  it("reserves, two levels down, its share of its parent's share", () => {
    const { state, delegate } = runOf([{ id: 'a', write_allowed: ['lib/**'] }], {
      budget: { job: { usd: 8 } },
    });
    const grandchild = delegate(delegate('a', 'lib/x/**', 0.5).id, 'lib/x/y.js', 0.25);
    assert.deepEqual(new Admissions(state, 0).admit(jobAccount(grandchild.id), ['main']).amount, { usd: 1 });
  });

  it("with all jobs' scopes is denied what none of them could write", () => {
    const { state, stray, happen, approve } = runOf([
      { id: 'a', write_allowed: ['src/**'], deny: ['src/keys/**', 'src/ui/**'] },
      { id: 'b', write_allowed: ['src/ui/**'] },
    ]);
    stray('b', 'notes.txt');
    happen('decided', approve('b'));
    const { write_allowed: allow, deny } = scopeOfAll(state, state.manifest.jobs);
    assert.deepEqual(
      ['src/a.js', 'src/ui/b.js', 'src/keys/c.pem', 'notes.txt'].filter(scopeMatcher({ allow, deny })),
      ['src/a.js', 'src/ui/b.js', 'notes.txt'],
    );
  });
});

describe('an approved path that another job may write', () => {
  const orders = ({ orders = [] }) => orders.map(({ job, after }) => `${job} after ${after}`);

  it('puts that job second, unless the approved one waits for it already', () => {
    const { stray, approve, happen } = runOf([{ id: 'a' }, { id: 'b', depends_on: ['c'] }, { id: 'c' }]);
    stray('a', 'c');
    assert.deepEqual(orders(approve('a')), ['c after a']);
    happen('attempt-finished', { job: 'a', holders: ['b'] });
    assert.deepEqual(orders(approve('a')), ['a after c']);
  });

  it('orders no child with a job that waits for its parent', () => {
    const { delegate, stray, approve } = runOf([
      { id: 'a', write_allowed: ['lib/**'] },
      { id: 'later', depends_on: ['a'], write_allowed: ['x.js'] },
      { id: 'beside', write_allowed: ['x.js'] },
    ]);
    const { id } = delegate('a', 'lib/y.js');
    stray(id, 'x.js');
    assert.deepEqual(orders(approve(id)), [`beside after ${id}`]);
  });
});
