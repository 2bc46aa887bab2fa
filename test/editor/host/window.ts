import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { CLI, until } from '../../support/project';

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

/** Makes `folders` the only projects of the window, with the extension active, for the tests of this `describe`. */
export function openDuringSuite(...folders) {
  before(async () => {
    await vscode.extensions.getExtension('shardyard.shardyard').activate();
    await spliceFolders(0, ...folders.map((it) => ({ uri: vscode.Uri.file(it) })));
  });
  after(async () => {
    await executeCommand('workbench.action.closeAllEditors');
    await spliceFolders(folders.length);
  });
}

/** Takes the first choice of each list that comes up, until `isDone`. */
export const acceptUntil = (isDone) =>
  until(async () => {
    if (isDone()) return true;
    await executeCommand('workbench.action.acceptSelectedQuickOpenItem');
    await sleep(100);
  });

export const cli = ({ dir, env }, ...args) =>
  promisify(execFile)('node', [CLI, ...args], { cwd: dir, env }).catch((error) => error);
