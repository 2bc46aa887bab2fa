import assert from 'node:assert/strict';
import path from 'node:path';
import { project } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';

const answer = { findings: [], coverage: null };
const result = { type: 'result', subtype: 'success', is_error: false, structured_output: answer };

/** Scripted stand-ins: one that reviews, one that is signed out, and another vendor's program of the same name. */
const PROGRAMS = {
  claude: `#!/bin/sh\ncat > /dev/null\necho '${JSON.stringify(result)}'\n`,
  gemini: '#!/bin/sh\necho "IneligibleTierError: This account is not eligible." >&2\nexit 1\n',
  copilot: '#!/bin/sh\necho "unknown flag: --acp" >&2\nexit 1\n',
};

function withInstalled(names, config = '') {
  const folder = scratchFolder('agents');
  writeFiles(folder, PROGRAMS);
  const programs = Object.fromEntries(names.map((name) => [name, path.join(folder, name)]));
  const p = project({ programs, files: { '.shardyard.yaml': `retryDelaySeconds: 0\n${config}` } });
  p.write({ 'a.js': 'export const a = 1;\n' });
  return p;
}

describe('a reviewer that cannot sign in', () => {
  it('leaves the quorum when it was only detected, and the user is told', async () => {
    const p = withInstalled(['claude', 'gemini', 'copilot']);
    const { output } = await p.exits(0, 'review');
    assert.match(output, /gemini is installed but cannot sign in, so the review goes on without it/);
    assert.match(output, /copilot is installed but did not start as an agent/);
    assert.equal((await p.json(0, 'review')).verdict, 'pass');
  });

  it('still counts when the user chose it, or when no other is left', async () => {
    for (const p of [
      withInstalled(['claude', 'gemini'], 'reviewers: [claude, gemini]'),
      withInstalled(['gemini']),
    ]) {
      const { code, stdout } = await p.start(['review', '--json']);
      assert.deepEqual([code === 0, JSON.parse(stdout).verdict], [false, 'incomplete']);
    }
  });
});
