import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { project, statuses } from '../support/project';
import { scratchFolder, scratchRepo } from '../support/scratch';
import { gitLfsPath } from '../support/tools';

const after = (need, file) => ({ depends_on: [need], write_allowed: [file] });
const run = (p, program, ...args) => execFileSync(program, args, { cwd: p.dir, env: p.env, stdio: 'pipe' });

describe('git filters', () => {
  const files = { '.gitattributes': '*.bin filter=crypt\n', 'a.bin': 'data' };

  for (const [smudge, clean] of [
    ['absent-crypt', 'cat'],
    ['cat', 'absent-crypt --clean'],
    ['true && absent-crypt', 'cat'],
  ]) {
    it(`start no agent and leave nothing behind with smudge "${smudge}" and clean "${clean}"`, async () => {
      const p = project({ files, jobs: { a: 'a.js' } });
      for (const setting of Object.entries({ smudge, clean, required: 'true' })) {
        p.git('config', `filter.crypt.${setting[0]}`, setting[1]);
      }
      assert.match((await p.exits(2, 'dispatch', 'plan.yaml')).output, /absent-crypt/);
      assert.deepEqual(p.calls(), []);
      assert.equal(p.git('branch', '--format=%(refname:short)'), 'main');
      assert.equal(p.git('worktree', 'list').split('\n').length, 1);
    });
  }

  for (const flags of [[], ['--skip-smudge']]) {
    it(`give real LFS content after "git lfs install ${flags}", and land new files as pointers`, async () => {
      const p = project({
        files: { '.gitattributes': '*.json filter=lfs -text\n' },
        jobs: { a: ['copy.txt', 'new.json'] },
        script: { a: { sh: 'cp big.json copy.txt; echo "[2]" > new.json' } },
        programs: { 'git-lfs': gitLfsPath() },
      });
      p.write({ 'big.json': '[1]' });
      run(p, 'sh', '-c', `git lfs install --local ${flags} && git add -A && git commit -m Data`);
      await p.dispatch();
      assert.deepEqual([p.landed(), p.landed('copy.txt')], [['copy.txt', 'new.json'], '[1]']);
      assert.match(p.landed('new.json'), /^version https:\/\/git-lfs/);
    });
  }
});

describe('.worktreeinclude', () => {
  const files = {
    '.gitignore': '.env\nlocal/\nnode_modules/\n*.key\n',
    '.worktreeinclude': '\ufeff.env\r\nlocal/*\r\n!local/b\r\nnotes.txt\r\n',
  };
  const own = {
    '.env': 'one',
    'local/a': '',
    'local/b': '',
    'x.key': '',
    'notes.txt': '',
    'node_modules/x/.env': '',
  };

  it('gives set-up and jobs the named files that git ignores, as they are now', async () => {
    const p = project({
      files,
      jobs: { a: 'a.txt', b: after('a', 'b.txt') },
      script: {
        a: {
          sh: 'ls -d .env local/* *.key notes.txt node_modules > a.txt; echo mine > .env',
          signal: 'a',
          wait: 'go',
        },
        b: { sh: 'ls local > b.txt; cat .env >> b.txt' },
      },
      config: {
        setup: 'test -f .env && mkdir -p local && touch local/made',
        gates: { test: 'grep two .env' },
      },
    });
    p.write(own);
    const dispatch = p.dispatch();
    await p.signalled('a');
    assert.equal(p.read('.env'), 'one');
    p.write({ '.env': 'two', 'local/a': null });
    p.signal('go');
    await dispatch;
    assert.deepEqual([p.landed('a.txt'), p.landed('b.txt')], ['.env\nlocal/a\nlocal/made', 'made\ntwo']);
  });

  it('never commits them, even when an agent un-ignores and adds them', async () => {
    const lint = [{ files: '**', command: ['grep', '-q', 'one', '.env'] }];
    const p = project({
      files,
      jobs: { a: ['**', '.gitignore'], b: after('a', '**') },
      script: {
        a: { sh: ': > .gitignore; echo more >> .env; git add -f .env local; git commit -m All' },
        b: { sh: 'touch b' },
      },
      config: { gates: { lint } },
    });
    p.write(own);
    await p.dispatch();
    assert.deepEqual(p.landed(), ['.gitignore', 'b']);
    assert.equal(p.git('log', '--all', '--oneline', '--', '.env', 'local'), '');
  });
});

