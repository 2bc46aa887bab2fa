import * as vscode from 'vscode';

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
  if (isSecond) vscode.window.setStatusBarMessage('Shardyard took that for a double click.', NOTE_MS);
  else lastClick = now;
  return isSecond;
}

/** A button gives its row or thread, or nothing if that is being redrawn. A program gives ids or a URI. */
export function isSecondCall([argument]: unknown[]): boolean {
  if (argument === undefined) return performance.now() - lastClick < DOUBLE_CLICK_MS && isSecondClick();
  return typeof argument === 'object' && !(argument instanceof vscode.Uri) && isSecondClick();
}
