import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { project, pythonPath } from '../support/project';
import { projectRoot } from '../support/scratch';
import { goPath, ruffPath } from '../support/tools';

function install(p, name) {
  const folder = path.join(p.dir, 'node_modules', name);
  mkdirSync(path.dirname(folder), { recursive: true });
  symlinkSync(path.join(projectRoot, 'node_modules', name), folder);
}

describe("the repository's formatter", () => {
  it("formats a job's files before its gates, but none that was unformatted or is ignored", async () => {
    const ugly = 'let  a = "x"';
    const p = project({
      files: {
        '.gitignore': 'node_modules\n',
        '.prettierrc': '{ "singleQuote": true }',
        '.prettierignore': 'src/made.js\n',
        'src/neat.js': 'let a;\n',
        'src/messy.js': 'let   a\n',
        'ruff.toml': 'line-length = 30\n[lint]\nselect = ["E501"]\n[format]\n',
      },
      programs: { ruff: ruffPath(), python3: pythonPath() },
      jobs: { a: 'src/' },
      script: {
        a: {
          write: {
            ...Object.fromEntries(['neat', 'messy', 'made', 'new/ü b'].map((it) => [`src/${it}.js`, ugly])),
            'src/long.py': 'x = [1111111111, 2222222222, 3333333333]\n',
          },
        },
      },
    });
    install(p, 'prettier');
    const { output } = await p.exits(0, 'dispatch', 'plan.yaml');
    assert.match(output, /format +prettier --stdin-filepath[^]*format +ruff format/);
    assert.deepEqual(
      ['neat', 'new/ü b', 'messy', 'made'].map((it) => p.landed(`src/${it}.js`)),
      ["let a = 'x';", "let a = 'x';", ugly, ugly],
    );
    assert.equal(p.calls().length, 1);
    assert.match(p.calls()[0].prompt, /by Prettier, ruff format[^]*ruff check/);
  });

  it('may be Biome or gofmt, and leaves a syntax error to its gate and an excluded new file alone', async () => {
    const go = goPath();
    const p = project({
      files: {
        '.gitignore': 'node_modules\n',
        'biome.json': '{ "files": { "includes": ["**", "!gen"] } }',
        'go.mod': 'module a\n',
      },
      programs: { gofmt: path.join(path.dirname(go), 'gofmt') },
      jobs: { a: ['a.js', 'a.go', 'gen/'] },
      script: {
        a: ['let (', 'let  a'].map((js) => ({
          write: { 'a.js': js, 'gen/new/b.js': 'let  b', 'a.go': 'package   a' },
        })),
      },
      config: { gates: { detectLinters: false, format: true } },
    });
    install(p, '@biomejs/biome');
    await p.dispatch();
    assert.deepEqual([p.landed('a.js'), p.landed('a.go')], ['let a;', 'package a']);
    assert.equal(p.landed('gen/new/b.js'), 'let  b');
    assert.match(p.calls()[1].prompt, /failed the syntax gate/);
  });

  it('runs no code that the job has written', async () => {
    const p = project({
      files: {
        '.gitignore': 'node_modules\n',
        '.prettierrc.cjs': "require('./style.cjs');",
        'style.cjs': '',
      },
      jobs: { a: 'a.js' },
      script: {
        a: {
          write: { 'a.js': '', 'style.cjs': "require('fs').writeFileSync(process.env.SIGNALS + '/ran', '')" },
        },
      },
    });
    install(p, 'prettier');
    await p.start(['dispatch', 'plan.yaml']);
    assert.equal(p.calls().length, 1);
    assert.equal(existsSync(path.join(p.env.SIGNALS, 'ran')), false);
  });
});
