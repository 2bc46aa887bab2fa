import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { project } from '../support/project';
import { writeFiles } from '../support/scratch';

const inFolder = (folder) => ({
  read: (file) => readFileSync(path.join(folder, file), 'utf8'),
  write: (files) => writeFiles(folder, files),
  git: (...args) => execFileSync('git', args, { cwd: folder, encoding: 'utf8' }).trim(),
});
const paths = ({ files }) => files.map((it) => it.path);

describe('looking at a run', () => {
  it("shows a running agent's work as a patch, and still does once its runner is killed", async () => {
    const p = project({
      files: {
        'b-old.txt': 'old\n',
        '.gitignore': '*.log\n.env\n',
        '.worktreeinclude': '.env\n',
      },
      jobs: { a: 'a.txt', b: { write_allowed: ['b*', '.gitignore'], depends_on: ['a'] } },
      script: {
        a: { write: { 'a.txt': 'landed\n' } },
        b: {
          write: { 'b.txt': 'spaces  \r\n\u001b[2J\n', 'b.log': 'noise', '.gitignore': '*.log\n' },
          delete: 'b-old.txt',
          signal: 'wrote',
          wait: 'never',
        },
      },
      config: { setup: 'echo made > by-setup.txt' },
    });
    p.write({ '.env': 'KEY=1\n' });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('wrote');
    const own = ['.gitignore', 'b-old.txt', 'b.txt'];
    const agent = inFolder(p.calls({ job: 'b' })[0].cwd);
    const before = agent.git('status', '--porcelain');

    const whole = await p.json(0, 'diff');
    assert.deepEqual([paths(whole), whole.unlanded], [own.toSpliced(1, 0, 'a.txt'), ['b']]);
    assert.match(
      (await p.exits(0, 'diff', '--landed', '--stat')).stdout,
      /^ +a\.txt +\+1 +-0\n1 file changed/,
    );
    assert.equal(agent.git('status', '--porcelain'), before);
    assert.match((await p.exits(2, 'diff', 'demo', 'c')).stderr, /has no job c/);

    running.child.kill('SIGKILL');
    await running;
    const { stdout, stderr } = await p.exits(0, 'diff', 'b');
    assert.match(stderr, /Not landed.*: b\./);
    await p.exits(0, 'cancel', 'demo');
    assert.deepEqual(paths(await p.json(0, 'diff', 'demo', 'b')), own);
    execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: p.dir, input: stdout });
    assert.equal(p.read('b.txt'), 'spaces  \r\n\u001b[2J\n');
  });

  it('opens the work while the run goes on, brings it up to date, and never loses an edit', async () => {
    const dev = 'node -e "console.log(\'serving\', process.env.PORT, process.cwd())"';
    const p = project({
      files: {
        'package.json': JSON.stringify({ scripts: { dev } }),
        'notes.txt': 'notes\n',
        '.gitignore': '.env\ndeps/\n',
        '.worktreeinclude': '.env\n',
      },
      jobs: { a: 'a.txt', b: { write_allowed: ['a.txt', 'b.txt'], depends_on: ['a'] } },
      script: {
        a: { write: { 'a.txt': 'one\n' }, signal: 'a', wait: 'land-a' },
        b: { write: { 'a.txt': 'two\n' }, sh: 'echo $PORT > b.txt', signal: 'b', wait: 'land-b' },
      },
      config: { setup: 'mkdir -p deps && echo installed > deps/lib && echo made > by-setup.txt' },
      programs: { npm: onPath('npm') },
    });
    p.write({ '.env': 'KEY=1\n' });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('a');
    assert.match((await p.exits(1, 'open', 'demo')).stderr, /Nothing has landed.*Name a job/);
    const ofJob = await p.json(0, 'open', 'demo', 'a');
    assert.equal(inFolder(ofJob.folder).read('a.txt'), 'one\n');
    assert.match(ofJob.warnings[0], /has not landed/);

    p.signal('land-a');
    await p.signalled('b');
    const { folder, port } = await p.json(0, 'open');
    const there = inFolder(folder);
    assert.deepEqual(['a.txt', 'deps/lib', '.env'].map(there.read), ['one\n', 'installed\n', 'KEY=1\n']);
    there.write({ 'a.txt': 'mine\n', 'notes.txt': 'my notes\n', '.env': 'KEY=2\n' });
    p.signal('land-b');
    assert.equal((await running).code, 0);
    assert.equal(new Set([port, ofJob.port, Number(p.landed('b.txt'))]).size, 3);

    assert.match((await p.json(0, 'open')).warnings[0], /changes a\.txt, which you have edited there/);
    assert.equal(there.read('a.txt'), 'mine\n');
    there.git('restore', 'a.txt');
    assert.ok((await p.exits(0, 'open', '--dev')).stdout.includes(`serving ${port} ${folder}`));
    assert.deepEqual(['a.txt', 'notes.txt', '.env'].map(there.read), ['two\n', 'my notes\n', 'KEY=2\n']);

    await p.exits(0, 'apply', 'demo');
    const isKept = async () =>
      assert.equal((await p.json(0, 'clean', '--yes')).kept[0].reason, `its work is only at ${folder}`);
    await isKept();
    there.git('commit', '--quiet', '--message', 'Mine', 'notes.txt');
    rmSync(path.join(folder, '.env'));
    await isKept();
    there.git('branch', 'mine');
    there.write({ '.env': 'KEY=3\n' });
    await isKept();
    rmSync(path.join(folder, '.env'));
    await p.exits(0, 'clean', '--yes');
    assert.deepEqual(
      [existsSync(path.join(folder, '../..')), p.git('worktree', 'list').split('\n').length],
      [false, 1],
    );
    assert.equal(p.git('show', 'mine:notes.txt'), 'my notes');
  });
});
