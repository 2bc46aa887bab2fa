import { appendFileSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { DEFAULT_RECORD_FOLDER } from '../../base/config';
import { listFolder } from '../../base/files';
import { gitLine } from '../../git/plumbing';
import { everydayGit } from '../../git/program';
import { openRepository, SHARDYARD_IDENTITY, userIdentity } from '../../git/repository';
import { askInDialog } from '../messages';
import type { Workspace } from '../workspace/workspace';

/** In git's folder of a fresh copy. It tells the window that opens the copy to offer the dispatch. */
const MARKER = 'shardyard-example';

/** Copies the bundled example into a new repository, and opens it. */
export async function openExample(source: string): Promise<void> {
  const answer = await vscode.window.showInputBox({
    title: 'Run the example',
    prompt: 'A new folder for the example. Its agents are scripted, and need only Node.js on PATH.',
    value: freeFolder(),
    ignoreFocusOut: true,
    validateInput(text) {
      if (!path.isAbsolute(folderOf(text))) return 'Enter an absolute path.';
      return listFolder(folderOf(text)).length > 0
        ? 'That folder has files in it. Name a new one.'
        : undefined;
    },
  });
  if (!answer) return;
  const folder = folderOf(answer);
  const where = vscode.workspace.workspaceFolders?.length
    ? await askInDialog('Where should the example open?', [], 'New Window', 'This Window')
    : 'This Window';
  if (!where) return;
  await copyAsRepository(source, folder);
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), {
    forceNewWindow: where === 'New Window',
    forceReuseWindow: where === 'This Window',
  });
}

const folderOf = (text: string) => text.trim().replace(/^~(?=[\\/])/, homedir);

function freeFolder(): string {
  for (let number = 1; ; number++) {
    const folder = path.join(homedir(), `split-bill${number > 1 ? `-${number}` : ''}`);
    if (!existsSync(folder)) return folder;
  }
}

async function copyAsRepository(source: string, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  await everydayGit(folder).init(['--initial-branch=main']);
  // ESLint is not bundled, and a run refuses a linter that is configured and missing.
  const filter = (file: string) => path.basename(file) !== 'eslint.config.js';
  cpSync(source, folder, { recursive: true, force: false, filter });
  const repo = await openRepository(folder);
  const { name, email } = (await userIdentity(repo)) ?? SHARDYARD_IDENTITY;
  const settings = { 'user.name': name, 'user.email': email, 'commit.gpgSign': 'false' };
  for (const [key, value] of Object.entries(settings)) await gitLine(repo, ['config', key, value]);
  // Otherwise Source Control would list the run's record as dozens of changes that the user never made.
  appendFileSync(path.join(folder, '.gitignore'), `/${DEFAULT_RECORD_FOLDER}/\n`);
  await gitLine(repo, ['add', '--all']);
  await gitLine(repo, ['commit', '--message', 'Start split-bill']);
  writeFileSync(path.join(repo.gitDir, MARKER), '');
}

/** Takes a fresh copy as far as the confirmation, once, as soon as its folder is trusted. */
export function continueExample(workspace: Workspace): vscode.Disposable {
  return workspace.onPlansChanged(async () => {
    const marked = workspace.projects.find(({ repo }) => existsSync(path.join(repo.gitDir, MARKER)));
    const plan = marked?.plans[0];
    if (!plan || !vscode.workspace.isTrusted) return;
    rmSync(path.join(marked.repo.gitDir, MARKER), { force: true });
    await vscode.commands.executeCommand('shardyard.runs.focus');
    await vscode.commands.executeCommand('shardyard.dispatchPlan', vscode.Uri.file(marked.fileOf(plan)));
  });
}
