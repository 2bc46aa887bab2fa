// An extension of its own, in the same extension host. It takes the steps that bench/editor.ts names, and times them.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

const { executeCommand } = vscode.commands;
const TICK_MS = 2;

/** Before Node 22.19 there is only the figure for all threads. */
function cpuNow() {
  const { user, system } = process.threadCpuUsage?.() ?? process.cpuUsage();
  return (user + system) / 1000;
}

/** How long this thread has waited for a core, and how long a virtual machine's host has paused each core. */
function waitsNow() {
  if (process.platform !== 'linux') return { queued: 0, stolen: [0] };
  const cores = readFileSync('/proc/stat', 'utf8').match(/^cpu\d.*/gm);
  return {
    queued: Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6,
    stolen: cores.map((line) => Number(line.split(' ')[8]) * 10),
  };
}

let gaps = [];

function meter() {
  const look = () => ({ wall: performance.now(), cpu: cpuNow(), ...waitsNow() });
  let then = look();
  setInterval(() => {
    const now = look();
    const wall = now.wall - then.wall;
    // Any core counts, since the thread moves, and garbage collection waits for its helpers.
    const stolen = Math.max(...now.stolen.map((time, core) => time - then.stolen[core]));
    gaps.push({ wall, own: wall - stolen - (now.queued - then.queued), cpu: now.cpu - then.cpu });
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
  /** The gaps between the timer's ticks since this step was last taken. */
  async gaps() {
    await sleep(10 * TICK_MS);
    const longest = (key) => gaps.reduce((most, gap) => Math.max(most, gap[key]), 0);
    const found = { wall: longest('wall'), own: longest('own'), cpu: longest('cpu') };
    gaps = [];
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
