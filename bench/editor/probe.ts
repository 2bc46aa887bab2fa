// An extension of its own, in the same extension host. It takes the steps that bench/editor.ts names, and times them.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

const { executeCommand } = vscode.commands;
const TICK_MS = 2;

let longestGap = 0;

function meter() {
  let then = performance.now();
  setInterval(() => {
    const now = performance.now();
    longestGap = Math.max(longestGap, now - then);
    then = now;
  }, TICK_MS);
}

const shown = new Map();
const profiler = new Session();

const steps = {
  async activate() {
    const started = performance.now();
    await vscode.extensions.getExtension('shardyard.shardyard').activate();
    return performance.now() - started;
  },
  async show(jobs) {
    await executeCommand('shardyard.refresh');
    await executeCommand('workbench.actions.view.problems');
    await executeCommand('shardyard.showGraph', 'demo');
    for (const job of jobs) await executeCommand('shardyard.revealJob', 'demo', job);
  },
  async folders(count) {
    while (vscode.workspace.workspaceFolders.length !== count) await sleep(20);
  },
  async diagnostics(count) {
    while ([...shown.values()].reduce((sum, it) => sum + it, 0) !== count) await sleep(100);
  },
  closeEditors: () => executeCommand('workbench.action.closeAllEditors'),
  /** The longest gap between the timer's ticks since this step was last taken. */
  async gaps() {
    await sleep(10 * TICK_MS);
    const found = longestGap;
    longestGap = 0;
    return found;
  },
  async startProfile() {
    profiler.connect();
    await profiler.post('Profiler.enable');
    await profiler.post('Profiler.start');
  },
  async saveProfile(file) {
    writeFileSync(file, JSON.stringify((await profiler.post('Profiler.stop')).profile));
  },
};

async function serve(folder) {
  const [order, draft, answer] = ['order', 'answer.draft', 'answer'].map((name) => path.join(folder, name));
  for (; ; await sleep(20)) {
    if (!existsSync(order)) continue;
    const [name, argument] = JSON.parse(readFileSync(order, 'utf8'));
    rmSync(order);
    const outcome = await steps[name](argument).then(
      (value) => ({ value }),
      (error) => ({ error: String(error) }),
    );
    writeFileSync(draft, JSON.stringify(outcome));
    renameSync(draft, answer);
  }
}

export function activate({ extensionPath }) {
  meter();
  vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    for (const uri of uris) shown.set(uri.toString(), vscode.languages.getDiagnostics(uri).length);
  });
  void serve(extensionPath);
}
