import assert from 'node:assert/strict';
import path from 'node:path';
import { findBackend, modelFor } from '../../src/agents/backends';
import { loadConfig } from '../../src/base/config';
import { SetupError } from '../../src/base/errors';
import { RunBackends } from '../../src/run/proposal/backends';
import { scratchFolder, writeFiles } from '../support/scratch';

const PROGRAM = '#!/bin/sh\nexit 1\n';

describe('finding a backend', () => {
  const { PATH, HOME } = process.env;
  let root, bin, home;
  beforeEach(() => {
    root = scratchFolder();
    bin = process.env.PATH = scratchFolder();
    home = process.env.HOME = scratchFolder();
  });
  afterEach(() => Object.assign(process.env, { PATH, HOME }));

  const find = (name, config = '') => {
    writeFiles(root, { '.shardyard.yaml': config });
    return findBackend(name, loadConfig(root), root);
  };

  it('finds Claude Code on PATH without configuration', () => {
    assert.equal(find('claude'), undefined);
    writeFiles(bin, { claude: PROGRAM });
    const command = [path.join(bin, 'claude')];
    assert.deepEqual(find('claude'), { name: 'claude', kind: 'claude', vendor: 'claude', command });
  });

  it("looks on PATH, then in the installer's folder, then in the newest VS Code extension", () => {
    const inExtension = (version) =>
      `.vscode/extensions/anthropic.claude-code-${version}-linux-x64/resources/native-binary/claude`;
    const codex = '.vscode-server/extensions/openai.chatgpt-0.5.1-linux-x64/bin/linux-x86_64/codex';
    writeFiles(home, { [inExtension('2.1.9')]: PROGRAM, [inExtension('2.1.10')]: PROGRAM, [codex]: PROGRAM });
    assert.deepEqual(find('claude').command, [path.join(home, inExtension('2.1.10'))]);
    assert.deepEqual(find('codex').command, [path.join(home, codex)]);
    writeFiles(home, { '.local/bin/claude': PROGRAM });
    assert.deepEqual(find('a', 'backends: { a: { kind: claude } }').command, [
      path.join(home, '.local/bin/claude'),
    ]);
    writeFiles(bin, { claude: PROGRAM });
    assert.deepEqual(find('claude').command, [path.join(bin, 'claude')]);
  });

  it('lets an untested agent implement, with a warning, but not review unasked', () => {
    writeFiles(bin, { 'vibe-acp': PROGRAM });
    const backends = new RunBackends(loadConfig(root), root);
    const { assignments } = backends.assign(
      [{ id: 'a', title: 'A', body: '', write_allowed: ['a.js'], depends_on: [], acceptance: [] }],
      undefined,
      'balanced',
      'plan.yaml',
    );
    assert.equal(assignments[0].backend, 'vibe');
    assert.match(backends.warnings[0].message, /not been tested with vibe/);
    assert.deepEqual(backends.reviewers(), []);
  });

  it('knows no other name, even when a program has it', () => {
    writeFiles(bin, { command: PROGRAM, other: PROGRAM });
    for (const name of ['command', 'other', 'constructor']) assert.equal(find(name), undefined);
  });

  it("resolves a relative program against the repository's root", () => {
    writeFiles(root, { 'tools/agent': PROGRAM });
    assert.deepEqual(find('mine', 'backends:\n  mine: { kind: command, command: [./tools/agent, --fast] }'), {
      name: 'mine',
      kind: 'command',
      vendor: 'mine',
      command: [path.join(root, 'tools/agent'), '--fast'],
    });
  });

  it('counts two Claude backends as one vendor, unless told otherwise', () => {
    writeFiles(bin, { claude: PROGRAM });
    const config = 'backends:\n  a: { kind: claude, model: opus }\n  b: { kind: claude, vendor: proxy }';
    assert.deepEqual([find('a', config).vendor, find('a', config).model], ['claude', 'opus']);
    assert.equal(find('b', config).vendor, 'proxy');
  });

  it('names the line, and where it looked, when a configured program is missing', () => {
    const config = 'backends:\n  a: { kind: claude }\n  b:\n    kind: command\n    command: [./gone]';
    const saying = (text) => (error) => error instanceof SetupError && error.message.startsWith(text);
    assert.throws(
      () => find('a', config),
      saying(`.shardyard.yaml:2: Backend "a" runs claude, which is not on PATH (${bin})`),
    );
    assert.throws(
      () => find('b', config),
      saying(
        `.shardyard.yaml:5: Backend "b" runs ./gone, which is not an executable file at ${path.join(root, 'gone')}`,
      ),
    );
  });
});

describe('choosing a model', () => {
  const claude = { name: 'claude', kind: 'claude', vendor: 'claude', command: ['/claude'] };

  it("prefers the job's model, then the backend's, then the tier's", () => {
    assert.equal(modelFor({ ...claude, model: 'b' }, { model: 'a', tier: 'deep' }), 'a');
    assert.equal(modelFor({ ...claude, model: 'b' }, { tier: 'deep' }), 'b');
    const models = ['frontier', 'Deep', 'standard', 'light'].map((tier) => modelFor(claude, { tier }));
    assert.deepEqual(models, ['opus', 'opus', 'sonnet', 'sonnet']);
  });

  it('otherwise leaves the choice to the agent', () => {
    assert.equal(modelFor(claude, {}), undefined);
    assert.equal(modelFor({ ...claude, kind: 'codex' }, { tier: 'deep' }), undefined);
    assert.equal(modelFor(claude, { tier: 'constructor' }), undefined);
    assert.equal(modelFor({ ...claude, kind: 'command' }, { tier: 'deep' }), undefined);
  });
});
