import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as vscode from 'vscode';

/** From the build: the files that ./features is made of, each after those that it needs. */
declare const FEATURE_PARTS: string[];

/**
 * Loads the code a part at a time, since all of it at once would stall every other extension. VS Code holds back
 * commands and views until this settles. There is nothing to deactivate: runs belong to their runners.
 */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  for (const part of FEATURE_PARTS) {
    await nextTurn();
    await import(part);
  }
  const { registerFeatures } = await import('./features');
  await nextTurn();
  registerFeatures(context);
}
