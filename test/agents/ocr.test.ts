import assert from 'node:assert/strict';
import path from 'node:path';
import { BUILT_IN_BACKENDS, findOcr, readsPrompts } from '../../src/agents/backends';
import { scratchFolder, writeFiles } from '../support/scratch';
import { scriptedCall } from './scripted-call';

const REVIEW = { role: 'review', range: { base: 'a1', commit: 'b2' } };
const printing = (output) => scriptedCall(`echo '${JSON.stringify(output)}'`, 'ocr').ask(REVIEW);

describe('the ocr adapter, with a scripted stand-in', () => {
  it('is found only on PATH, and is no implementer', () => {
    const [folder, { PATH }] = [scratchFolder(), process.env];
    process.env.PATH = folder;
    try {
      assert.equal(findOcr(folder), undefined);
      writeFiles(folder, { ocr: '#!/bin/sh\n' });
      const found = findOcr(folder);
      assert.deepEqual(found, {
        name: 'ocr',
        kind: 'ocr',
        vendor: 'ocr',
        command: [path.join(folder, 'ocr')],
      });
      assert.deepEqual([readsPrompts(found), readsPrompts({ kind: 'command' })], [false, true]);
      assert.ok(!BUILT_IN_BACKENDS.includes('ocr'));
    } finally {
      process.env.PATH = PATH;
    }
  });

  it('is not started for anything but the review of a range', async () => {
    const agent = scriptedCall(': > ran', 'ocr');
    for (const call of [
      { ...REVIEW, role: 'implement' },
      { ...REVIEW, role: 'fact-check' },
      { role: 'review' },
    ])
      await assert.rejects(agent.ask(call), /only reviews commits/);
    assert.equal(agent.has('ran'), false);
  });

  it('passes only a finished review, although it exits with 0', async () => {
    assert.deepEqual(await printing({ status: 'success', comments: null }), { answer: '{"findings":[]}' });
    for (const status of ['completed_with_warnings', 'completed_with_errors', 'partial', 'unheard_of']) {
      const { error, answer } = await printing({ status, comments: [{ content: 'Wrong.', start_line: 0 }] });
      assert.equal(error, `mine did not finish its review (${status})`);
      assert.deepEqual(JSON.parse(answer).findings, [{ description: 'Wrong.' }]);
    }
    assert.match((await printing('Usage: ocr IMAGE')).error, /printed no review/);
  });

  it('hands on a token budget, and says when it was reached', async () => {
    const coverage = { failed: [{ path: 'a.js', classification: 'budget' }] };
    const output = JSON.stringify({ status: 'partial', manifest: { coverage } });
    const agent = scriptedCall(`echo "$@" > args; echo '${output}'`, 'ocr');
    const { failure } = await agent.ask({ ...REVIEW, effort: 'max', limit: { tokens: 500 } });
    assert.deepEqual(failure, { class: 'budget' });
    assert.equal(agent.read('args'), 'review --format=json --from=a1 --to=b2 --max-tokens-budget=500\n');
  });
});
