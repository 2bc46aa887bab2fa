import assert from 'node:assert/strict';
import { project } from '../support/project';

describe('the built CLI', () => {
  it('sends back a broken style sheet, and loads its grammar to pass the fixed one', async () => {
    const sheets = ['a { color: red', 'a { color: red }'];
    const p = project({
      jobs: { a: 'a.css' },
      script: { a: sheets.map((text) => ({ write: { 'a.css': text } })) },
    });
    await p.dispatch();
    assert.equal(p.landed('a.css'), sheets[1]);
  });
});
