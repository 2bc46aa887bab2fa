import { undisturbedRun } from './killing';

describe('a runner that is killed', () => {
  it('resumes to the same files early, midway and late, and repeats no finished agent', async function () {
    this.timeout(180_000);
    const { duration, killAndResume } = await undisturbedRun();
    for (const share of [0.3, 0.6, 0.85]) await killAndResume(duration * share);
  });
});
