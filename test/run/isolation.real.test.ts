import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { bwrapPath } from '../../scripts/tools.mjs';
import { runProcess } from '../../src/base/process';
import { project, pythonPath, until } from '../support/project';
import { scratchFolder } from '../support/scratch';

describe('where bubblewrap works', () => {
  it('agents, set-up and tests can write anywhere but the checkout and its git folder', async () => {
    const elsewhere = scratchFolder();
    const p = project({ files: { 'mine.txt': '' }, jobs: { a: 'a.txt' }, programs: { bwrap: bwrapPath() } });
    const linked = path.join(scratchFolder(), 'linked');
    const targets = [`${linked}/mine.txt`, `${p.dir}/mine.txt`, `${p.dir}/.git/description`];
    const reach = (who) => `for f in ${targets.join(' ')} ${elsewhere}/${who}; do echo no > $f; done; true`;
    p.reconfigure({ setup: reach('setup'), gates: { test: reach('test') } });
    p.git('commit', '-qam', 'Configure');
    p.git('worktree', 'add', '-q', linked);
    p.rescript({ agent: { a: { sh: `${reach('agent')}; echo a > a.txt; git add . && git commit -qm a` } } });
    const env = { SHARDYARD_HOME: path.join(p.dir, '.state') };
    const { code, output } = await p.start(['dispatch', 'plan.yaml'], { cwd: linked, env });
    assert.equal(code, 0, output);
    assert.equal(p.landed('a.txt'), 'a');
    assert.deepEqual(readdirSync(elsewhere), ['agent', 'setup', 'test']);
    for (const file of targets) assert.notEqual(readFileSync(file, 'utf8'), 'no\n');
  });

  describe('a protected program', () => {
    const searched = process.env.PATH;
    before(() => (process.env.PATH = `${path.dirname(bwrapPath())}${path.delimiter}${searched}`));
    after(() => (process.env.PATH = searched));
    const run = (command, cwd, more = {}) =>
      runProcess(command, { cwd, protection: { readOnly: [scratchFolder()], writable: [] }, ...more });

    it('is still told apart when it is missing or killed', async () => {
      await assert.rejects(run(['no-such-program'], '/'), /Cannot start no-such-program/);
      assert.equal((await run('kill -9 $$', '/')).exitCode, null);
    });

    it('has time to save its state when it is stopped', async () => {
      const [cwd, stop] = [scratchFolder(), new AbortController()];
      const script = 'trap "sleep 0.2; touch saved; exit" TERM; touch ready; sleep 60 & wait';
      const running = run(script, cwd, { signal: stop.signal, wholeTree: true });
      await until(() => existsSync(path.join(cwd, 'ready')));
      stop.abort();
      await running;
      assert.ok(existsSync(path.join(cwd, 'saved')));
    });
  });
});

describe("the user's settings", () => {
  it('give jobs no common build folder, Compose project or path into the checkout', async () => {
    const turn = (id, other) => ({
      write: { [`${id}.txt`]: '' },
      signal: id,
      wait: other,
      sh: `echo "$CARGO_TARGET_DIR|$COMPOSE_PROJECT_NAME|$APP_ROOT|\${UV_PROJECT_ENVIRONMENT-none}|$PWD" > ${id}.txt`,
    });
    const p = project({ jobs: { a: 'a.txt', b: 'b.txt' }, script: { a: turn('a', 'b'), b: turn('b', 'a') } });
    const shared = scratchFolder();
    const settings = {
      CARGO_TARGET_DIR: shared,
      UV_PROJECT_ENVIRONMENT: shared,
      COMPOSE_PROJECT_NAME: 'shop',
    };
    Object.assign(p.env, settings, { APP_ROOT: p.dir });
    await p.dispatch();
    const [a, b] = ['a.txt', 'b.txt'].map((file) => p.landed(file).split('|'));
    assert.equal(new Set([a[0], b[0], shared, a[1], b[1], 'shop']).size, 6);
    assert.deepEqual([a[2], a[3]], [a[4], 'none']);
  });

  it("let jobs use the active environment's packages, and keep what each installs apart", async () => {
    const venv = path.join(scratchFolder(), 'my env');
    execFileSync(pythonPath(), ['-m', 'venv', '--without-pip', venv]);
    const python = path.join(venv, 'bin/python');
    // Like pip, it names its interpreter and installs into that one's environment.
    const installer = `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''
import sys, sysconfig\nopen(sysconfig.get_path("purelib") + "/" + sys.argv[1] + ".py", "w")\n`;
    writeFileSync(path.join(venv, 'bin/put'), installer, { mode: 0o755 });
    execFileSync(path.join(venv, 'bin/put'), ['users']);
    const lacks = (name) => `! python -c 'import ${name}'`;
    const p = project({
      jobs: { a: 'a.txt', b: { write_allowed: ['b.txt'], depends_on: ['a'] } },
      script: {
        a: { sh: "put agents && python -c 'import users, setups, agents' && touch a.txt" },
        b: { sh: `${lacks('agents')} && touch b.txt` },
      },
      config: { setup: 'put setups', gates: { test: "python -c 'import users, setups'" } },
    });
    Object.assign(p.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${p.env.PATH}` });
    await p.dispatch();
    execFileSync('sh', ['-c', `${lacks('agents')} && ${lacks('setups')}`], { env: p.env, stdio: 'ignore' });
  });
});
