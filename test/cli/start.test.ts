import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';
import { version } from '../../package.json';
import { project } from '../support/project';
import { projectRoot, scratchFolder, writeFiles } from '../support/scratch';

const built = (name) => readFileSync(path.join(projectRoot, 'dist', name));

describe('starting the CLI', () => {
  it('has bytecode that this Node accepts', () => {
    const script = new Script(String(built('cli-bundle.js')), { cachedData: built('cli-bundle.js.cache') });
    assert.equal(script.cachedDataRejected, false);
  });

  it("loads a grammar, whose loader imports Node's own modules late", async () => {
    const repo = project({ jobs: { a: 'a.rs' }, script: { a: { write: { 'a.rs': 'fn a() {}\n' } } } });
    await repo.dispatch();
    assert.deepEqual(repo.landed(), ['a.rs']);
  });

  it('works without it, and with that of another Node', () => {
    const folder = scratchFolder();
    const answer = () => String(execFileSync(process.execPath, ['cli.js', '--version'], { cwd: folder }));
    writeFiles(folder, { 'cli.js': built('cli.js'), 'cli-bundle.js': built('cli-bundle.js') });
    assert.equal(answer(), `${version}\n`);
    // The second word of the header stands for V8's version.
    writeFiles(folder, { 'cli-bundle.js.cache': built('cli-bundle.js.cache').fill(0, 4, 8) });
    assert.equal(answer(), `${version}\n`);
  });
});