describe('npm', () => {
  const offline = {
    programs: { npm: onPath('npm') },
    env: { npm_config_offline: 'true', npm_config_update_notifier: 'false' },
  };

  it('installs a nested package again only when its own lockfile changes', async () => {
    const npmPackage = (folder, name) => ({
      [`${folder}package.json`]: JSON.stringify({
        scripts: {
          postinstall: `echo ${name} >> "$SIGNALS/installs"; mkdir -p node_modules; touch node_modules/made`,
        },
      }),
      [`${folder}package-lock.json`]: '{ "lockfileVersion": 3, "packages": {} }',
    });
    const p = project({
      files: { '.gitignore': 'node_modules/\n', ...npmPackage('', 'root'), ...npmPackage('web/', 'web') },
      jobs: { a: 'web/package-lock.json', b: after('a', 'b.txt') },
      script: {
        a: { sh: 'echo >> web/package-lock.json' },
        b: { sh: 'ls node_modules/made web/node_modules/made > b.txt' },
      },
      ...offline,
    });
    await p.dispatch();
    assert.equal(p.landed('b.txt'), 'node_modules/made\nweb/node_modules/made');
    assert.equal(readFileSync(path.join(p.env.SIGNALS, 'installs'), 'utf8'), 'root\nweb\nweb\n');
  });

  it("tests a workspace with the job's packages, and the user's node_modules stays as it was", async () => {
    const p = project({
      files: {
        '.gitignore': 'node_modules/\n',
        'package.json': '{ "name": "root", "workspaces": ["packages/*"] }',
        'packages/a/package.json': '{ "name": "a", "version": "1.0.0" }',
        'packages/a/index.js': 'module.exports = 1;',
        'packages/b/package.json': '{ "name": "b", "version": "1.0.0", "dependencies": { "a": "1.0.0" } }',
        'packages/b/test.js': "require('node:assert').equal(require('a'), 1);",
      },
      jobs: { a: 'packages/a/' },
      script: { a: { write: { 'packages/a/index.js': 'module.exports = 2;' } } },
      config: { gates: { test: 'node packages/b/test.js' } },
      ...offline,
    });
    run(p, 'npm', 'install', '--no-audit');
    p.commit();
    const installed = () => String(run(p, 'ls', '-lR', '--full-time', 'node_modules'));
    const before = installed();
    assert.match((await p.dispatch(1)).tests.problems[0].message, /2 == 1/);
    assert.equal(installed(), before);
    assert.equal(realpathSync(path.join(p.dir, 'node_modules/a')), path.join(p.dir, 'packages/a'));
  });
});

