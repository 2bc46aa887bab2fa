import assert from 'node:assert/strict';
import { standingOf } from '../../src/run/view/standing';
import { statusReport } from '../../src/run/view/status';
import { describeJob } from '../../src/run/view/wording';
import { sampleRun } from './sample-runs';

/** How each of these jobs stands, with the jobs that it names. */
async function standings(name, ids, { killed, ...options } = {}) {
  const { timeline, live } = await sampleRun(name, options);
  const { state } = timeline;
  return ids.map((id) => {
    const job = state.manifest.jobs.find((it) => it.id === id);
    const { is, jobs = [] } = standingOf(state, job, live && !killed);
    return [is, ...jobs].join(' ');
  });
}

describe('where a job stands in the sidebar', () => {
  it('is next behind running jobs or a full run, and waits behind those that do not run', async () => {
    assert.deepEqual(await standings('running', ['store', 'import', 'pages']), [
      'running',
      'next',
      'next api search',
    ]);
    assert.deepEqual(await standings('halted', ['api', 'pages']), ['needsYou', 'waiting api']);
    assert.deepEqual(await standings('failed', ['api', 'pages']), ['failed', 'waiting api']);
  });

  it('is neither running nor next once the runner is gone', async () => {
    assert.deepEqual(await standings('running', ['store', 'import', 'pages'], { killed: true }), [
      'interrupted',
      'waiting',
      'waiting api search',
    ]);
  });

  it('waits for a worker from the moment that it is sent, in the same words as status, until one has it', async () => {
    const sent = [290, 'attempt-sent', { job: 'store', commit: 'parcel' }];
    const heard = (second, status) => [second, 'worker-status', { job: 'store', ...status }];
    const shown = async (...more) => {
      const { run, timeline } = await sampleRun('running', { more });
      const { state } = timeline;
      const job = state.manifest.jobs.find((it) => it.id === 'store');
      return [
        standingOf(state, job, true).is,
        describeJob(state, job),
        statusReport(run, state).jobs.store.waiting,
      ];
    };
    const queued = ['sent', 'sent, waiting for a worker', 'sent, waiting for a worker'];
    assert.deepEqual(await shown(sent), queued);
    const waiting = 'waiting for a free worker on queue builds';
    assert.deepEqual(await shown(sent, heard(293, { waiting })), ['sent', waiting, waiting]);
    const taken = heard(294, { worker: 'one' });
    assert.deepEqual(await shown(sent, taken), ['running', 'on one: attempt 2', null]);
    const givenBack = heard(295, {});
    assert.deepEqual(await shown(sent, taken, givenBack), queued);
    assert.deepEqual(await standings('running', ['store'], { more: [sent], killed: true }), ['unwatched']);
  });

  it('is unchecked, not done, when its failing command was excused', async () => {
    const excused = [
      515,
      'gate-finished',
      { job: 'pages', gate: 'verify', problems: [], unchecked: ['npm test'] },
    ];
    assert.deepEqual(await standings('ready', ['api', 'pages'], { more: [excused] }), ['done', 'unchecked']);
  });
});
