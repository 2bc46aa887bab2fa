import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { CODE, division } from '../run/reviews';
import { CLI, launch, project } from '../support/project';
import { projectRoot, scratchFolder, writeFiles } from '../support/scratch';
import { actionlintPath } from '../support/tools';

const page = readFileSync(path.join(projectRoot, 'docs/reference/github.md'), 'utf8');
const [, workflow] = /^```yaml\n(name: [^]+?)^```/m.exec(page);

describe('the workflow in the docs', () => {
  it('passes actionlint', () => {
    const lint = (input) => spawnSync(actionlintPath(), ['-'], { input, encoding: 'utf8' });
    const { status, stdout } = lint(workflow);
    assert.deepEqual([stdout, status], ['', 0]);
    assert.equal(lint(workflow.replace('github.base_ref', 'github.base')).status, 1);
  });

  it('writes the file that it uploads, also when a finding fails the review', async () => {
    const { steps } = parse(workflow).jobs.review;
    const bin = scratchFolder();
    writeFiles(bin, { shardyard: `#!/bin/sh\nexec node "${CLI}" "$@"\n` });
    const p = project({
      reviewers: { one: { change: division('fix') }, two: { change: division('fix') } },
      programs: { shardyard: path.join(bin, 'shardyard') },
    });
    p.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    p.git('switch', '--detach');
    p.commit({ 'a.js': CODE });
    const { run } = steps.find((it) => it.run?.startsWith('shardyard review'));
    const { code, output } = await launch(['bash', '-ec', run], {
      cwd: p.dir,
      env: { ...p.env, BASE: 'main' },
    });
    assert.equal(code, 1, output);
    assert.equal(JSON.parse(p.read(steps.at(-1).with.sarif_file)).runs[0].results.length, 1);
  });
});
