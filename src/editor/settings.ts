import * as vscode from 'vscode';
import type { ApplyMode } from '../run/engine';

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
