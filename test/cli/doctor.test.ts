import assert from 'node:assert/strict';
import path from 'node:path';
import { loadConfig } from '../../src/base/config';
import { project } from '../support/project';
import { scratchFolder, writeFiles } from '../support/scratch';

/** Scripted stand-ins that only tell their version, or fail to. */
function withAgents(files, env) {
  const folder = scratchFolder('agents');
  writeFiles(folder, {
    claude: '#!/bin/sh\necho 9.9.9\n',
    codex: '#!/bin/sh\necho "no libc" >&2; exit 1\n',
    npm: '#!/bin/sh\n',
  });
  const programs = Object.fromEntries(
    ['claude', 'codex', 'npm'].map((name) => [name, path.join(folder, name)]),
  );
  return project({ files, programs, env });
}

describe('doctor', () => {
  it('says what was found, where, and what is wrong', async () => {
    const p = withAgents({ 'eslint.config.js': '' }, { ANTHROPIC_API_KEY: 'dummy' });
    const { ok, checks } = await p.json(2, 'doctor');
    const named = Object.fromEntries(checks.map((check) => [check.name, check]));
    assert.deepEqual(
      [ok, named.claude.path, named.gemini.status],
      [false, path.join(p.env.PATH, 'claude'), 'absent'],
    );
    assert.match(named.claude.detail, /9\.9\.9.*ANTHROPIC_API_KEY is set/);
    assert.match(named.codex.detail, /exited with code 1.*no libc/);
    assert.match(named.linters.detail, /ESLint, which is not installed/);
    assert.deepEqual(p.calls(), []);
  });

  it('reports a typo in the configuration, and nothing that only follows from it', async () => {
    const p = project({ config: { backends: { mine: { kind: 'comand', command: ['node'] } } } });
    const { checks } = await p.json(2, 'doctor');
    assert.deepEqual(
      checks.flatMap((it) => (it.status === 'error' ? it.name : [])),
      ['.shardyard.yaml'],
    );
  });
});

describe('init', () => {
  it('writes a valid configuration for this repository, also when uncommented, and never overwrites one', async () => {
    const p = withAgents({ 'package.json': '{"scripts": {"test": "x"}}', 'package-lock.json': '{}' });
    const before = p.read('.shardyard.yaml');
    await p.exits(1, 'init');
    assert.equal(p.read('.shardyard.yaml'), before);

    p.write({ '.shardyard.yaml': null });
    await p.exits(0, 'init');
    const text = p.read('.shardyard.yaml');
    assert.deepEqual(loadConfig(p.dir).config.reviewers, ['claude', 'codex']);
    assert.match(text, /Installs found from lockfiles: npm ci/);
    p.write({ '.shardyard.yaml': text.replace(/^# (?= *[a-z]\w*:)/gm, '') });
    const { gates, budget } = loadConfig(p.dir).config;
    assert.deepEqual([gates.test, budget.run], ['npm run test', { usd: 20 }]);
  });
});
