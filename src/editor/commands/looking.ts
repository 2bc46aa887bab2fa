import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { toJson, writeAtomically } from '../../base/files';
import { formatCommand } from '../../base/process';
import { listSome } from '../../base/text';
import { workspaceFileOf } from '../../git/pool/opened-worktrees';
import { describeAway, openWork, summaryOf, workSoFar, type Opened } from '../../run/engine';
import { openMarkdown } from '../documents/previews';
import { showDiff } from '../documents/revisions';
import type { Host } from '../host';
import { inert, inform, warn, withProgress } from '../messages';
import type { Workspace } from '../workspace/workspace';
import { jobFrom, runFrom, type RunSubject } from './subjects';

/* Reading and trying the work of a run or, when the subject has one, a job. */

export const runOrJobFrom = (workspace: Workspace, args: unknown[], trait: string) =>
  (typeof args[1] === 'string' ? jobFrom : runFrom)(workspace, args, trait);

export async function showWorkSoFar(_: Host, { followed: { run }, job }: RunSubject): Promise<void> {
  const work = await withProgress(() => workSoFar(run, job));
  const away = work.away.length > 0 ? describeAway(work) : undefined;
  if (work.from === work.to) throw new Refusal(away ?? `${job ?? run.id} has no changes yet.`);
  await showDiff(run.repo, `Work so far of ${job ?? run.id}`, work.from, work.to);
  if (away) void inform(away);
  if (work.conflicting.length > 0)
    void warn(`Left out, since their work conflicts with the rest: ${listSome(work.conflicting)}.`);
}

export async function showSummary({ previews }: Host, { followed: { run } }: RunSubject): Promise<void> {
  await openMarkdown(previews.add(`Summary of ${run.id}.md`, (await summaryOf(run)).page));
}

export async function tryIt(_: Host, { followed: { run }, job }: RunSubject): Promise<string | undefined> {
  const name = inert(job ?? run.id);
  const { folder, port, env, dev, warnings } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: `Preparing a worktree of ${name}` },
    () => openWork(run, job),
  );
  if (warnings.length > 0) void warn(warnings.join(' '));
  const script = dev && formatCommand(dev);
  const choice = await vscode.window.showQuickPick(
    [
      ...(script ? [{ label: '$(play) Start the dev script', description: script, script }] : []),
      { label: '$(terminal) In a terminal' },
      { label: '$(empty-window) In a new window', isWindow: true },
    ] as (vscode.QuickPickItem & { script?: string; isWindow?: boolean })[],
    { title: `Try ${name}`, placeHolder: `Its worktree is ready, with PORT=${port}`, ignoreFocusOut: true },
  );
  if (!choice) return undefined;
  if (choice.isWindow) {
    await openWindow(folder, env);
    return folder;
  }
  const terminal = vscode.window.createTerminal({
    name: `Try ${name}`,
    cwd: folder,
    env,
    iconPath: new vscode.ThemeIcon('play'),
    message: `This worktree has the ports ${port} to ${port + 9}. What you edit here is not part of the run.\r\n`,
  });
  terminal.show();
  if (choice.script) terminal.sendText(choice.script);
  return folder;
}

/** Only through a workspace file do the new window's terminals get the worktree's ports. */
async function openWindow(folder: string, env: Opened['env']): Promise<void> {
  const file = workspaceFileOf(folder);
  const settings = Object.fromEntries(
    ['linux', 'osx', 'windows'].map((system) => [`terminal.integrated.env.${system}`, env]),
  );
  writeAtomically(file, toJson({ folders: [{ path: folder }], settings }));
  const options = { forceNewWindow: true, noRecentEntry: true };
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(file), options);
}
