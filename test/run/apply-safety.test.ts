import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { APPLY_MODES, applyRun, NotReady, OtherBranch } from '../../src/run/actions/apply/apply';
import { catchUpWithGit } from '../../src/run/actions/apply/recovery';
import { phaseOf } from '../../src/run/view/status';
import { requireState, submit } from '../../src/run/store/requests';
import { project } from '../support/project';
import { copyOf } from './copies';

const lines = (changed = {}) => [1, 2, 3, 4, 5, 6, 7].map((n) => `${changed[n] ?? n}\n`).join('');
const hook = (c, name, script) => c.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
const status = (c) => c.git('status', '--porcelain');

async function phase({ run }) {
  await catchUpWithGit(run.repo);
  return phaseOf(requireState(run));
}

describe('apply is all or nothing', () => {
  let p;
  before(async () => {
    p = project({
      files: {
        '.gitignore': 'docs/\n.env\n',
        'a.txt': lines(),
        'b.txt': 'b\n',
        'config/x': '',
        'mine.txt': '',
      },
      jobs: { a: ['*.txt', 'config', 'config/', 'new/'] },
      script: {
        a: {
          sh: 'rm -r config',
          write: { 'a.txt': lines({ 1: 'run' }), 'b.txt': 'run\n', config: 'a file\n', 'new/c.txt': 'c\n' },
        },
      },
    });
    await p.dispatch();
  });

  /** Kills an Apply from git's hook, just before or just after the branch moves. */
  async function killedAt(step) {
    const c = await copyOf(p);
    const pid = path.join(c.dir, '.git/pid');
    const refuse = step === 'prepared' ? 'exit 1' : ':';
    hook(c, 'reference-transaction', `if [ $1 = ${step} ]; then kill -9 $(cat .git/pid); ${refuse}; fi`);
    const applying = p.start(['apply', 'demo', '--mode', 'squash'], { cwd: c.dir });
    writeFileSync(pid, String(applying.child.pid));
    assert.equal((await applying).signal, 'SIGKILL');
    c.write({ '.git/hooks/reference-transaction': null });
    return c;
  }

  it('leaves nothing of an Apply that was killed before the branch moved', async () => {
    const c = await killedAt('prepared');
    assert.deepEqual([await phase(c), status(c), c.read('a.txt')], ['COLLECTED', '', lines()]);
    c.commit({ 'mine.txt': 'mine\n' });
  });

  it('holds commits off after a later kill, until the next command has finished the job', async () => {
    const c = await killedAt('committed');
    assert.throws(() => c.commit(), /index\.lock/);
    const { stdout } = await p.start(['status', 'demo', '--json'], { cwd: c.dir });
    assert.deepEqual([JSON.parse(stdout).phase, status(c), c.read('config')], ['MERGED', '', 'a file\n']);
  });

  it('keeps what the user edits and stages between the kill and the recovery', async () => {
    const c = await killedAt('committed');
    c.write({ '.git/index.lock': null, 'a.txt': lines({ 7: 'mine' }), 'b.txt': 'mine\n' });
    c.git('add', 'b.txt');
    assert.match((await catchUpWithGit(c.run.repo)).join(), /You changed b\.txt while/);
    assert.deepEqual([c.read('a.txt'), c.read('b.txt')], [lines({ 1: 'run', 7: 'mine' }), 'mine\n']);
    assert.equal(status(c), ' M a.txt\nM  b.txt');
  });

  it('gives way to a commit or an edit that is made during a hook, and turns a second Apply away', async () => {
    const c = await copyOf(p);
    hook(
      c,
      'pre-commit',
      `cd '${c.dir}'; unset GIT_DIR; git commit --quiet --allow-empty --no-verify -m Mine`,
    );
    const first = applyRun(c.run, undefined, { mode: 'squash' });
    await assert.rejects(applyRun(c.run), /Another Apply is under way/);
    await assert.rejects(first, /You committed or changed branch meanwhile/);
    assert.deepEqual([c.git('log', '--format=%s'), status(c)], ['Mine\nStart', '']);
    hook(c, 'pre-commit', `echo mine > '${c.dir}/b.txt'`);
    await assert.rejects(applyRun(c.run, undefined, { mode: 'squash' }), /uncommitted edits.*: b\.txt\./);
  });

  it('overwrites no ignored file, and no edit that git is told to overlook', async () => {
    const c = await copyOf(p);
    c.git('update-index', '--assume-unchanged', 'a.txt');
    c.git('update-index', '--skip-worktree', 'b.txt');
    c.write({ 'a.txt': 'mine', 'b.txt': 'mine', 'config/.env': 'mine' });
    for (const mode of APPLY_MODES)
      await assert.rejects(applyRun(c.run, undefined, { mode }), /: a\.txt, b\.txt, config\/\.env\. Nothing/);
  });

  it('keeps a sparse checkout sparse, and writes files through their filters', async () => {
    const c = await copyOf(p);
    c.git('update-index', '--refresh');
    c.git('sparse-checkout', 'set', '--no-cone', '/*', '!b.txt');
    c.write({ '.git/info/attributes': 'new/* text eol=crlf\n' });
    hook(c, 'pre-commit', 'test ! -e b.txt');
    await applyRun(c.run, undefined, { mode: 'squash' });
    assert.deepEqual(
      [status(c), existsSync(path.join(c.dir, 'b.txt')), c.read('new/c.txt')],
      ['', false, 'c\r\n'],
    );
  });

  it("reads from git whether the run is applied: after a reset, and after the user's own merge", async () => {
    const c = await copyOf(p);
    for (const mode of ['squash', 'merge']) {
      await applyRun(c.run, undefined, { mode });
      assert.equal(await phase(c), 'MERGED');
      c.git('reset', '--hard', 'ORIG_HEAD');
      assert.equal(await phase(c), 'COLLECTED');
    }
    c.git('switch', '--create', 'trial', 'shardyard/demo');
    assert.equal(await phase(c), 'COLLECTED');
    c.git('switch', 'main');
    c.git('merge', 'trial');
    assert.equal(await phase(c), 'MERGED');
  });

  it('asks before it applies to another branch', async () => {
    const c = await copyOf(p);
    c.git('switch', '--create', 'other');
    await assert.rejects(applyRun(c.run), OtherBranch);
    await assert.rejects(applyRun(c.run, undefined, { onto: 'main' }), /Switch to main/);
    assert.equal((await applyRun(c.run, undefined, { onto: 'other' })).into, 'other');
  });

  it('runs the tests and contracts on the merge when the branch has moved', async () => {
    const q = project({
      files: { 'rate.js': 'export const rate = 1;\n', 'check.sh': '! test -f a.js -a -f clash.txt\n' },
      jobs: { a: 'a.js' },
      script: { a: { write: { 'a.js': "import { rate } from './rate.js';\nexport const a = rate;\n" } } },
      config: { gates: { test: '. ./check.sh' } },
    });
    await q.dispatch();
    const c = await copyOf(q);
    const head = c.commit({ 'rate.js': 'export const factor = 1;\n', 'clash.txt': '' });
    const { blockers } = await applyRun(c.run).catch((error) => error);
    assert.match(
      blockers.join('\n'),
      /^In the merge with main: a\.js.*rate.*\nThe tests .* fail on the merge/s,
    );
    await assert.rejects(applyRun(c.run, 'For another reason', { shown: [] }), NotReady);
    assert.equal(c.git('rev-parse', 'HEAD'), head);
    assert.deepEqual((await applyRun(c.run, 'I will mend it')).notes, blockers);
    assert.deepEqual(requireState(c.run).overrides.at(-1)?.blockers, blockers);
  });

  it('stays applied after a skip, and handles a name that is not UTF-8', async function () {
    if (process.platform !== 'linux') this.skip();
    const q = project({
      jobs: { a: 's/', b: 'b.js', c: 'c.js' },
      script: { a: { sh: `mkdir s; echo run > "s/$(printf 'caf\\351')"` }, b: { exit: 1 }, c: { exit: 1 } },
    });
    await q.dispatch(3);
    await q.exits(0, 'approve', 'demo', 'a');
    await q.dispatch(1);
    const c = await copyOf(q);
    c.write({ 's/other': '' });
    const file = Buffer.concat([Buffer.from(`${c.dir}/s/caf`), Buffer.from([0xe9])]);
    writeFileSync(file, 'mine');
    await assert.rejects(applyRun(c.run, 'Enough'), /uncommitted edits.*s\/caf/);
    c.git('clean', '--force', 's');
    await applyRun(c.run, 'Enough');
    assert.equal(readFileSync(file, 'utf8'), 'run\n');
    for (const job of ['b', 'c']) {
      await submit(c.run, { choice: 'skip', job });
      assert.equal(await phase(c), 'MERGED');
    }
  });
});
