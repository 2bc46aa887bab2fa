import assert from 'node:assert/strict';
import * as vscode from 'vscode';

const { executeCommand } = vscode.commands;

/** The first folder stays, for the reason that test/support/workspace-file.ts gives. */
async function spliceFolders(removed, ...added) {
  let listener;
  const changed = new Promise(
    (resolve) => (listener = vscode.workspace.onDidChangeWorkspaceFolders(resolve)),
  );
  assert.ok(vscode.workspace.updateWorkspaceFolders(1, removed, ...added));
  await changed;
  listener.dispose();
  await executeCommand('shardyard.refresh');
}

/** Makes `folder` the only project of the window, with the extension active, for the tests of this `describe`. */
export function openDuringSuite(folder) {
  before(async () => {
    await vscode.extensions.getExtension('shardyard.shardyard').activate();
    await spliceFolders(0, { uri: vscode.Uri.file(folder) });
  });
  after(async () => {
    await executeCommand('workbench.action.closeAllEditors');
    await spliceFolders(1);
  });
}
