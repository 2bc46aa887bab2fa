import assert from 'node:assert/strict';
import { noteOf, tallyOf } from '../../src/editor/graph/webview/words';
import { samplePicture } from './sample-runs';

const jobIn = ({ jobs }, id) => jobs.find((job) => job.id === id);
const lastSpan = (picture, id) => {
  const { kind, start, end } = jobIn(picture, id).spans.at(-1);
  return `${kind} ${start / 1000}-${end / 1000}`;
};

describe('the picture of a run', () => {
  it('leads with where the run stands, and why it stopped', async () => {
    const headings = [];
    for (const name of ['running', 'halted', 'failed', 'ready']) {
      const { tone, reason, jobs } = await samplePicture(name);
      headings.push([tone, tallyOf(jobs)[0].text, reason]);
    }
    assert.deepEqual(headings, [
      ['running', '3 running', ''],
      ['blocked', '1 needs you', 'api: wrote outside its scope: src/server/middleware.ts'],
      ['failed', '1 failed', 'api: The lint gate still fails after 2 fix rounds: src/api/notes.ts:41'],
      ['done', '7 done', ''],
    ]);
  });

  it('says what each job does or waits for, and draws a wait before it has ended', async () => {
    const picture = await samplePicture('running');
    assert.deepEqual(
      ['store', 'search', 'api', 'import', 'pages'].map((id) => noteOf(jobIn(picture, id))),
      [
        '3m 18s · attempt 2',
        '3m 18s',
        '2m 23s · started early',
        'waits for its turn',
        'waits for api, search',
      ],
    );
    assert.equal(lastSpan(picture, 'import'), 'queued 95-300');
    assert.deepEqual(jobIn(picture, 'pages').spans, []);
  });

  it('lets the wait for a decision grow with no runner, and stops the clock of a failed run', async () => {
    assert.equal(lastSpan(await samplePicture('halted'), 'api'), 'decision 365-1500');
    assert.equal(lastSpan(await samplePicture('halted', { later: 60 }), 'api'), 'decision 365-1560');
    assert.deepEqual(await samplePicture('failed', { later: 60 }), await samplePicture('failed'));
  });

  it('does not show a job that is not selected as waiting', async () => {
    const picture = await samplePicture('running', { only: ['schema', 'styles', 'store', 'search', 'api'] });
    const { status, spans } = jobIn(picture, 'import');
    assert.deepEqual([status, spans], ['unselected', []]);
  });
});