describe('submodules', () => {
  const local = ['-c', 'protocol.file.allow=always', 'submodule'];
  function withSubmodule(options) {
    const [lib, deep] = [scratchRepo({ 'v.txt': 'one\n' }), scratchRepo({ 'd.txt': 'deep\n' })];
    lib.git(...local, 'add', deep.dir, 'deep');
    lib.commit();
    const p = project(options);
    p.git(...local, 'add', lib.dir, 'lib');
    p.git(...local, 'update', '--init', '--recursive');
    p.commit();
    for (const { dir } of [lib, deep]) rmSync(dir, { recursive: true });
    return p;
  }
  const savedAt = (output) => /lib.* is a submodule.* saved at ([^\s)]+)/.exec(output)[1];

  it('are present at any depth with no remote, and keep what set-up built in them', async () => {
    const p = withSubmodule({
      jobs: { a: 'a.txt', b: after('a', 'b.txt') },
      script: {
        a: { sh: 'git status --porcelain -uno > a.txt' },
        b: { sh: 'cat lib/v.txt lib/deep/d.txt lib/built > b.txt' },
      },
      config: { setup: 'echo built >> lib/built; printf x >> "$SIGNALS/setups"' },
    });
    await p.dispatch();
    assert.deepEqual([p.landed('a.txt'), p.landed('b.txt')], ['', 'one\ndeep\nbuilt']);
    assert.equal(readFileSync(path.join(p.env.SIGNALS, 'setups'), 'utf8'), 'x');
  });

  it('have their LFS content', async () => {
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: { sh: 'cp lib/big.bin a.txt' } },
      programs: { 'git-lfs': gitLfsPath() },
      env: { GIT_CONFIG_GLOBAL: path.join(scratchFolder(), 'config') },
    });
    p.write({ 'lib/.gitattributes': '*.bin filter=lfs\n', 'lib/big.bin': 'big' });
    const commit = 'git add -A && git -c user.name=A -c user.email=a@example.com commit -m Data';
    run(p, 'sh', '-c', `git lfs install --skip-repo && (cd lib && git init && ${commit}) && ${commit}`);
    await p.dispatch();
    assert.equal(p.landed('a.txt'), 'big');
  });

  const EDITS = {
    edits: 'echo two > lib/v.txt',
    'commits an edit':
      'cd lib; echo two > v.txt; git -c user.name=A -c user.email=a@example.com commit -am Two',
    'removes .git and adds a file': 'rm lib/.git; echo two > lib/new.txt',
  };
  for (const [name, edit] of Object.entries(EDITS)) {
    it(`stop a job that ${name} there, save the edit and give the next job a clean copy`, async () => {
      const p = withSubmodule({
        jobs: { a: ['a.txt', 'lib/'], b: 'b.txt' },
        script: { a: { sh: `touch a.txt; ${edit}` }, b: { sh: 'cat lib/*.txt > b.txt' } },
        config: { maxParallel: 1, onViolation: 'continue' },
      });
      const { output } = await p.exits(3, 'dispatch', 'plan.yaml');
      assert.match(p.git('show', savedAt(output)), /^\+two$/m);
      assert.deepEqual([p.landed('b.txt'), p.read('lib/v.txt')], ['one', 'one\n']);
      await p.start(['drop', 'demo', 'a']);
      await p.dispatch();
      assert.deepEqual(p.landed(), ['a.txt', 'b.txt']);
      p.git('fsck');
    });
  }

  it('never land an edit, even an approved one in a nested submodule', async () => {
    const p = withSubmodule({
      jobs: { a: 'a.txt' },
      script: { a: [{ sh: 'echo two > lib/deep/d.txt' }, { sh: 'cp lib/deep/d.txt a.txt' }] },
    });
    const ref = savedAt((await p.exits(3, 'dispatch', 'plan.yaml')).output);
    assert.equal(p.git('show', `${ref}-submodule-1:d.txt`), 'two');
    await p.start(['approve', 'demo', 'a']);
    await p.dispatch();
    assert.deepEqual([p.landed(), p.landed('a.txt')], [['a.txt'], 'deep']);
  });

  it('catch a write into one that the user has not checked out', async () => {
    const p = project({
      jobs: { a: ['a.txt', 'lib/'] },
      script: { a: { sh: 'touch a.txt; echo two > lib/new.txt' } },
    });
    p.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
    p.git('commit', '--message', 'Add a submodule');
    const { output } = await p.exits(3, 'dispatch', 'plan.yaml');
    assert.equal(p.git('show', `${savedAt(output)}:new.txt`), 'two');
  });

  it("start no agent when the user's copy lacks the commit", async () => {
    const p = withSubmodule({ jobs: { a: 'a.txt' } });
    p.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
    p.git('commit', '--message', 'Move the submodule');
    assert.match((await p.exits(2, 'dispatch', 'plan.yaml')).output, /submodule lib lacks commit 1{12}/);
    assert.deepEqual(p.calls(), []);
  });
});

