import assert from 'node:assert/strict';
import { undisturbedRun } from './killing';

describe('a runner that is killed', () => {
  it('resumes to the same files early, midway and late, and repeats no finished agent', async () => {
    const { killAndResume } = await undisturbedRun();
    for (const [type, job] of [
      ['attempt-started', 'a'],
      ['fix-requested', 'b'],
      ['attempt-started', 'd'],
    ]) {
      const wasLive = await killAndResume((p) => p.happened(type, job));
      assert.ok(wasLive, `no runner was at work after ${type} of ${job}`);
    }
  });
});
