import assert from 'node:assert/strict';
import { checkPlan } from '../../src/plan/check';
import { project } from '../support/project';

describe('a final check', () => {
  it("with no command fails when its agent says so, and is otherwise named as that agent's word", async () => {
    const p = project({
      jobs: { a: 'a.txt', last: { write_allowed: ['a.txt'], depends_on: ['a'], type: 'verification' } },
      script: {
        a: { write: { 'a.txt': 'a\n' } },
        last: [{ print: 'Verification FAILED: the total is wrong.' }, { print: '3 passed, 0 FAILED.' }],
      },
      reviewers: { judge: { a: { findings: [] }, '@integration': { findings: [] } } },
    });
    assert.match((await p.dispatch(1)).jobs.last.failure.message, /the total is wrong/);
    await p.exits(0, 'retry', 'demo', 'last');
    await p.dispatch();
    assert.match(
      p.calls({ backend: 'judge' }).at(-1).prompt,
      /Job last was to verify[^]*untrusted\n3 passed/,
    );
    assert.match(
      (await p.exits(0, 'status')).output,
      /unchecked: on its agent's word[^]*No command checked job last/,
    );
    assert.match((await p.exits(0, 'apply')).output, /No command checked job last. Its agent said: 3 passed/);
  });

  it('expects no change after "Files: none", even when a step makes a scratch file', () => {
    const steps = '- [ ] Try it\n\n```bash\ncp /tmp/try.js try.js\nnode try.js\nrm try.js\n```\n';
    const plan = `# Plan\n\n### Task 1: Smoke test\n\n**Files:** none\n\n${steps}`;
    const [job] = checkPlan(plan, 'plan.md', { trackedFiles: [] }).manifest.jobs;
    assert.deepEqual([job.type, job.write_allowed], ['verification', ['try.js']]);
  });

  it('leaves to the user what it asks to be tried by hand', () => {
    const first = '### Task 1: Cart\n\n**Files:**\n- Create: `cart.js`\n\n';
    const last =
      '### Task 2: Final verification\n\nRun: `npm test`\nExpected: PASS\n\nCheck by hand that the total is 0.\n';
    const { manifest } = checkPlan(`# Plan\n\n${first}${last}`, 'plan.md', { trackedFiles: [] });
    assert.equal(manifest.jobs[1].check, true);
    assert.match(manifest.checklist.join(), /the total is 0/);
  });
});
