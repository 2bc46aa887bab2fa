import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf, SetupError } from '../base/errors';
import { clip, oneLine, printable } from '../base/text';
import { Untrusted } from './trust';

/**
 * Notifications turn `[text](command:…)` into a link, and pickers turn `$(name)` into an icon.
 * A zero-width space keeps both as the text they were.
 */
export const inert = (text: string): string => oneLine(text).replace(/([\]$])\(/g, '$1\u200b(');

const MAX_MESSAGE = 900;

/** About what fits in the one line to which VS Code cuts a notification that has no button. */
const ONE_LINE = 50;

const notify =
  (show: 'showInformationMessage' | 'showWarningMessage') =>
  async <T extends string>(text: string, ...buttons: T[]): Promise<T | undefined> => {
    const offered = buttons.length === 0 && text.length > ONE_LINE ? ['OK'] : buttons;
    const answer = await vscode.window[show](clip(inert(text), MAX_MESSAGE), ...offered);
    return buttons.find((it) => it === answer);
  };

export const inform = notify('showInformationMessage');
export const warn = notify('showWarningMessage');

/** Dialogs show their detail as plain text, with its line breaks. */
export const askInDialog = <T extends string>(title: string, lines: string[], ...buttons: T[]) =>
  vscode.window.showInformationMessage(
    inert(title),
    { modal: true, detail: printable(lines.join('\n')) },
    ...buttons,
  );

export const withProgress = <T>(work: () => Promise<T>): Thenable<T> =>
  vscode.window.withProgress({ location: { viewId: 'shardyard.runs' } }, work);

/** Shows a notification with a Cancel button, which aborts `signal`, until `work` has ended. */
export async function withCancel<T>(
  title: string,
  work: (signal: AbortSignal, report: (news: string) => void) => Promise<T>,
): Promise<T> {
  const options = { location: vscode.ProgressLocation.Notification, title: inert(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    const stop = new AbortController();
    token.onCancellationRequested(() => stop.abort());
    return work(stop.signal, (news) => progress.report({ message: inert(news) }));
  });
}

export function logError(error: unknown, log: vscode.LogOutputChannel): void {
  log.error(printable(messageOf(error)));
}

/** Says what went wrong, and offers to open the line that it is about, in the repository at `root`. */
export async function showError(error: unknown, log: vscode.LogOutputChannel, root?: string): Promise<void> {
  logError(error, log);
  if (error instanceof Untrusted) {
    if (await warn(error.message, 'Manage Workspace Trust'))
      await vscode.commands.executeCommand('workbench.trust.manage');
    return;
  }
  const placed = error instanceof SetupError ? error.problems.find((it) => it.file && it.line) : undefined;
  const buttons = [...(placed && root ? ['Open File'] : []), 'Show Log'];
  const answer = await vscode.window.showErrorMessage(clip(inert(messageOf(error)), MAX_MESSAGE), ...buttons);
  if (answer === 'Show Log') log.show();
  if (answer === 'Open File')
    await openAt(vscode.Uri.file(path.resolve(root ?? '', placed?.file ?? '')), placed?.line);
}

export const lineRange = (line = 1): vscode.Range => new vscode.Range(line - 1, 0, line - 1, 0);

export const openAt = (uri: vscode.Uri, line?: number) =>
  vscode.window.showTextDocument(uri, { selection: lineRange(line) });

export const openCommand = (uri: vscode.Uri, line?: number): vscode.Command => ({
  title: 'Open',
  command: 'vscode.open',
  arguments: [uri, { selection: lineRange(line) }],
});
