import assert from 'node:assert/strict';
import { project } from '../support/project';

describe('the scope rules in a run', () => {
  it('say why a steering file is a stray and who owns a path, and honour a file lock', async () => {
    const p = project({
      jobs: {
        a: { write_allowed: ['src/**'], locks: ['file:src/.gitignore'] },
        b: { write_allowed: ['b.js', 'src/AGENTS.md'], depends_on: ['a'] },
        c: { write_allowed: ['**'], depends_on: ['b'] },
      },
      script: { a: { write: { 'src/.gitignore': '', 'src/AGENTS.md': '', 'b.js': '' } } },
    });
    const { stdout } = await p.exits(3, 'dispatch', 'plan.yaml');
    assert.match(stdout, /b\.js.*outside the job's scope; jobs b, c own it/);
    assert.match(stdout, /src\/AGENTS\.md.*configures coding agents.*write_allowed\); job b owns it/);
    assert.deepEqual((await p.dispatch(3)).jobs.a.violations, ['b.js', 'src/AGENTS.md']);
  });

  it('let an agent ask for a steering file that its wildcard covers', async () => {
    const turns = [{ print: 'NEEDS-SCOPE: .gitignore' }, { write: { '.gitignore': 'dist/\n' } }];
    const p = project({ jobs: { a: { write_allowed: ['**'] } }, script: { a: turns } });
    assert.deepEqual((await p.dispatch(3)).jobs.a.violations, ['.gitignore']);
    assert.equal(p.calls().length, 1);
    await p.exits(0, 'approve', 'demo', 'a');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['.gitignore']);
  });

  it('ask again when dropping half of an approved rename makes a collision', async () => {
    const p = project({
      files: { 'x.txt': 'x' },
      jobs: { a: 'a.js' },
      script: { a: { write: { 'a.js': '' }, sh: 'mv x.txt X.txt' } },
    });
    await p.dispatch(3);
    await p.exits(0, 'approve', 'demo', 'a', 'X.txt');
    await p.exits(0, 'drop', 'demo', 'a', 'x.txt');
    assert.deepEqual((await p.dispatch(3)).jobs.a.violations, ['X.txt']);
    await p.exits(0, 'approve', 'demo', 'a');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['X.txt', 'a.js']);
  });

  it('send back a name that collides only once it is merged', async () => {
    const p = project({
      jobs: { a: 'lib/a.js', b: ['Lib/b.js', 'b.js'] },
      script: {
        a: { wait: 'first', write: { 'lib/a.js': '' } },
        b: [{ wait: 'second', write: { 'Lib/b.js': '' } }, { write: { 'b.js': '' } }],
      },
    });
    const run = p.dispatch();
    await p.happened('attempt-started', 'b');
    p.signal('first');
    await p.happened('job-landed', 'a');
    p.signal('second');
    await run;
    assert.match(p.calls({ job: 'b' })[1].prompt, /Lib\/b\.js: after merging: lies in Lib, which differs/);
    assert.deepEqual(p.landed(), ['b.js', 'lib/a.js']);
  });
});
