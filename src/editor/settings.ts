import * as vscode from 'vscode';
import type { ApplyMode } from '../run/engine';
import { findProgram } from '../base/programs';
import { printable } from '../base/text';

/** package.json has their defaults and descriptions. */
interface Settings {
  notifications: 'all' | 'decisions' | 'off';
  statusBar: boolean;
  planCodeLens: boolean;
  applyMode: ApplyMode;
  runsShown: number;
  takeOverIn: 'ask' | 'terminal' | 'window';
}

export const setting = <K extends keyof Settings>(name: K): Settings[K] =>
  vscode.workspace.getConfiguration('shardyard').get(name) as Settings[K];

/**
 * Keeps SHARDYARD_GIT, which runners inherit, at the git that `git.path` names. As in VS Code's own git
 * support, the setting may be a list, and a path that leads nowhere is passed over.
 */
export function followGitSetting(log: vscode.LogOutputChannel, onChange: () => void): vscode.Disposable {
  const inherited = process.env.SHARDYARD_GIT;
  const apply = () => {
    const paths = [
      vscode.workspace.getConfiguration('git').get<string | string[] | null>('path') || [],
    ].flat();
    const found = paths.map((it) => findProgram(it, process.cwd())).find(Boolean);
    if (paths.length > 0 && !found) log.warn(printable(`git.path names no program: ${paths.join(', ')}`));
    const program = found ?? inherited;
    if (program === undefined) delete process.env.SHARDYARD_GIT;
    else process.env.SHARDYARD_GIT = program;
  };
  apply();
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (!change.affectsConfiguration('git.path')) return;
    apply();
    onChange();
  });
}
