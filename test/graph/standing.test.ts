import assert from 'node:assert/strict';
import { standingOf } from '../../src/run/view/standing';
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

  it('is unchecked, not done, when its failing command was excused', async () => {
    const excused = [
      515,
      'gate-finished',
      { job: 'pages', gate: 'verify', problems: [], unchecked: ['npm test'] },
    ];
    assert.deepEqual(await standings('ready', ['api', 'pages'], { more: [excused] }), ['done', 'unchecked']);
  });
});
