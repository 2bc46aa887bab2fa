import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { contributes } from '../../../package.json';
import { CLI, project, until } from '../../support/project';
import { scratchRepo, writeFiles } from '../../support/scratch';
import { openDuringSuite } from './open-folder';

const root = scratchRepo().dir;
const diagnostics = () =>
  vscode.languages.getDiagnostics().flatMap(([uri, list]) => list.map((it) => ({ uri, ...it })));
const withCode = (code) => until(() => diagnostics().find((it) => it.code === code));

describe('findings in the extension host', () => {
  const twice = 'const total = 1;\nretry();\nsend();\nretry();\n';
  const unbounded = {
    description: 'The retry after send has no limit, so it can loop for ever.',
    file_path: 'src/a.js',
    line_range: { start: 4, end: 4 },
    criticality: 'high',
    disposition: 'fix',
  };
  const placeless = {
    description: 'Nothing documents this module.',
    criticality: 'low',
    disposition: 'accept',
  };
  let repo, dispatched;

  openDuringSuite(root);
  before(() => {
    repo = project({
      jobs: { a: 'src/a.js' },
      script: { a: { write: { 'src/a.js': twice } } },
      reviewers: {
        quick: { a: { findings: [unbounded, placeless] } },
        slow: { a: { wait: 'second opinion', findings: [unbounded] } },
      },
    });
    writeFiles(root, {
      'plan.yaml': repo.read('plan.yaml'),
      '.shardyard.yaml': repo.read('.shardyard.yaml'),
    });
    dispatched = promisify(execFile)('node', [CLI, 'dispatch', 'plan.yaml'], {
      cwd: root,
      env: repo.env,
    }).catch((error) => error);
  });

  it('registers every command that package.json offers', async () => {
    const registered = await vscode.commands.getCommands();
    const offered = contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      offered.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it('shows a finding as unconfirmed, and upgrades it when a second vendor agrees', async () => {
    assert.equal((await withCode('unconfirmed, high')).severity, vscode.DiagnosticSeverity.Warning);
    repo.signal('second opinion');
    const confirmed = await withCode('confirmed, high');
    assert.equal(confirmed.severity, vscode.DiagnosticSeverity.Error);
    assert.equal(confirmed.source, 'quick, slow');
    assert.equal(diagnostics().filter((it) => it.uri.scheme === 'shardyard').length, 1);
    assert.equal((await dispatched).code, 1);
  });

  it('puts it on the line of the reviewed version, which cannot be written', async () => {
    const { uri, range } = await withCode('confirmed, high');
    assert.equal(range.start.line, 3);
    assert.equal((await vscode.workspace.openTextDocument(uri)).getText(), twice);
    await assert.rejects(async () => vscode.workspace.fs.writeFile(uri, Buffer.from('other')));
  });

  it('lists a finding that names no file, on the manifest', async () => {
    const { uri, message } = await withCode('unconfirmed, low');
    assert.equal(message, 'a: Nothing documents this module.');
    assert.equal(path.basename(uri.fsPath), 'manifest.yaml');
  });
});
