import * as vscode from 'vscode';
import { showError } from '../messages';
import type { Subject } from '../sidebar/row';
import { requireTrust } from '../trust';
import type { Workspace } from '../workspace/workspace';

/** Registers `shardyard.NAME`. What it throws is shown to the user. */
export function plainCommand(
  { log }: Workspace,
  name: string,
  act: (args: unknown[]) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`shardyard.${name}`, async (...args: unknown[]) => {
    try {
      return await act(args);
    } catch (error) {
      void showError(error, log);
      return undefined;
    }
  });
}

/** The commands that change nothing, so that a click too many does no harm. */
const ONLY_SHOW = [
  'openManifest',
  'openReport',
  'openTranscript',
  'reviewViolation',
  'showChanges',
  'showSummary',
  'showWorkSoFar',
];

/** Registers a command that starts a program, even just git. It does nothing when `find` gives no subject. */
export function trustedCommand<T extends Subject>(
  workspace: Workspace,
  name: string,
  find: (args: unknown[]) => T | Promise<T | undefined>,
  act: (subject: T) => PromiseLike<unknown>,
): vscode.Disposable {
  return plainCommand(workspace, name, async (args) => {
    if (!ONLY_SHOW.includes(name) && isSecondCall(args)) return undefined;
    requireTrust();
    await workspace.ready;
    workspace.refresh();
    const subject = await find(args);
    try {
      return subject && (await act(subject));
    } catch (error) {
      void showError(error, workspace.log, subject?.project.repo.workTree);
      return undefined;
    }
  });
}

/** The longest double click under the usual desktop settings is 500 ms, and a remote window adds its own delay. */
const DOUBLE_CLICK_MS = 600;
const NOTE_MS = 3000;

let lastClick = -Infinity;

/**
 * Notes a click on a button that acts, and says whether it is the second half of a double click. By then the row,
 * thread or notification of the first may have gone, and the pointer is on another's button.
 */
export function isSecondClick(): boolean {
  const now = performance.now();
  const isSecond = now - lastClick < DOUBLE_CLICK_MS;
  if (isSecond)
    vscode.window.setStatusBarMessage('Shardyard ignored the second half of a double click.', NOTE_MS);
  else lastClick = now;
  return isSecond;
}

/** Only clicks count: they pass a row or thread, or nothing during a redraw. Programs pass ids or a URI. */
function isSecondCall([argument]: unknown[]): boolean {
  if (argument === undefined) return performance.now() - lastClick < DOUBLE_CLICK_MS && isSecondClick();
  return typeof argument === 'object' && !(argument instanceof vscode.Uri) && isSecondClick();
}
