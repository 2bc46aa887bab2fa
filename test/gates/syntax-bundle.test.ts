import assert from 'node:assert/strict';
import { project } from '../support/project';

describe('the syntax gate in the bundled CLI', () => {
  it('finds its grammars, and sends a fault back to the agent', async () => {
    const write = (text) => ({ write: { 'A.cs': text } });
    const p = project({
      jobs: { a: 'A.cs' },
      script: { a: [write('class A { int b }'), write('class A {}')] },
    });
    const { jobs } = await p.dispatch();
    assert.deepEqual([jobs.a.status, jobs.a.attempts], ['done', 2]);
  });
});
