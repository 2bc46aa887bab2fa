import assert from 'node:assert/strict';
import { onPath } from '../../scripts/tools.mjs';
import { project, pythonPath, statuses } from '../support/project';
import { ruffPath } from '../support/tools';

/** A project whose only dependency is a folder, so that no registry is asked. */
const newProject = (folder, test) => ({
  [`${folder}package.json`]: JSON.stringify({ scripts: { test }, dependencies: { dep: 'file:./dep' } }),
  [`${folder}dep/package.json`]: '{ "name": "dep", "version": "1.0.0" }',
  [`${folder}dep/index.js`]: '',
});

const run = (folder, test, config) =>
  project({
    programs: { npm: onPath('npm') },
    env: { npm_config_update_notifier: 'false', npm_config_offline: 'true' },
    jobs: {
      first: folder ? `${folder}**` : ['package.json', 'dep/'],
      second: { write_allowed: ['b.txt'], depends_on: ['first'] },
    },
    script: {
      first: { write: newProject(folder, test) },
      second: { sh: `ls ${folder}node_modules > b.txt || echo nothing > b.txt` },
    },
    config,
  });

describe('a project that the first job creates', () => {
  it('is installed for later jobs, and tested at the end', async () => {
    const p = run('', `node -e "require('dep')"`);
    const { output } = await p.exits(0, 'dispatch', 'plan.yaml');
    assert.match(
      output,
      /The project's own scripts will run too: any installs, tests, linters and formatters/,
    );
    assert.doesNotMatch(output, /untested|No tests/);
    assert.equal(p.landed('b.txt'), 'dep');
    assert.deepEqual(p.landed(), ['b.txt', 'dep/index.js', 'dep/package.json', 'package.json']);
    assert.match(p.calls({ job: 'second' })[0].prompt, /must pass: any type check or test script/);
  });

  it('is tested in its folder, and its tests are traced to the job that broke them', async () => {
    const { blames } = await run('web/', 'test ! -e ../b.txt').dispatch(1);
    assert.deepEqual([blames[0].command, blames[0].job], ['cd web && npm run test', 'second']);
  });

  it('has later jobs formatted and linted by its tools, but stops for none that cannot run', async () => {
    const p = project({
      programs: { ruff: ruffPath(), python3: pythonPath() },
      jobs: {
        first: ['pyproject.toml', 'package.json', 'eslint.config.js'],
        second: { write_allowed: ['a.py', 'a.js'], depends_on: ['first'] },
      },
      script: {
        first: {
          write: {
            'pyproject.toml': '[tool.ruff]\n[tool.ruff.format]\n',
            'package.json': '{}',
            'eslint.config.js': '',
          },
        },
        second: ['import os\n', 'x  =  1\n'].map((text) => ({ write: { 'a.py': text, 'a.js': '' } })),
      },
      config: { setup: 'true' },
    });
    const { jobs, notices } = await p.dispatch();
    const [first, fix] = p.calls({ job: 'second' });
    assert.match(first.prompt, /by ruff format[^]*ruff check/);
    assert.match(fix.prompt, /F401/);
    assert.equal(p.landed('a.py'), 'x = 1');
    assert.deepEqual(jobs.second.gates.find((it) => it.gate === 'lint').unchecked, ['a.js']);
    assert.match(notices.join(), /A job added ESLint, but files are unchecked while it cannot run/);
  });

  it('is neither installed nor tested when the user has said so', async () => {
    const p = run('', 'exit 1', { setup: false });
    assert.equal((await p.dispatch(0, '--no-tests')).untested, true);
    assert.equal(p.landed('b.txt'), 'nothing');
  });
});

describe('a removed export', () => {
  it('goes back to its job, unless a job still to land may fix the caller', async () => {
    const lib = (names) => ({ write: { 'lib.js': `export let ${names};\n` } });
    const p = project({
      files: {
        ...lib('a, b').write,
        'a.js': "import { a } from './lib.js';\n",
        'b.js': "import { b } from './lib.js';\n",
      },
      jobs: { lib: 'lib.js', b: { write_allowed: ['b.js'], depends_on: ['lib'] } },
      script: { lib: [lib('c'), lib('a, c')], b: { write: { 'b.js': "import { c } from './lib.js';\n" } } },
    });
    assert.deepEqual(statuses(await p.dispatch()), { lib: 'done', b: 'done' });
    assert.match(p.calls({ job: 'lib' })[1].prompt, /untrusted\na\.js:1: This file still imports a .*\n```/);
  });
});
