import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { project } from '../support/project';
import { gitCryptPath } from '../support/tools';

function encrypt(p) {
  p.write({ '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n', 'a.key': 'plain\n' });
  execSync('git-crypt init && git add -A && git commit -m Vault', { cwd: p.dir, env: p.env, stdio: 'pipe' });
}

describe('what a job wrote', () => {
  it("lands beside set-up's many files, or is named", async () => {
    const sh = `echo x > stashed.txt; git stash -u -- stashed.txt; touch src/a.js src/gen/mine.js
      for f in .env local/new out/new node_modules/p/i.js node_modules/.cache; do echo job >> $f; done`;
    const p = project({
      files: { '.gitignore': '.env\nlocal/\nout/\n', '.worktreeinclude': '.env\nlocal/a\n' },
      jobs: { a: 'src/' },
      script: { a: { sh } },
      config: {
        setup: `mkdir -p src/gen out node_modules/p; touch out/x node_modules/p/i.js; cd src/gen; touch ${[...Array(150).keys()].join(' ')}`,
      },
    });
    p.write({ '.env': '', 'local/a': '' });
    const { jobs, notices } = await p.dispatch();
    assert.deepEqual(p.landed(), ['src/a.js', 'src/gen/mine.js']);
    assert.deepEqual(jobs.a.ignored.sort(), ['.env', 'local/new', 'node_modules/p/i.js', 'out/new']);
    assert.equal(p.git('show', `${/refs\/\S+\d/.exec(notices[0])[0]}^3:stashed.txt`), 'x');
  });

  it('survives a kill, a new name for the repository, a deleted branch and gc, and a killed clean', async () => {
    const p = project({
      files: { '.gitignore': '*.log\n' },
      jobs: { a: 'a.txt' },
      script: {
        a: [{ sh: 'echo 1 > a.txt; touch a.log', signal: 'a', wait: 'never' }, { sh: 'echo 2 >> a.txt' }],
      },
    });
    const running = p.start(['dispatch', 'plan.yaml']);
    await p.signalled('a');
    running.child.kill('SIGKILL');
    await running;
    const cwd = `${p.dir}-moved`;
    renameSync(p.dir, cwd);
    const sh = (line) => execSync(line, { cwd, encoding: 'utf8', stdio: 'pipe' });
    const succeeds = async (...args) => {
      const { code, output } = await p.start(args, { cwd });
      assert.equal(code, 0, output);
    };
    await succeeds('dispatch', 'demo');
    assert.match(sh('grep attempt-finished .git/shardyard/demo/journal.jsonl'), /"ignored":\["a\.log"\]/);
    sh('git branch -D shardyard/demo; git gc --prune=now');
    await succeeds('apply', 'demo');
    assert.equal(sh('cat a.txt'), '1\n2\n');

    // As a `clean` leaves things when it is killed: the slots without records, the run marked.
    const pools = path.join(p.env.SHARDYARD_HOME, 'worktrees');
    const slots = JSON.parse(sh('cat .git/shardyard-pools.json')).pools.map((it) =>
      path.join(it.folder, '1'),
    );
    assert.deepEqual(
      slots.map((slot) => slot.startsWith(pools)),
      [true, true],
    );
    for (const slot of slots) rmSync(path.join(slot, 'slot.json'));
    sh('cd .git/shardyard/demo; mv journal.jsonl removing');
    await succeeds('clean', '--yes');
    assert.deepEqual(
      slots.flatMap((slot) => readdirSync(slot)),
      ['lease', 'lease'],
    );
    assert.deepEqual(
      [sh('git for-each-ref refs/shardyard'), existsSync(`${cwd}/.git/shardyard/demo`)],
      ['', false],
    );
  });
});

describe('a worktree that was taken over', () => {
  it("has git-crypt's key, keeps its set-up from the user's git, and outlasts a rename", async () => {
    const p = project({
      jobs: { a: 'a.key' },
      script: { a: { exit: 1 } },
      programs: { 'git-crypt': gitCryptPath() },
      config: { setup: 'git config core.hooksPath "$PWD/hooks"' },
    });
    encrypt(p);
    await p.dispatch(1);
    const { output } = await p.exits(0, 'take-over', 'demo', 'a');
    const [folder] = /\S*taken-over\S*\/a\b/.exec(output);
    assert.doesNotMatch(p.read('.git/config'), /hooksPath/i);
    appendFileSync(path.join(folder, 'a.key'), 'mine\n');
    const cwd = `${p.dir}-moved`;
    renameSync(p.dir, cwd);
    for (const line of ['hand-back demo a', 'dispatch demo', 'apply demo', 'clean --yes']) {
      const result = await p.start(line.split(' '), { cwd });
      assert.equal(result.code, 0, result.output);
    }
    assert.deepEqual([readFileSync(`${cwd}/a.key`, 'utf8'), existsSync(folder)], ['plain\nmine\n', false]);
  });
});

describe('git-crypt', () => {
  it('gives jobs plain text and a clean status, lands cipher text, and keeps the key', async () => {
    const sh = 'test -z "$(git status -s)" && cat a.key > b.key';
    const p = project({
      jobs: { a: 'b.key' },
      script: { a: { sh: `${sh}; rm -r "$(git rev-parse --git-dir)"/git-crypt/*` } },
      programs: { 'git-crypt': gitCryptPath() },
    });
    encrypt(p);
    await p.dispatch();
    assert.match(p.git('cat-file', 'blob', 'shardyard/demo:b.key'), /^.GITCRYPT/);
    await p.exits(0, 'apply', 'demo');
    assert.equal(p.read('b.key'), 'plain\n');
  });
});
