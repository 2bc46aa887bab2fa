import assert from 'node:assert/strict';
import { project, RECORD, statuses } from '../support/project';

const strays = { write: { 'a.js': 'let a;\n', 'x.txt': 'x', 'y.txt': 'y' } };
const needsA = { write_allowed: ['b.js'], depends_on: ['a'] };

async function halted(turns = strays, options = {}) {
  const p = project({ jobs: { a: 'a.js', b: needsA }, script: { a: turns }, ...options });
  assert.deepEqual(statuses(await p.dispatch(3)), { a: 'blocked', b: 'pending' });
  return p;
}

describe('a job that writes outside its scope', () => {
  it('is not halted by an ignored file, but by a stray that it committed, and goes on once approved', async () => {
    const p = project({
      files: { '.gitignore': '.cache/\n' },
      jobs: { a: 'a.js', b: needsA },
      script: {
        a: { write: { 'a.js': '', '.cache/x': '' } },
        b: {
          write: { 'b.js': '', '.cache/x': '', 'stray.txt': '' },
          sh: 'git add -A && git commit -qm Mine',
        },
      },
    });
    const { phase, jobs } = await p.dispatch(3);
    assert.deepEqual([phase, jobs.a.status, jobs.a.ignored], ['BLOCKED', 'done', ['.cache/']]);
    assert.deepEqual(jobs.b.violations, ['stray.txt']);
    assert.deepEqual(p.landed(), ['a.js']);
    await p.exits(3, 'dispatch', 'demo');

    await p.exits(0, 'approve', 'demo', 'b');
    assert.match(
      (await p.exits(0, 'dispatch', 'demo', '--dry-run')).stdout,
      /If all goes well, 0 agent calls/,
    );
    assert.deepEqual((await p.dispatch()).jobs.b.approved, ['stray.txt']);
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'stray.txt']);
    assert.equal(p.calls().length, 2);
  });

  for (const [onViolation, later] of [
    ['halt', 'pending'],
    ['continue', 'done'],
  ]) {
    it(`with onViolation: ${onViolation}, lets running jobs finish and leaves an unrelated one ${later}`, async () => {
      const p = project({
        jobs: {
          a: 'a.js',
          b: needsA,
          slow: 'slow.js',
          later: { write_allowed: ['c.js'], depends_on: ['slow'] },
        },
        script: { a: strays, slow: { wait: 'go', write: { 'slow.js': '' } } },
        config: { onViolation },
      });
      const run = p.dispatch(3);
      await p.happened('job-blocked');
      p.signal('go');
      assert.deepEqual(statuses(await run), { a: 'blocked', b: 'pending', slow: 'done', later });
    });
  }

  it('lands without its strays once they are dropped, deletions and denied paths too', async () => {
    const p = await halted(
      { write: { 'src/a.js': '', 'src/secret.js': '', 'kept.txt': 'edited' }, delete: 'gone.txt' },
      {
        files: { 'kept.txt': 'kept', 'gone.txt': '' },
        jobs: { a: { write_allowed: ['src/'], deny: ['src/secret.js'] }, b: needsA },
      },
    );
    await p.exits(0, 'drop', 'demo', 'a');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['b.js', 'src/a.js']);
    assert.equal(p.calls({ job: 'a' }).length, 1);
  });

  it('is decided path by path', async () => {
    const p = await halted();
    const wrong = await p.exits(2, 'approve', 'demo', 'a', 'z.txt');
    assert.match(wrong.stderr, /z\.txt: not among the out-of-scope paths of job a \(x\.txt, y\.txt\)/);
    const { a } = (await p.json(0, 'approve', 'demo', 'a', './x.txt')).jobs;
    assert.deepEqual([a.status, a.violations], ['blocked', ['y.txt']]);
    await p.exits(0, 'drop', 'demo', 'a', 'y.txt');
    await p.dispatch();
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'x.txt']);
  });

  it('still faces the other gates once approved, and the approval does not cover later edits', async () => {
    const p = await halted([
      { write: { 'a.js': '', 'x.js': '(', 'y.js': '' } },
      { write: { 'x.js': '(1)' } },
    ]);
    await p.exits(0, 'approve', 'demo', 'a');
    const { a } = (await p.dispatch(3)).jobs;
    assert.deepEqual([a.attempts, a.violations, p.landed()], [2, ['x.js'], []]);
  });

  it('is retried with the note, its own work kept and its strays undone', async () => {
    const p = await halted([strays, { sh: 'test ! -e x.txt && echo "let b;" >> a.js' }]);
    await p.exits(0, 'retry', 'demo', 'a', '--note', 'Keep the constant in a.js.');
    await p.dispatch();
    assert.match(
      p.calls()[1].prompt,
      /undone:[^]*x\.txt\ny\.txt[^]*The user says: Keep the constant in a\.js\./,
    );
    assert.equal(p.landed('a.js'), 'let a;\nlet b;');
    assert.deepEqual(p.landed(), ['a.js', 'b.js']);
  });

  it('fails when rejected, with its work kept, and releases its dependents when skipped', async () => {
    const p = await halted();
    await p.exits(0, 'reject', 'demo', 'a');
    const report = await p.dispatch(1);
    assert.deepEqual(statuses(report), { a: 'failed', b: 'pending' });
    assert.equal(p.git('show', `${report.jobs.a.ref}:x.txt`), 'x');
    assert.match((await p.exits(2, 'approve', 'demo', 'a')).stderr, /a is failed, and "approve" is for/);

    await p.exits(0, 'skip', 'demo', 'a');
    assert.deepEqual(statuses(await p.dispatch()), { a: 'skipped', b: 'done' });
    assert.deepEqual(p.landed(), ['b.js']);
  });

  it('fails when dropping leaves nothing', async () => {
    const p = await halted({ write: { 'x.txt': '' } });
    await p.exits(0, 'drop', 'demo', 'a');
    assert.match((await p.dispatch(1)).jobs.a.failure.message, /Nothing is left/);
  });

  it('lands with no agent call once the user widens its scope in the manifest', async () => {
    const p = await halted();
    const manifest = `${RECORD}/manifest.yaml`;
    p.write({ [manifest]: p.read(manifest).replace('- a.js', '- a.js\n      - "*.txt"') });
    assert.match((await p.exits(0, 'dispatch', 'demo')).stdout, /Resume demo[^]*writes a\.js, \*\.txt/);
    assert.deepEqual(p.landed(), ['a.js', 'b.js', 'x.txt', 'y.txt']);
    assert.equal(p.calls({ job: 'a' }).length, 1);
  });

  it('cannot be approved from inside a job', async () => {
    const p = await halted();
    for (const args of [
      ['approve', 'demo', 'a'],
      ['apply', 'demo'],
      ['dispatch', 'demo'],
    ]) {
      const { code, stderr } = await p.start(args, { env: { SHARDYARD_JOB: 'b' } });
      assert.equal(code, 2);
      assert.match(stderr, /is for the user, and cannot be run from inside job b/);
    }
  });

  it('is decided while the runner is live, which acts at once', async () => {
    const ids = ['approve', 'drop', 'retry', 'reject', 'skip'];
    const turns = (id) => [id, [{ write: { [id]: '', [`${id}.stray`]: '' } }, { write: { [id]: 'again' } }]];
    const p = project({
      jobs: { slow: 'slow', ...Object.fromEntries(ids.map((id) => [id, id])) },
      script: { slow: { wait: 'go', write: { slow: '' } }, ...Object.fromEntries(ids.map(turns)) },
      config: { maxParallel: 6 },
    });
    const run = p.dispatch(1);
    for (const id of ids) {
      await p.happened('job-blocked', id);
      assert.equal((await p.json(0, id, 'demo', id)).running, true);
    }
    for (const id of ['approve', 'drop', 'retry']) await p.happened('job-landed', id);
    p.signal('go');
    const { reject, skip } = statuses(await run);
    assert.deepEqual([reject, skip], ['failed', 'skipped']);
    assert.deepEqual(p.landed(), ['approve', 'approve.stray', 'drop', 'retry', 'slow']);
    assert.equal(p.calls().length, 7);
  });

  it("keeps the user's note through later fix rounds", async () => {
    const turns = [
      { write: { 'a.js': '', stray: '' } },
      { write: { 'a.js': '(' } },
      { write: { 'a.js': '1;' } },
    ];
    const p = project({ jobs: { a: 'a.js' }, script: { a: turns } });
    await p.dispatch(3);
    await p.exits(0, 'retry', 'demo', 'a', '--note', 'Mind the scope.');
    await p.dispatch();
    assert.match(p.calls({ attempt: 3 })[0].prompt, /Mind the scope\./);
  });

  it('goes on with the same run when a manifest with no run_id is given a wider scope', async () => {
    const manifest = (scope) => `jobs:\n  - { id: a, write_allowed: [${scope}] }\n`;
    const p = project({
      files: { 'plan.yaml': manifest('a.js') },
      script: { a: { write: { 'a.js': '', 'b.js': '' } } },
    });
    const { run_id } = await p.dispatch(3);
    p.write({ 'plan.yaml': manifest('a.js, b.js') });
    assert.equal((await p.dispatch()).run_id, run_id);
    assert.equal(p.calls().length, 1);
  });

  it('warns of a file in scope that git ignores', async () => {
    const p = project({ files: { '.gitignore': 'build/\n' }, jobs: { a: ['a.js', 'src/build/x.js'] } });
    assert.match((await p.exits(0, 'dispatch', 'plan.yaml')).stdout, /Git ignores src\/build\/x\.js/);
  });
});
