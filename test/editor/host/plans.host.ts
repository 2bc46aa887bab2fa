import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { contributes } from '../../../package.json';
import { RowProvider } from '../../../src/editor/sidebar/row-provider';
import { manifestOf, project, RECORD, until } from '../../support/project';
import { projectRoot, scratchRepo, writeFiles } from '../../support/scratch';
import { acceptUntil, openDuringSuite } from './window';

const { executeCommand } = vscode.commands;
const root = scratchRepo().dir;
const uriOf = (file) => vscode.Uri.file(path.join(root, file));
const read = (file) => readFileSync(path.join(root, file), 'utf8');
const problemsOf = ({ uri }) => vscode.languages.getDiagnostics(uri);
const MANIFEST = `${RECORD}/manifest.yaml`;
const PLAN = 'docs/plans/shop.md';
const task = (n, file) => `### Task ${n}: Part ${n}\n\n**Files:**\n- Create: \`${file}\`\n\n`;

/** Replaces a file's text in the editor, and leaves it unsaved. */
async function type(file, text) {
  const document = await vscode.workspace.openTextDocument(uriOf(file));
  const editor = await vscode.window.showTextDocument(document);
  await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, document.lineCount, 0), text));
  return document;
}
const revert = () => executeCommand('workbench.action.revertAndCloseActiveEditor');

