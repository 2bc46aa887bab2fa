import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { bareEnvironment } from './support/programs';
import { launch } from './support/project';
import { projectRoot, scratchFolder } from './support/scratch';

/** Packs the CLI as it was last built, and installs it outside the checkout. */
function installedCli() {
  const [source, prefix] = [scratchFolder('source'), scratchFolder('prefix')];
  // A copy with no scripts, since packing would build again under the other suites' feet.
  for (const name of ['dist', '.npmignore'])
    cpSync(path.join(projectRoot, name), path.join(source, name), { recursive: true });
  const manifest = JSON.parse(readFileSync(path.join(projectRoot, 'package.json'), 'utf8'));
  writeFileSync(path.join(source, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  const npm = (...args) =>
    execFileSync('npm', [...args, '--offline', '--silent'], { cwd: source, encoding: 'utf8' }).trim();
  npm('install', '--global', '--prefix', prefix, `./${npm('pack')}`);
  return path.join(prefix, 'bin/shardyard');
}

describe('the example, with the CLI installed from its package', () => {
  it('shows parallel jobs, a lint retry, a scope halt and a confirmed finding, and builds a working program', async () => {
    const demo = path.join(projectRoot, 'scripts/demo.mjs');
    const source = `(await import(${JSON.stringify(demo)})).runInTerminal(...process.argv.slice(1))`;
    const { code, output } = await launch(
      [
        process.execPath,
        '--input-type=module',
        '--eval',
        `process.exitCode = ${source}`,
        scratchFolder('example'),
        installedCli(),
      ],
      { env: bareEnvironment() },
    );
    assert.equal(code, 0, output);
    assert.match(output, /(task-\d started.*\n.*){3}task-\d started/);
    assert.match(output, /task-2 failed the lint gate/);
    assert.match(output, /task-4 wrote outside its scope: README\.md[^]*\$ shardyard drop/);
    assert.match(output, /\sconfirmed low src\/shares\.js:4 /);
    assert.match(output, /unconfirmed low src\/cli\.js:7 /);
    assert.match(output, /south pays north 20\.58\neast pays north 33\.33/);
  });
});
