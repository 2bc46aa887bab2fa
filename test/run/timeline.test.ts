import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { Timeline } from '../../src/run/store/timeline';
import { Run } from '../../src/run/store/run';
import { scratchFolder } from '../support/scratch';
import { attempt, DISPATCH_TIME, landing, timedJournal } from './timed-journal';

function started(jobs) {
  const run = new Run({ commonDir: scratchFolder('timeline') }, 'demo');
  const write = timedJournal(run, jobs);
  const timeline = new Timeline(run);
  const spans = async (job, second) => {
    await timeline.catchUp();
    return timeline
      .spansOf(job, second && DISPATCH_TIME + second * 1000)
      .map(
        ({ kind, start, end, failed }) => `${kind} ${start / 1000}-${end / 1000}${failed ? ' failed' : ''}`,
      );
  };
  return { run, write, timeline, spans };
}

const begin = (job, second) => [[second, 'job-started', { job }], attempt(job, second, 0)[0]];
const block = (job, second) => [second, 'job-blocked', { job, tree: 't', violations: [{ path: 'x' }] }];

describe('the timeline of a run', () => {
  it('splits a job into set-up, attempts and gates, and counts waiting from when it could start', async () => {
    const { write, spans, timeline } = started([{ id: 'a' }, { id: 'b', depends_on: ['a'] }]);
    const problems = [{ message: 'unused' }];
    write(
      [0, 'job-started', { job: 'a' }],
      ...attempt('a', 2, 10),
      [13, 'gate-finished', { job: 'a', gate: 'lint', problems, unchecked: [] }],
      [13, 'fix-requested', { job: 'a', gate: 'lint', problems }],
      ...attempt('a', 13, 20, 2),
      landing('a', 22),
      ...begin('b', 25),
    );
    assert.deepEqual(await spans('a'), [
      'setup 0-2',
      'agent 2-10',
      'gates 10-13 failed',
      'agent 13-20',
      'gates 20-22',
    ]);
    assert.deepEqual(
      timeline.spansOf('a').map((it) => it.attempt),
      [0, 1, 1, 2, 2],
    );
    assert.deepEqual(await spans('b', 31), ['queued 22-25', 'agent 25-31']);
  });

  it('shows the wait of a job that is ready, before it starts and until a cancel', async () => {
    const { write, spans } = started([{ id: 'a' }, { id: 'b', depends_on: ['a'] }]);
    write(...begin('a', 0));
    assert.deepEqual(await spans('b', 5), []);
    write(landing('a', 10));
    assert.deepEqual(await spans('b', 14), ['queued 10-14']);
    write([15, 'cancelled', { request: 'r' }]);
    assert.deepEqual(await spans('b', 20), []);
  });

  it('keeps the wait for a decision going while there is no runner', async () => {
    const { write, spans } = started([{ id: 'a' }]);
    write(
      [0, 'job-started', { job: 'a' }],
      ...attempt('a', 0, 5),
      block('a', 6),
      [7, 'runner-stopped'],
      [900, 'decided', { job: 'a', request: 'r', choice: 'approve', paths: ['x'] }],
      [902, 'runner-started'],
      [903, 'job-started', { job: 'a' }],
      landing('a', 905),
    );
    assert.deepEqual(await spans('a'), [
      'agent 0-5',
      'gates 5-6',
      'decision 6-900',
      'queued 900-903',
      'gates 903-905',
    ]);
  });

  for (const [type, fields] of [['resumed'], ['runner-started'], ['cancelled', { request: 'r' }]]) {
    it(`does not count the time from a kill until "${type}" as work`, async () => {
      const { write, spans } = started([{ id: 'a' }, { id: 'b' }]);
      write(...begin('a', 0), ...begin('b', 8));
      assert.deepEqual(await spans('a'), ['agent 0-8']);
      write([5000, type, fields], [5001, 'runner-started'], [5002, 'runner-stopped']);
      assert.deepEqual(await spans('a', 6000), [
        'agent 0-8',
        ...(type === 'cancelled' ? [] : ['queued 8-6000']),
      ]);
    });
  }

  it('ends waits at a cancel, and an attempt once its agent has stopped', async () => {
    const { write, spans } = started([{ id: 'a' }, { id: 'b' }]);
    write(
      ...begin('a', 0),
      [0, 'job-started', { job: 'b' }],
      block('b', 1),
      [4, 'cancelled', { request: 'r' }],
      [6, 'attempt-finished', { job: 'a', interrupted: true }],
    );
    assert.deepEqual(await spans('a', 99), ['agent 0-6']);
    assert.deepEqual(await spans('b', 99), ['setup 0-1', 'decision 1-4']);
  });

  it('has an added job wait only from when it was added, and survives a clock set back', async () => {
    const { write, spans } = started([{ id: 'a' }]);
    write([40, 'jobs-added', { jobs: [{ id: 'fix-1', depends_on: [] }] }], ...begin('fix-1', 42));
    write([30, 'attempt-finished', { job: 'fix-1', commit: 'c' }], landing('fix-1', 45));
    assert.deepEqual(await spans('fix-1'), ['queued 40-42', 'gates 42-45']);
  });

  it('has a parent wait for its child, which starts when it is delegated', async () => {
    const { write, spans } = started([{ id: 'a' }]);
    const children = [{ id: 'part', parent: 'a', owner: 'a', depends_on: [] }];
    write(
      ...begin('a', 0),
      [5, 'attempt-finished', { job: 'a', children }],
      [6, 'job-started', { job: 'part' }],
    );
    write(...attempt('part', 6, 9), [10, 'child-merged', { job: 'part', commit: 'c', files: [] }]);
    assert.deepEqual(await spans('part', 11), ['queued 5-6', 'agent 6-9', 'gates 9-10']);
    assert.deepEqual(await spans('a', 11), ['agent 0-5', 'queued 5-11']);
  });

  it('has a job that is taken over wait for the user, and ends the wait of one that is cancelled', async () => {
    const { write, spans } = started([{ id: 'a' }]);
    write(
      [3, 'taken-over', { job: 'a', request: 'r1', folder: 'f', base: 'base' }],
      [4, 'runner-stopped'],
      [60, 'handed-back', { job: 'a', request: 'r2', commit: 'c' }],
      [62, 'job-controlled', { job: 'a', request: 'r3', control: 'cancel' }],
    );
    assert.deepEqual(await spans('a', 99), ['decision 3-60', 'queued 60-62']);
  });

  it('loses no entry between slices, leaves a torn line for later and names a damaged one', async () => {
    const ids = Array.from({ length: 2000 }, (_, at) => `j${at}`);
    const { run, write, spans, timeline } = started(ids.map((id) => ({ id })));
    write(
      ...ids.flatMap((job, at) => [
        [at, 'job-started', { job }],
        ...attempt(job, at, at + 1),
        landing(job, at + 1),
      ]),
    );
    appendFileSync(run.journal, '{"at":');
    assert.deepEqual(await spans('j1999'), ['queued 0-1999', 'agent 1999-2000']);
    assert.ok(ids.every((id) => timeline.spansOf(id).at(-1).kind === 'agent'));
    appendFileSync(run.journal, '\n');
    await assert.rejects(timeline.catchUp(), /journal.jsonl:8002: The journal is damaged/);
  });
});
