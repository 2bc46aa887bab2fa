import * as vscode from 'vscode';
import { isSecondCall } from './double-click';
import { showFault } from '../messages';
import type { Subject } from '../sidebar/tree';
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
      void showFault(error, log);
      return undefined;
    }
  });
}

/** The commands that change nothing, so that a click too many does no harm. */
const ONLY_SHOW = ['openManifest', 'openReport', 'openTranscript', 'reviewViolation', 'showChanges'];

/** For a command that starts a program, if only git. It does nothing when `find` gives no subject. */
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
      void showFault(error, workspace.log, subject?.project.repo.workTree);
      return undefined;
    }
  });
}
