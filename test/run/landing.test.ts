import assert from 'node:assert/strict';
import { project } from '../support/project';

const MIDDLE = Array.from({ length: 10 }, (_, n) => `// ${n}\n`).join('');

/** Jobs can meet in one file only by an approval: b strays into the file that a has changed meanwhile. */
async function collide(turns, first = { write: { 'shared.js': `const a = 1;\n${MIDDLE}` } }) {
  const p = project({
    files: { 'shared.js': MIDDLE },
    jobs: { a: ['shared.js', 'moved.js'], b: 'b.js' },
    script: { a: first, b: turns },
  });
  await p.dispatch(3);
  await p.exits(0, 'approve', 'demo', 'b');
  return p;
}
const intrude = (text) => ({ write: { 'b.js': '', 'shared.js': text } });
const redo = { write: { 'b.js': '// redone' } };

describe('landing on a run branch that has moved', () => {
  it('merges edits to different parts of a file', async () => {
    const p = await collide(intrude(`${MIDDLE}const b = 2;\n`));
    await p.dispatch();
    assert.equal(p.landed('shared.js'), `const a = 1;\n${MIDDLE}const b = 2;`);
    assert.equal(p.git('rev-list', '--merges', 'shardyard/demo'), '');
  });

  it('sends a conflict back to the agent, on top of what has landed', async () => {
    const p = await collide([intrude(`const b = 2;\n${MIDDLE}`), { sh: 'head -1 shared.js > b.js' }]);
    await p.dispatch();
    const { prompt } = p.calls({ job: 'b' })[1];
    assert.match(prompt, /shared\.js: conflicts with a job that landed first/);
    assert.match(p.git('diff', /git diff (HEAD\.{3}\w+)/.exec(prompt)[1]), /\+const b = 2;/);
    assert.match(prompt, /## Files you may write\n\n- b\.js\n- shared\.js\n/);
    assert.equal(p.landed('b.js'), 'const a = 1;');
  });

  it('names a file that is in the way of a folder by its own path', async () => {
    const turns = [{ write: { 'b.js': '', 'moved.js/inner.txt': 'b' } }, redo];
    const p = await collide(turns, { write: { 'moved.js': '// a' } });
    await p.dispatch();
    assert.match(p.calls({ job: 'b' })[1].prompt, /^moved\.js: conflicts with a job that landed first$/m);
  });

  it('does not land two sound edits that merge into broken code', async () => {
    const p = await collide([intrude(`${MIDDLE}const a = 2;\n`), redo]);
    await p.dispatch();
    assert.match(p.calls({ job: 'b' })[1].prompt, /shared\.js:12.*already been declared/);
    assert.doesNotMatch(p.landed('shared.js'), /a = 2/);
  });

  it('does not let an approved edit follow a rename to a path that was not approved', async () => {
    const p = await collide([intrude(`${MIDDLE}const b = 2;\n`), redo], { sh: 'mv shared.js moved.js' });
    await p.dispatch();
    assert.match(p.calls({ job: 'b' })[1].prompt, /moved\.js: after merging/);
    assert.equal(p.landed('moved.js'), MIDDLE.trim());
  });

  it('sets aside what someone else commits on the run branch', async () => {
    const p = project({
      jobs: { a: 'a.js' },
      script: { a: { signal: 'a', wait: 'go', write: { 'a.js': '' } } },
    });
    const run = p.dispatch();
    await p.signalled('a');
    p.git(
      'branch',
      '-f',
      'shardyard/demo',
      p.git('commit-tree', 'HEAD^{tree}', '-p', 'HEAD', '-m', 'Ungated'),
    );
    p.signal('go');
    const { notices } = await run;
    assert.deepEqual(p.landed(), ['a.js']);
    assert.equal(p.git('log', '-1', '--format=%s', /refs\/\S+\w/.exec(notices[0])[0]), 'Ungated');
  });

  it("does not move the branch under the user's feet, and still applies the whole run", async () => {
    const p = project({
      jobs: { a: 'a.js' },
      script: { a: { signal: 'a', wait: 'go', write: { 'a.js': 'a' } } },
    });
    const run = p.dispatch();
    await p.signalled('a');
    p.git('switch', '--quiet', 'shardyard/demo');
    p.signal('go');
    assert.match((await run).notices[0], /is checked out in/);
    assert.equal(p.git('status', '--porcelain'), '');
    p.git('switch', '--quiet', 'main');
    await p.exits(0, 'apply', 'demo');
    assert.equal(p.read('a.js'), 'a');
  });
});
