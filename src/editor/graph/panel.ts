import * as vscode from 'vscode';
import type { Host } from '../host';

export function registerGraph(_host: Host, _extension: vscode.Uri): vscode.Disposable {
  return vscode.Disposable.from();
}
