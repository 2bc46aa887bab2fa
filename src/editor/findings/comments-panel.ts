import * as vscode from 'vscode';

let isSettled = false;

/**
 * Call it when a thread comes into view. By default VS Code then puts its Comments panel in front of Problems, unless
 * that panel has been drawn before. So it is drawn here, once, and Problems is brought back. No setting is changed.
 */
export async function keepProblemsInFront(): Promise<void> {
  if (isSettled || vscode.workspace.getConfiguration('comments').get('openView') !== 'firstFile') return;
  isSettled = true;
  try {
    for (const command of ['workbench.action.focusCommentsPanel', 'workbench.panel.markers.view.focus'])
      await vscode.commands.executeCommand(command, { preserveFocus: true });
  } catch {
    // An editor that lacks these views keeps its own order.
  }
}
