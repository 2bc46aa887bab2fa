import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { WorktreePool } from '../../src/git/pool/pool';
import { idleSlots, removeSlots } from '../../src/git/pool/removal';
import { openRepository } from '../../src/git/repository';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';

const REF = 'refs/shardyard/test/1';
const shIn = (cwd, line, env = {}) =>
  execSync(line, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', stdio: 'pipe' }).trim();
const sh = ({ worktree }, line) => shIn(worktree.workTree, line, worktree.admitProgram());

async function leaseIn(dir) {
  const base = shIn(dir, 'git rev-parse HEAD');
  const pool = new WorktreePool(await openRepository(dir));
  return { base, pool, lease: await pool.lease(base) };
}

describe("a worktree's private git", () => {
  afterEach(() => rmSync(process.env.GIT_CONFIG_GLOBAL, { force: true }));

  it("changes nothing of the user's, pushes nowhere, and is new for the next job", async () => {
    const [user, remote, hooks] = [scratchRepo({ 'a.txt': '1' }), scratchRepo({}), scratchFolder()];
    writeFileSync(process.env.GIT_CONFIG_GLOBAL, `[core]\nhooksPath = ${hooks}\n`);
    user.git('remote', 'add', 'origin', remote.dir);
    user.git('remote', 'set-url', '--push', 'origin', remote.dir);
    shIn(user.dir, 'git branch mine; git tag v1; echo 2 > a.txt; git stash -q');
    const { base, pool, lease } = await leaseIn(user.dir);
    const all = `'${user.dir}' '${remote.dir}' '${hooks}' "$GIT_CONFIG_GLOBAL"`;
    const look = () => shIn('/', `find ${all} -type f -exec cksum {} + | sort`);
    const before = look();
    sh(
      lease,
      `git stash clear; git branch -D mine; git tag -d v1; git switch main; git commit --allow-empty -m X
      git config user.name Agent; git config --global user.name Agent; echo x >> "$(git rev-parse --git-path info/exclude)"
      touch "$(git rev-parse --git-path hooks)/pre-commit"; git remote add other '${remote.dir}'
      for to in origin other '${remote.dir}' '${user.dir}'; do git push "$to" HEAD:refs/heads/x; done
      git worktree add ../extra; git reflog expire --expire=now --all; git gc --prune=now`,
    );
    assert.equal(look(), before);
    lease.release();
    assert.equal(
      sh(await pool.lease(base), 'git rev-parse main mine v1 | uniq; git remote; git config user.name'),
      `${base}\norigin\nTest User`,
    );
  });

  it("has the user's settings exactly, with those of conditional includes", async () => {
    const user = scratchRepo();
    const odd = ' a "b" \\ #c;\n\td ';
    user.git('config', 'odd.with "a".dot.value', odd);
    user.git('config', '--unset', 'user.email');
    user.write({ '.git/work': '[user]\nemail = work@example.com\n[odd]\nflag\n' });
    user.git('config', '--global', `includeIf.gitdir:${user.dir}/.path`, `${user.dir}/.git/work`);
    const { lease } = await leaseIn(user.dir);
    assert.equal(
      sh(lease, `git config user.email; git config 'odd.with "a".dot.value'; git config --bool odd.flag`),
      `work@example.com\n${odd}\ntrue`,
    );
  });

  for (const [option, commits] of [
    ['--depth=1', '1'],
    ['--filter=blob:none', '2'],
  ]) {
    it(`shows the history of a clone made with ${option}`, async () => {
      const [origin, clone] = [scratchRepo({ 'a.txt': 'old' }), scratchFolder()];
      origin.commit({ 'a.txt': 'new' });
      origin.git('config', 'uploadpack.allowFilter', 'true');
      origin.git('clone', option, `file://${origin.dir}`, clone);
      const { lease } = await leaseIn(clone);
      assert.equal(sh(lease, 'git log -p origin/HEAD | grep -c ^commit; git fsck; git status -s'), commits);
    });
  }

  it('saves a stash and a branch that was left, once, and not the branch that is checked out', async () => {
    const user = scratchRepo({ 'a.txt': '1' });
    user.git('branch', 'ahead', user.git('commit-tree', 'HEAD^{tree}', '-p', 'HEAD', '-m', 'Mine'));
    const { base, lease } = await leaseIn(user.dir);
    const work = `echo stashed > a.txt; git stash; git switch -c left; echo left > a.txt; git commit -am Left
      git switch -c last main; echo last > a.txt; git commit -am Last`;
    const { shelved } = await lease.saving(REF, base, async () => sh(lease, work));
    assert.deepEqual(
      [...shelved, REF].map((ref) => user.git('show', `${ref}:a.txt`)),
      ['stashed', 'left', 'last'],
    );
    assert.deepEqual((await lease.saving(`${REF}0`, base, async () => undefined)).shelved, []);
    user.git('fsck');
  });
});

describe('the worktrees of a repository that has moved', () => {
  /** A slot as the first release left it when it was killed: a linked worktree, with a job's work in it. */
  async function killedInVersion1(user) {
    const slot = path.join(WorktreePool.folderFor(await openRepository(user.dir)), '1');
    user.git('worktree', 'add', '--detach', path.join(slot, 'work'));
    const gitDir = path.join(user.dir, '.git/worktrees/work');
    cpSync(path.join(gitDir, 'index'), path.join(slot, 'index'));
    const record = { version: 1, gitDir, unsaved: { ref: REF, base: user.git('rev-parse', 'HEAD') } };
    writeFiles(slot, { 'slot.json': JSON.stringify(record), 'work/half.txt': 'half' });
    return path.join(slot, 'work');
  }

  async function killed(user) {
    const { base, lease } = await leaseIn(user.dir);
    await assert.rejects(lease.saving(REF, base, async () => sh(lease, 'echo half > half.txt; exit 1')));
    lease.release();
    return lease.worktree.workTree;
  }

  const cleanIn = async (dir) => {
    const repo = await openRepository(dir);
    await removeSlots(repo, idleSlots(repo));
  };

  for (const kill of [killed, killedInVersion1]) {
    it(`are saved and cleaned by it, and not by a copy or by a newcomer at its path (${kill.name})`, async () => {
      const user = scratchRepo();
      const work = await kill(user);
      const [copy, moved] = [`${user.dir}-copy`, `${user.dir}-moved`];
      cpSync(user.dir, copy, { recursive: true });
      await cleanIn(copy);
      renameSync(user.dir, moved);
      shIn('/', `git clone '${moved}' '${user.dir}'`);
      (await leaseIn(user.dir)).lease.release();
      await cleanIn(user.dir);
      assert.match(readFileSync(path.join(work, 'half.txt'), 'utf8'), /half/);

      await cleanIn(moved);
      assert.equal(shIn(moved, `git show ${REF}:half.txt; git worktree list | sed 1d`), 'half');
      assert.equal(existsSync(work), false);
    });
  }

  it('are reused when the first release made them', async () => {
    const user = scratchRepo();
    const work = await killedInVersion1(user);
    const { lease } = await leaseIn(user.dir);
    assert.deepEqual([lease.worktree.workTree, sh(lease, 'git status -s; ls')], [work, 'README.md']);
    assert.equal(shIn(user.dir, `git show ${REF}:half.txt; git worktree list | sed 1d`), 'half');
  });
});
