import * as vscode from 'vscode';
import { Refusal } from '../base/errors';

export class Untrusted extends Refusal {
  constructor() {
    super('Shardyard runs nothing in a folder that you have not trusted. Its plans can be read and checked.');
  }
}

/** Hiding a command does not stop it from being called, so each handler that starts a program asks this first. */
export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Untrusted();
}
