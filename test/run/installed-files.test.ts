import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { WorktreePool } from '../../src/git/pool/pool';
import { openRepository } from '../../src/git/repository';
import { Workbench } from '../../src/run/attempt/workbench';
import { project } from '../support/project';
import { scratchFolder, scratchRepo, writeFiles } from '../support/scratch';

const LOOK =
  'find web/node_modules -name __pycache__ -prune -o -print | sort; cat web/node_modules/lib/*.js; ls -l web/node_modules/lib/a.js | cut -c1-10';

/** What an agent does in web/node_modules, and whether only another install can undo it. */
const ACTIONS = {
  'does nothing': ['true', false],
  'adds a package and a file': ['mkdir extra; touch extra/index.js lib/b.js', false],
  'fills tool caches': ['mkdir .vite lib/__pycache__; touch .vite/x .cache/y lib/__pycache__/a.pyc', false],
  'has a package from the store linked elsewhere': ['ln "$STORE/linked.js" "$STORE/again.js"', false],
  'adds a link to a folder outside': ['ln -s "$STORE" outside', false],
  'edits a file': ['echo 2 > lib/a.js', true],
  'edits a file and sets its time back': [
    'cp -p lib/a.js ../t; echo 2 > lib/a.js; touch -r ../t lib/a.js; rm ../t',
    true,
  ],
  'deletes a file': ['rm lib/a.js', true],
  'changes a mode': ['chmod +x lib/a.js', true],
  'puts a link in the place of a package': ['rm -r lib; ln -s "$STORE" lib', true],
  'puts a link in the place of it all': ['cd ..; rm -r node_modules; ln -s "$STORE" node_modules', true],
};

describe('what set-up installed', () => {
  const STORE = scratchFolder('store');
  const installs = () => readFileSync(path.join(STORE, 'installs'), 'utf8').length;
  const sh = ({ worktree }, line) =>
    execSync(line, { cwd: worktree.workTree, env: { ...process.env, STORE }, encoding: 'utf8' });
  let base, bench, show, installed;

  before(async () => {
    writeFiles(STORE, { 'linked.js': 'linked\n' });
    const scratch = scratchRepo({ '.gitignore': 'node_modules\n', 'web/index.js': '' });
    const command = `printf x >> '${STORE}/installs'; mkdir -p node_modules/lib node_modules/.cache; cd node_modules;
      echo 1 > lib/a.js; touch .cache/engine; ln '${STORE}/linked.js' lib`;
    base = scratch.git('rev-parse', 'HEAD');
    bench = new Workbench(new WorktreePool(await openRepository(scratch.dir)));
    show = (tree) =>
      bench.show({ base, tree, setup: [{ command, cwd: 'web' }] }, new AbortController().signal);
    installed = sh(await show(base), LOOK);
  });
  after(() => bench.release());

  for (const [name, [line, needsInstall]] of Object.entries(ACTIONS)) {
    it(`is as it was for the gates and the next job after an agent ${name}`, async () => {
      const before = installs();
      const lease = await show(base);
      const act = async () => sh(lease, `set -e; cd web/node_modules; ${line}`);
      const { commit } = await lease.saving('refs/shardyard/test/1', base, act);
      bench.holds(commit);
      assert.equal(sh(await show(commit), LOOK), installed);
      assert.equal(installs() - before, needsInstall ? 1 : 0);
      bench.release();
      assert.equal(sh(await show(base), LOOK), installed);
      assert.equal(installs() - before, needsInstall ? 2 : 0);
      assert.equal(readFileSync(path.join(STORE, 'linked.js'), 'utf8'), 'linked\n');
    });
  }

  it("passes no job's own commands through an edit, nor the next job's", async () => {
    const check = { verify: [{ command: 'grep -q 2 deps/v' }] };
    const p = project({
      files: { '.gitignore': 'deps/\n' },
      jobs: { a: { write_allowed: ['a.js'], ...check }, b: 'b.js', c: 'c.js' },
      script: {
        a: { sh: 'echo 2 > deps/v; touch a.js' },
        b: { sh: 'echo 3 > deps/v' },
        c: { sh: 'cp deps/v c.js' },
      },
      config: { setup: 'mkdir deps; echo 1 > deps/v', retries: 0, maxParallel: 1 },
    });
    await p.dispatch(1);
    assert.deepEqual([p.landed(), p.landed('c.js')], [['c.js'], '1']);
  });
});
