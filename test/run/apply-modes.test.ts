import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { APPLY_MODES, applyRun } from '../../src/run/actions/apply/apply';
import { planCleaning } from '../../src/run/actions/clean';
import { project } from '../support/project';
import { scratchFolder } from '../support/scratch';
import { sshKeygenPath } from '../support/tools';
import { copyOf } from './copies';

const RUN_FILES = 'a.txt\ngone.txt\nnew/b.txt';
const SUBJECTS = {
  merge: "Merge branch 'shardyard/demo'",
  squash: 'Demo',
  commits: 'Second\nFirst',
};

describe('the modes of apply', () => {
  let p;
  before(async () => {
    p = project({
      files: { 'a.txt': 'old\n', 'gone.txt': 'gone\n', 'staged.txt': '', 'unstaged.txt': '' },
      jobs: {
        a: { write_allowed: ['a.txt', 'gone.txt'], commit_message: 'First\n\n# Why\nBecause.' },
        b: { write_allowed: ['a.txt', 'new/'], depends_on: ['a'], title: 'Second' },
      },
      script: {
        a: { write: { 'a.txt': 'one\n' }, delete: 'gone.txt' },
        b: { write: { 'a.txt': 'two\n', 'new/b.txt': 'new\n' } },
      },
    });
    await p.dispatch();
  });

  /** A checkout whose branch has moved on, with edits of every kind. */
  async function inUse(hooks = {}) {
    const c = await copyOf(p);
    const start = c.commit({ 'later.txt': 'later\n' });
    c.write({
      'staged.txt': 'staged',
      'added.txt': 'added',
      'unstaged.txt': 'unstaged',
      'loose.txt': 'loose',
    });
    c.git('add', 'staged.txt', 'added.txt');
    c.write({ 'staged.txt': 'staged, then edited' });
    for (const [name, script] of Object.entries(hooks))
      c.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
    const edits = () => [
      c.git('status', '--porcelain', '--', ':!docs'),
      c.git('diff', '--', ':!docs'),
      c.git('diff', '--cached'),
      c.read('loose.txt'),
    ];
    const look = () => [
      c.git('rev-parse', 'HEAD'),
      ...edits(),
      readdirSync(c.dir),
      readdirSync(path.join(c.dir, '.git')).filter((it) => /^MERGE|index/.test(it)),
    ];
    return { ...c, start, edits, look };
  }

  function signWithSsh(c) {
    const key = path.join(scratchFolder('keys'), 'key');
    execFileSync(sshKeygenPath(), ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    writeFileSync(`${key}.allowed`, `test@example.com ${readFileSync(`${key}.pub`, 'utf8')}`);
    c.git('config', 'gpg.format', 'ssh');
    c.git('config', 'gpg.ssh.allowedSignersFile', `${key}.allowed`);
    c.git('config', 'user.signingKey', key);
    c.git('config', 'commit.gpgSign', 'true');
  }

  for (const mode of APPLY_MODES) {
    const check = mode === 'merge' ? 'pre-merge-commit' : 'pre-commit';

    it(`${mode}: commits with hooks and a signature, keeps all edits, and only once`, async () => {
      const c = await inUse({
        [check]: '{ git diff --cached --name-only; cat a.txt; } > "$(git rev-parse --git-common-dir)/seen"',
        'commit-msg': 'printf "\\n\\nChange-Id: 1\\n" >> "$1"',
      });
      signWithSsh(c);
      const before = c.edits();
      assert.equal((await applyRun(c.run, undefined, { mode })).into, 'main');
      const log = (format) => c.git('log', '--first-parent', `--format=${format}`, `${c.start}..`);
      assert.equal(log('%s'), SUBJECTS[mode]);
      assert.match(log('%G? %(trailers:key=Change-Id,separator=)'), /^G Change-Id: 1(\nG Change-Id: 1)?$/);
      assert.equal(c.git('diff', '--name-only', c.start, 'HEAD'), RUN_FILES);
      assert.equal(c.read('.git/seen'), `${mode === 'commits' ? 'a.txt\nnew/b.txt' : RUN_FILES}\ntwo\n`);
      assert.deepEqual(c.edits(), before);
      if (mode === 'commits') assert.match(log('%b'), /^# Why\nBecause\./m);

      const head = c.commit({ 'a.txt': 'edited since\n' });
      for (const again of APPLY_MODES) await applyRun(c.run, undefined, { mode: again });
      assert.equal(c.git('rev-parse', 'HEAD'), head);
      assert.deepEqual((await planCleaning(c.run.repo, undefined, false)).kept, []);
      c.git('reset', '--hard', c.start);
      assert.match(
        (await planCleaning(c.run.repo, undefined, false)).kept[0].reason,
        /only at shardyard\/demo/,
      );
    });

    it(`${mode}: leaves everything as it was when a hook refuses the last commit, or signing fails`, async () => {
      const c = await inUse({ [check]: 'test ! -f new/b.txt || { echo "No new files"; exit 1; }' });
      const before = c.look();
      await assert.rejects(applyRun(c.run, undefined, { mode }), /Nothing was changed\.\nNo new files/);
      assert.deepEqual(c.look(), before);
      c.write({ [`.git/hooks/${check}`]: null });
      signWithSsh(c);
      c.git('config', 'user.signingKey', path.join(c.dir, 'no-such-key'));
      await assert.rejects(applyRun(c.run, undefined, { mode }), /Nothing was changed\.\n.*no-such-key/);
      assert.deepEqual(c.look(), before);
    });
  }

  it('signs a merge commit where it would else fast-forward', async () => {
    const c = await copyOf(p);
    signWithSsh(c);
    await applyRun(c.run, undefined, { message: 'feat: demo' });
    assert.equal(c.git('log', '-1', '--format=%G? %s'), 'G feat: demo');
  });

  it("keeps a formatter's changes, and says where they are if it then refuses", async () => {
    const c = await inUse({ 'pre-commit': 'echo formatted > a.txt; exit 1' });
    const before = c.look();
    const { message } = await applyRun(c.run, undefined, { mode: 'squash' }).catch((error) => error);
    assert.deepEqual(c.look(), before);
    assert.match(c.git('show', /"git show (\w+)"/.exec(message)[1]), /^-two\n\+formatted$/m);
    c.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho formatted > a.txt; git add a.txt\n' });
    await applyRun(c.run, undefined, { mode: 'squash' });
    assert.deepEqual([c.git('show', 'HEAD:a.txt'), c.edits()], ['formatted', before.slice(1, 5)]);
  });

  it("lends hooks the user's tools and branch name, and lets none sweep up their edits", async () => {
    const c = await inUse({
      'pre-commit': 'tools/bin/check && git add --all',
      'prepare-commit-msg': 'echo "On $(git symbolic-ref --short HEAD)" > "$1"',
      'post-commit': 'git log -1 --format=%s main > .git/seen',
    });
    c.write({ '.git/info/exclude': 'tools/\n', 'tools/bin/check': '#!/bin/sh\ntest -f loose.txt\n' });
    const before = c.edits();
    await applyRun(c.run, undefined, { mode: 'commits' });
    assert.equal(c.git('diff', '--name-only', c.start, 'HEAD'), RUN_FILES);
    assert.equal(c.git('log', '--format=%s', `${c.start}..`), 'On main\nOn main');
    assert.deepEqual([c.edits(), c.read('.git/seen')], [before, 'On main\n']);
  });

  it('refuses a conflict, and an edit in the way, by file name', async () => {
    const c = await inUse();
    c.write({ 'a.txt': 'mine\n' });
    await assert.rejects(applyRun(c.run, undefined, { mode: 'commits' }), /uncommitted edits.*: a\.txt\./);
    c.commit();
    await assert.rejects(applyRun(c.run, undefined, { mode: 'squash' }), /both changed a\.txt/);
  });

  it('takes only the jobs that the branch lacks, and sees a squash made elsewhere', async () => {
    const c = await copyOf(p);
    c.git('merge', 'shardyard/demo^');
    await applyRun(c.run, undefined, { mode: 'squash' });
    assert.equal(c.git('log', '-1', '--format=%B'), 'Demo\n\n- Second');
    const d = await copyOf(p);
    d.git('merge', '--squash', 'shardyard/demo');
    d.commit();
    assert.deepEqual((await planCleaning(d.run.repo, d.run, false)).kept, []);
  });

  it('leaves the checkout as it was after Ctrl-C in a hook, and ticks the plan when asked to', async () => {
    p.write({
      '.git/hooks/pre-commit':
        '#!/bin/sh\necho $PPID $$ > "$(git rev-parse --git-common-dir)/pids"; touch "$SIGNALS/hook"; exec sleep 30\n',
    });
    const applying = p.start(['apply', 'demo', '--mode', 'squash']);
    await p.signalled('hook');
    for (const pid of [applying.child.pid, ...p.read('.git/pids').split(' ')])
      process.kill(Number(pid), 'SIGINT');
    assert.equal((await applying).code, 1);
    assert.equal(p.git('status', '--porcelain'), '');
    p.write({ '.git/hooks/pre-commit': null });
    const { phase, ticked } = await p.json(0, 'apply', 'demo', '--mode', 'squash', '--tick');
    assert.deepEqual([phase, ticked], ['MERGED', ['plan.yaml']]);
    assert.equal(p.read('plan.yaml').match(/done: true/g).length, 2);
  });

  it('squashes only what a continued run has added since', async () => {
    p.rescript({ agent: { 'follow-up-1': { write: { 'a.txt': 'three\n' } } } });
    await p.exits(0, 'dispatch', '--continue', 'demo', '--task', 'Third');
    const c = await copyOf(p);
    await applyRun(c.run, undefined, { mode: 'squash' });
    assert.deepEqual([c.git('log', '-1', '--format=%b'), c.read('a.txt')], ['- Third', 'three\n']);
  });
});
