import * as vscode from 'vscode';
import { oneLine } from '../base/text';
import type { Board } from './decisions/board';
import { facts } from './workspace/run-facts';
import { setting } from './settings';
import type { Workspace } from './workspace/workspace';

/** One item for all runs, with what is most pressing. It is hidden while nothing is under way. */
export function createStatusBar(workspace: Workspace, board: Board): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('shardyard', vscode.StatusBarAlignment.Left);
  item.name = 'Shardyard';
  const update = () => {
    const status = setting('statusBar') && statusOf(workspace, board);
    if (!status) {
      item.hide();
      return;
    }
    const { icon, text, view, runs } = status;
    const lines = runs.map((it) => oneLine(`${workspace.labelOf(it)}: ${facts.text(it)}`));
    item.text = `$(${icon}) Shardyard: ${text}`;
    item.accessibilityInformation = { label: `Shardyard: ${text}` };
    item.tooltip = new vscode.MarkdownString().appendText(lines.join('\n'));
    item.command = `shardyard.${view}.focus`;
    item.show();
  };
  return vscode.Disposable.from(item, workspace.onRunsChanged(update));
}

function statusOf(workspace: Workspace, { waiting }: Board) {
  if (waiting) return { ...waiting, icon: waiting.failures > 0 ? 'error' : 'bell-dot', view: 'decisions' };
  const all = workspace.runs.map((it) => it.followed);
  const live = all.filter((it) => it.live);
  if (live.length > 0) {
    const sum = (key: 'settled' | 'total') => live.reduce((n, it) => n + facts.progress(it)[key], 0);
    return { icon: 'loading~spin', text: `${sum('settled')}/${sum('total')}`, view: 'runs', runs: live };
  }
  const paused = all.filter((it) => facts.phase(it) === 'PAUSED');
  return paused.length > 0 && { icon: 'debug-pause', text: 'paused', view: 'runs', runs: paused };
}
