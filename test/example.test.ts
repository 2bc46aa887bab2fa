import assert from 'node:assert/strict';
import path from 'node:path';
import { bareEnvironment } from './support/programs';
import { launch } from './support/project';
import { projectRoot, scratchFolder } from './support/scratch';

describe('the example', () => {
  it('shows parallel jobs, a lint retry, a scope halt and a confirmed finding, and builds a working program', async () => {
    const demo = path.join(projectRoot, 'scripts/demo.mjs');
    const source = `(await import(${JSON.stringify(demo)})).runInTerminal(process.argv[1])`;
    const { code, output } = await launch(
      [
        process.execPath,
        '--input-type=module',
        '--eval',
        `process.exitCode = ${source}`,
        scratchFolder('example'),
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
