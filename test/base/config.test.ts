import assert from 'node:assert/strict';
import { loadConfig } from '../../src/base/config';
import { scratchFolder, writeFiles } from '../support/scratch';

function load(text) {
  const root = scratchFolder();
  if (text !== undefined) writeFiles(root, { '.shardyard.yaml': text });
  return loadConfig(root).config;
}

describe('.shardyard.yaml', () => {
  it('gives the defaults when it is absent, empty or has keys with nothing after them', () => {
    const defaults = load();
    assert.deepEqual(
      [defaults.retries, defaults.onViolation, defaults.gates.detectLinters],
      [2, 'halt', true],
    );
    for (const text of [
      '',
      '# Nothing yet\n',
      'backends:\nsetup:\nretries:\ngates:\n  lint:\n  # - files: x\n',
    ])
      assert.deepEqual(load(text), defaults, text);
  });

  it('reads the same with a BOM, CRLF, capitals and a quoted number', () => {
    const text =
      'onViolation: continue\nbackends:\n  mine: { kind: command, command: [a] }\nsetup: |\n  a\n  b\n';
    const typed = text
      .replaceAll('\n', '\r\n')
      .replace('continue', 'Continue')
      .replace(': command', ': Command');
    assert.deepEqual(load(`\uFEFF${typed}retries: '3'`), load(`${text}retries: 3`));
  });

  it("keeps a command's words as they are typed", () => {
    const { setup, retries } = load('setup: [uv, venv, --python, 3.10, 007, 1e3, True]\nretries: 1');
    assert.deepEqual([setup.slice(3), retries], [['3.10', '007', '1e3', 'True'], 1]);
  });

  for (const [text, message] of [
    ['\nretries: -1', /:2: retries: Write a whole number from 0\.$/],
    ['onViolation: stop', /:1: onViolation: Write one of: halt, continue\.$/],
    ['reviewers: claude', /:1: reviewers: Write a list of backend names, such as \[claude\]\.$/],
    [
      'backends:\n  mine: { command: [a] }',
      /:2: backends\.mine\.kind: Write one of: claude, codex, gemini, opencode, aider, copilot, qwen, .*, ocr, acp, command\.$/,
    ],
    ['backends:\n  mine: { kind: command }', /:2: backends\.mine\.command: Write the program/],
    ['backends:\n  mine: { kind: command, command: my agent }', /:2: .*as a list/],
    ['backends:\n  my agent: { kind: claude }', /:2: backends\.my agent: Use only letters/],
    ['recordFolder: ../runs', /:1: recordFolder: Name a folder inside the repository/],
    ['recordFolder: .GIT/runs', /:1: recordFolder: Name a folder inside the repository/],
    ['budget: { run: "0,500" }', /:1: budget\.run: Write dollars/],
    ['max_parallel: 2', /:1: Unknown key "max_parallel"\. Did you mean "maxParallel"\?/],
    [
      'backends:\n  mine: { kind: claude, modles: {} }',
      /:2: Unknown key "backends\.mine\.modles"\. Did you mean "models"\?/,
    ],
    [
      'colour: red\nretires: 1',
      /:1: Unknown key "colour"\. Remove it, or use one of: .*\n.*:2: Unknown key "retires"\. Did you mean "retries"\?.*$/,
    ],
    ['- retries', /:1: The top level: Write keys with their values. The keys here are: backends, /],
  ]) {
    it(`says where and what to write for ${JSON.stringify(text)}`, () =>
      assert.throws(() => load(text), message));
  }
});