describe('plans in the extension host', () => {
  before(() => {
    writeFiles(root, {
      [PLAN]: task(1, 'one.txt') + task(2, 'two.txt'),
      [MANIFEST]: manifestOf({ a: 'a.txt' }).replaceAll('\n', '\r\n'),
      'specs/001-cart/work-packages.yaml': 'packages: []\n',
      'other/manifest.yaml': 'name: not ours\n',
    });
  });
  openDuringSuite(root);

  it('redraws only the rows that changed, and keeps their elements', async () => {
    const jobs = { a: 'running', b: 'running' };
    const children = () =>
      Object.entries(jobs).map(([key, description]) => ({ key, label: key, description }));
    const provider = new RowProvider(() => [{ key: 'run', label: 'run', children }]);
    const fired = [];
    provider.onDidChangeTreeData((nodes) => fired.push(nodes?.map((node) => node.id)));
    const [run] = await provider.getChildren();
    const [a, b] = await provider.getChildren(run);
    await provider.update();
    jobs.b = 'done';
    await provider.update();
    jobs.c = 'pending';
    await provider.update();
    assert.deepEqual(fired, [['/run/b'], ['/run']]);
    assert.equal((await provider.getChildren(run))[0], a);
    assert.equal(provider.getTreeItem(b).description, 'done');
  });

  it('writes and opens a starter configuration, and checks it as it is typed', async () => {
    await executeCommand('shardyard.configure');
    assert.match(vscode.window.activeTextEditor.document.getText(), /^maxParallel: 4$/m);
    const document = await type('.shardyard.yaml', 'retries: 1\nretrys: 1\n');
    const { message, range } = await until(() => problemsOf(document)[0]);
    assert.match(message, /Unknown key "retrys"/);
    assert.equal(range.start.line, 1);
    await revert();
    await until(() => problemsOf(document).length === 0);
  });

  it('finds an overlap in unsaved CRLF text, and its quick fix removes it', async () => {
    const other = await vscode.workspace.openTextDocument(uriOf('other/manifest.yaml'));
    const document = await type(MANIFEST, manifestOf({ a: 'src/**', b: '**/*.test.ts' }));
    assert.equal(document.eol, vscode.EndOfLine.CRLF);
    const { severity, range } = await until(() => problemsOf(document)[0]);
    assert.equal(severity, vscode.DiagnosticSeverity.Error);
    const [fix] = await executeCommand('vscode.executeCodeActionProvider', document.uri, range, 'quickfix');
    await vscode.workspace.applyEdit(fix.edit);
    assert.match(document.getText(), /depends_on/);
    await until(() => problemsOf(document).length === 0);
    assert.deepEqual(problemsOf(other), []);
    await revert();
  });

  it('reports on a Markdown plan, at the line', async () => {
    const document = await type(PLAN, task(1, 'one.txt') + task(2, '../outside.txt'));
    const { range } = await until(() =>
      problemsOf(document).find((it) => it.message.includes('outside.txt')),
    );
    assert.ok(range.start.line >= 5);
    await revert();
  });

  it('marks a cycle on its "Depends on" line, and offers to remove either dependency', async () => {
    const needing = (n, need) => `${task(n, `${n}.txt`)}**Depends on:** Task ${need}\n\n`;
    const document = await type(PLAN, needing(1, 2) + needing(2, 1));
    const { range } = await until(() => problemsOf(document).find((it) => it.message.includes('cycle')));
    assert.equal(document.getText(range), '**Depends on:** Task 2');
    const fixes = await executeCommand('vscode.executeCodeActionProvider', document.uri, range, 'quickfix');
    const removals = fixes.filter(({ title }) => title.startsWith('Remove the dependency'));
    assert.equal(removals.length, 2);
    await vscode.workspace.applyEdit(removals[0].edit);
    assert.equal(document.lineAt(range.start.line).text, '**Depends on:** none');
    await until(() => problemsOf(document).length === 0);
    await revert();
  });

  it('puts lenses on plans and manifests only', async () => {
    const titles = async (file) => {
      const { uri } = await vscode.workspace.openTextDocument(uriOf(file));
      return (await executeCommand('vscode.executeCodeLensProvider', uri)).map((it) => it.command.title);
    };
    assert.deepEqual(await titles(PLAN), ['Dispatch plan', 'Create manifest', 'Refine with an agent']);
    assert.deepEqual(await titles(MANIFEST), ['Dispatch plan', 'Refine with an agent']);
    assert.deepEqual(await titles('README.md'), []);
  });

  it('completes keys and values from the schemas', async () => {
    const offered = async (file, text) => {
      const document = await type(file, text.replace('|', ''));
      const lines = text.split('|')[0].split('\n');
      const at = new vscode.Position(lines.length - 1, lines.at(-1).length);
      const { items } = await executeCommand('vscode.executeCompletionItemProvider', document.uri, at);
      await revert();
      return items.filter((it) => it.kind !== vscode.CompletionItemKind.Text).map((it) => it.label);
    };
    assert.deepEqual(await offered('.shardyard.yaml', 'budget:\n  run: 5\n  |\nretries: 1\n'), ['job']);
    assert.deepEqual(await offered('.shardyard.yaml', 'onViolation: |\n'), ['continue', 'halt']);
    assert.ok((await offered('.shardyard.yaml', 'backends:\n  mine: { kind: co| }\n')).includes('codex'));
    assert.deepEqual(await offered(MANIFEST, 'jobs:\n  - id: a\n    run: |\n'), ['parallel', 'serial']);
    assert.ok((await offered(MANIFEST, 'jobs:\n  - wri|\n')).includes('write_allowed'));
    assert.ok((await offered('specs/001-cart/work-packages.yaml', 'packages:\n  - |\n')).includes('scope'));
    for (const { url } of contributes.yamlValidation) assert.ok(existsSync(path.join(projectRoot, url)), url);
  });

  it('refines a plan only once the proposal is accepted', async () => {
    const edge = { job: 'task-2', depends_on: 'task-1', reason: 'It reads the first part.' };
    const { read: readOther } = project({
      script: { planner: { print: JSON.stringify({ add_edges: [edge] }) } },
    });
    writeFiles(root, { '.shardyard.yaml': readOther('.shardyard.yaml') });
    let id;
    executeCommand('shardyard.refinePlan', uriOf(PLAN)).then((it) => (id = it));
    const { modified } = await until(() => {
      const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
      return input instanceof vscode.TabInputTextDiff && input;
    });
    const proposal = (await vscode.workspace.openTextDocument(modified)).getText();
    assert.match(proposal, /^# .*It reads the first part/m);
    const manifest = () =>
      read(`${path.dirname(RECORD)}/${/^run_id: (.*)/m.exec(proposal)[1]}/manifest.yaml`);
    assert.doesNotMatch(manifest(), /depends_on/);
    await acceptUntil(() => id);
    assert.match(manifest(), /depends_on:\n +- task-1/);
  });
});
