import assert from 'node:assert/strict';
import { scopeMatcher } from '../../src/base/glob';
import { checkPlan } from '../../src/plan/check';
import { mergeScopes } from '../../src/plan/merged-scope';

const FILES = ['src/a.js', 'src/pay/README.md', 'src/pay/charge.js', 'src/pay/keys/live.pem'];
const writable = ({ write_allowed: allow, deny }) => FILES.filter(scopeMatcher({ allow, deny }));
const scope = (glob, ...deny) => ({ write_allowed: [glob], deny });
const wide = scope('src/**', 'src/pay/**');

describe('a merged scope', () => {
  it('keeps a deny that another job only reaches into, or covers without naming it', () => {
    for (const glob of ['src/pay/README.md', '**/*.md', '**'])
      assert.deepEqual(writable(mergeScopes([wide, scope(glob)])), ['src/a.js'], glob);
  });

  it("may write a folder that was denied only as another job's, less what that job is denied", () => {
    assert.deepEqual(writable(mergeScopes([wide, scope('src/pay/', 'src/pay/keys/')])), FILES.slice(0, 3));
    assert.deepEqual(writable(mergeScopes([wide, scope('src/pay/**', 'src/pay/')])), ['src/a.js']);
  });

  it('of a task that tidies up after others keeps what they were only to read', () => {
    const plan =
      '### Task 1: Build\n\n**Files:**\n- Modify: `src/`\n- Read: `src/pay/charge.js`\n\n### Task 2: Tidy up\n\nShorten names.\n';
    const { jobs } = checkPlan(plan, 'plan.md', { trackedFiles: FILES }).manifest;
    assert.deepEqual(writable(jobs[1]), ['src/a.js', 'src/pay/README.md', 'src/pay/keys/live.pem']);
  });
});
