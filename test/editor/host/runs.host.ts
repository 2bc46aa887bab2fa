import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { findProgram } from '../../../src/base/programs';
import { manifestOf, project, RECORD, until } from '../../support/project';
import { scratchFolder, writeFiles } from '../../support/scratch';
import { acceptUntil, cli, openDuringSuite } from './window';

const { executeCommand } = vscode.commands;
const configure = (key, value) => vscode.workspace.getConfiguration().update(key, value, true);
const activeTab = () => vscode.window.tabGroups.activeTabGroup.activeTab?.label;
const git = () => vscode.extensions.getExtension('vscode.git').exports;

/** Runs a command on the run `demo`, and takes the first repository when it asks which. */
async function inFirst(command, ...args) {
  let isDone = false;
  executeCommand(`shardyard.${command}`, 'demo', ...args).then(() => (isDone = true));
  await acceptUntil(() => isDone);
}

describe('two repositories with one run id', () => {
  const shop = project({
    jobs: { a: 'a.txt', b: 'b.txt' },
    script: { b: [{ signal: 'works', wait: 'never' }, { write: { 'b.txt': 'b\n' } }] },
  });
  const till = project({ jobs: { a: 'a.txt' } });
  const link = path.join(scratchFolder(), 'link');
  let dispatched;

  before(async () => {
    symlinkSync(till.dir, link, 'junction');
    dispatched = cli(shop, 'dispatch', 'plan.yaml');
    await Promise.all([cli(till, 'dispatch', 'plan.yaml'), shop.signalled('works')]);
  });
  openDuringSuite(shop.dir, link);
  after(async () => {
    await configure('shardyard.applyMode', undefined);
    await configure('git.path', undefined);
    await configure('git.enabled', false);
  });

  it('pauses and resumes a job of the one that is chosen, with the git of git.path', async () => {
    const tools = scratchFolder('git');
    const real = findProgram('git', tools);
    writeFiles(tools, { git: `#!/bin/sh\necho "$*" >> ${tools}/log\nexec ${real} "$@"\n` });
    await configure('git.path', ['/no/git', `${tools}/git`]);
    await until(() => process.env.SHARDYARD_GIT === `${tools}/git`);
    const before = till.journal();
    await inFirst('pauseJob', 'b');
    await dispatched;
    await inFirst('unpauseJob', 'b');
    await shop.happened('job-landed', 'b');
    await until(() => shop.journal().at(-1).type === 'runner-stopped');
    assert.deepEqual(till.journal(), before);
    // Only the runner resets a worktree.
    assert.match(readFileSync(`${tools}/log`, 'utf8'), / read-tree --reset -u /);
  });

  it('opens the changes of the run as one diff', async () => {
    await inFirst('showChanges');
    await until(() => activeTab() === 'Changes of demo (2 files)', activeTab);
  });

  it('applies it as one commit per job, and leaves the other alone', async () => {
    shop.commit({ 'mine.txt': '' }, 'Mine');
    await configure('shardyard.applyMode', 'commits');
    // Each command above started a runner, and Apply refuses while a late one finds that it has no work.
    await until(() => inFirst('applyRun').then(() => shop.journal().some((it) => it.type === 'applied')));
    const subjects = shop.git('log', '--format=%s').split('\n');
    assert.deepEqual([...subjects.splice(0, 2).sort(), ...subjects], ['Build a', 'Build b', 'Mine', 'Start']);
    assert.equal(till.git('log', '--format=%s'), 'Start');
  });

  it('sees that a reset has taken the run out again, and applies it anew', async () => {
    shop.git('reset', '--hard', 'ORIG_HEAD');
    await shop.happened('unapplied');
    await inFirst('applyRun');
    assert.equal(shop.read('b.txt'), 'b\n');
  });

  it('saves a file of a folder that was opened through a link, before it is read', async () => {
    const document = await vscode.workspace.openTextDocument(path.join(link, 'plan.yaml'));
    const editor = await vscode.window.showTextDocument(document);
    const text = manifestOf({ typed: 'c.txt' }, { run_id: 'next' });
    await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, document.lineCount, 0), text));
    await executeCommand('shardyard.materialize', vscode.Uri.file(path.join(till.dir, 'plan.yaml')));
    assert.match(till.read(`${path.dirname(RECORD)}/next/manifest.yaml`), /id: typed/);
  });

  it("keeps the pool's worktrees out of Source Control", async () => {
    await configure('git.enabled', true);
    const api = await until(() => git().enabled && git().getAPI(1));
    const roots = () => api.repositories.map((it) => it.rootUri.fsPath);
    const pooled = path.join(JSON.parse(shop.read('.git/shardyard-pools.json')).pools[0].folder, '1', 'work');
    await until(() => roots().includes(shop.dir));
    const closed = [];
    const listener = api.onDidCloseRepository((it) => closed.push(it.rootUri.fsPath));
    await executeCommand('shardyard.refresh');
    await api.openRepository(vscode.Uri.file(pooled));
    await until(() => closed.includes(pooled) && !roots().includes(pooled), roots);
    listener.dispose();
    assert.ok(roots().includes(shop.dir));
  });
});