describe('four gates that bind a port', () => {
  const jobs = Object.fromEntries(['a', 'b', 'c', 'd'].map((id) => [id, `${id}.txt`]));
  const allDone = { a: 'done', b: 'done', c: 'done', d: 'done' };

  it('each get their own', async () => {
    const serve = `const { env } = process, fs = require('fs');
      require('net').createServer().listen(env.PORT, '127.0.0.1', () => {
        fs.writeFileSync(env.SIGNALS + '/' + env.SHARDYARD_PORT, '');
        setInterval(() => fs.readdirSync(env.SIGNALS).length === 4 && process.exit(), 10);
        setTimeout(() => process.exit(1), 30000);
      });`;
    const p = project({
      jobs,
      config: { gates: { lint: [{ files: '*.txt', command: ['node', '-e', serve] }] } },
    });
    assert.deepEqual(statuses(await p.dispatch()), allDone);
  });

  it('take turns when the gate is exclusive', async () => {
    const command = ['sh', '-c', 'mkdir "$SIGNALS/held" && sleep 0.2 && rm -r "$SIGNALS/held"'];
    const p = project({ jobs, config: { gates: { lint: [{ files: '*.txt', command, exclusive: true }] } } });
    assert.deepEqual(statuses(await p.dispatch()), allDone);
  });
});

describe('before any agent is paid', () => {
  const lint = [{ files: '*.js', command: ['./lint'] }];
  const FAULTS = {
    'the test program': [
      { config: { gates: { test: 'CI=1 absent-runner --all' } } },
      /absent-runner is not on PATH/,
    ],
    "a linter's interpreter": [
      { files: { lint: '#!/usr/bin/env absent-ruby\n' }, config: { gates: { lint } } },
      /absent-ruby/,
    ],
    'a linter that set-up should install': [
      { config: { setup: 'true', gates: { lint } } },
      /linter lint was not found/,
    ],
    Python: [{ jobs: { a: 'src/*.{py,txt}' } }, /Put a working python3 on PATH/],
  };
  for (const [name, [options, message]] of Object.entries(FAULTS)) {
    it(`${name} must be there`, async () => {
      const p = project({ jobs: { a: 'a.js' }, ...options });
      assert.match((await p.exits(2, 'dispatch', 'plan.yaml')).output, message);
      assert.deepEqual(p.calls(), []);
    });
  }

  it('a test script that a job will write need not be', async () => {
    const script = { a: { sh: 'echo true > check.sh; chmod +x check.sh' } };
    await project({ jobs: { a: 'check.sh' }, script, config: { gates: { test: './check.sh' } } }).dispatch();
  });
});

describe('SHARDYARD_GIT', () => {
  it('names a git that is not on PATH, and "not found" says where we looked', async () => {
    const git = path.join(scratchFolder('Program Files (x86)'), 'git');
    const p = project({
      jobs: { a: 'a.txt' },
      script: { a: { write: { 'a.txt': 'one' } } },
      programs: { git: undefined },
    });
    const dispatch = (env) => p.start(['dispatch', 'plan.yaml'], { env });
    assert.ok((await dispatch({})).stderr.includes(`not on PATH (${p.env.PATH})`));
    assert.ok((await dispatch({ SHARDYARD_GIT: git })).stderr.includes(`not an executable file at ${git}`));
    symlinkSync(onPath('git'), git);
    assert.equal((await dispatch({ SHARDYARD_GIT: git })).code, 0);
    await p.start(['apply', 'demo'], { env: { SHARDYARD_GIT: git } });
    assert.equal(p.read('a.txt'), 'one');
  });
});
