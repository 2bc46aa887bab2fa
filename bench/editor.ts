// Activation, and the extension host's longest stall, with the packaged extension in a real VS Code.
// SHARDYARD_PROFILE names a file for a CPU profile of the extension host in the last round.
import { buildSync } from 'esbuild';
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { tryLock } from '../src/base/lock';
import { openRepository } from '../src/git/repository';
import { Run } from '../src/run/store/run';
import { graphPage, workbench } from '../test/editor/workbench';
import { chromiumPath } from '../scripts/tools.mjs';
import { launchEditor } from '../test/support/code-server';
import { packageExtension } from '../test/support/installed-extension';
import { until } from '../test/support/project';
import { scratchFolder, writeFiles } from '../test/support/scratch';
import { workspaceFile } from '../test/support/workspace-file';
import { FINDINGS, JOBS, longRun } from './editor/long-run';

const [ACTIVATION_MS, STALL_MS] = [100, 50];
/** Otherwise code-server has the extension host search the machine's processes for open ports. */
const SETTINGS = { 'remote.autoForwardPorts': false, 'remote.autoForwardPortsSource': 'output' };
const ROUNDS = 3;
const PATIENCE_MS = 90_000;
const [WRITES, WRITE_EVERY_MS] = [400, 50];
/** One job from each part of the Runs view, which opens them all. */
const SPREAD = Array.from({ length: JOBS / 100 }, (_, part) => `task-${part * 100}`).reverse();

function buildProbe() {
  const folder = scratchFolder('probe');
  const manifest = {
    name: 'probe',
    publisher: 'bench',
    version: '1.0.0',
    engines: { vscode: '^1.100.0' },
    main: 'probe.js',
    activationEvents: ['onStartupFinished'],
  };
  writeFiles(folder, { 'package.json': JSON.stringify(manifest) });
  const entryPoints = [path.join(__dirname, 'editor/probe.ts')];
  buildSync({ entryPoints, outdir: folder, bundle: true, platform: 'node', external: ['vscode'] });
  const [draft, order, answer] = ['order.draft', 'order', 'answer'].map((name) => path.join(folder, name));
  async function ask(...step) {
    writeFileSync(draft, JSON.stringify(step));
    renameSync(draft, order);
    await until(
      () => existsSync(answer),
      () => `the step ${step.join(' ')}`,
    );
    const { value, error } = JSON.parse(readFileSync(answer, 'utf8'));
    rmSync(answer);
    if (error) throw new Error(error);
    return value;
  }
  return { folder, ask };
}

const listed = (times) => `${times.map(Math.round).join(', ')} ms`;

function report(title, times, limit, more = '') {
  const verdict = Math.max(...times) < limit ? '' : '  OVER THE LIMIT';
  console.log(`${title.padEnd(12)}${listed(times)}${more}${verdict}`);
  if (verdict) process.exitCode = 1;
}

function reportAll(rounds) {
  const each = (figure) => rounds.map(figure);
  const ready = `; ready for commands after ${listed(each((it) => it.ready))}`;
  report(
    'Activation',
    each((it) => it.activation),
    ACTIVATION_MS,
    ready,
  );
  console.log('The longest stall of each round, by the clock:');
  for (const step of Object.keys(rounds[0].gaps)) {
    // The code is loaded in one go, so that stall has the limit of activation.
    report(
      step,
      each((it) => it.gaps[step]),
      step === 'Loading' ? ACTIVATION_MS : STALL_MS,
    );
  }
}

/** Loading the code plus the call of `activate`, as VS Code shows it. */
async function reportedActivation(editor) {
  await editor.runCommand('Developer: Show Running Extensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Shardyard' });
  return Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())[1]);
}

async function measure(editor, { repo, start, work, end }) {
  const { folder, ask } = buildProbe();
  const { page } = editor;
  const ui = workbench(page);
  const run = new Run(await openRepository(repo.dir), 'demo');
  const workspace = workspaceFile();
  const probe = `vscode-remote://${editor.host}${pathToFileURL(folder).pathname}`;
  const graph = graphPage(page);
  const show = async () => {
    workspace.hold(repo.dir);
    await ask('folders', 2);
    await ask('show', SPREAD);
    await graph.getByText('task-0', { exact: true }).first().waitFor({ state: 'attached' });
  };
  const seeAll = async () => {
    await ask('diagnostics', FINDINGS);
    await ui.row('Runs', /^task-0:.*done/).waitFor({ timeout: PATIENCE_MS });
    // One disagreement in each job, and the card for the confirmed findings.
    await ui.status(`${JOBS + 1} decisions`).waitFor({ timeout: PATIENCE_MS });
    await sleep(1500);
  };

  await editor.open({
    workspace: workspace.file,
    payload: JSON.stringify([['extensionDevelopmentPath', probe]]),
  });
  await ask('folders', 1);
  await sleep(3000);
  if (process.env.SHARDYARD_PROFILE) await ask('startProfile');
  await ask('gaps');
  const ready = await ask('activate');
  const gaps = { Loading: await ask('gaps') };
  const activation = await reportedActivation(editor);
  await ask('closeEditors');

  writeFileSync(run.journal, `${start}${work.join('\n')}\n${end}`);
  await ask('gaps');
  await show();
  await seeAll();
  gaps.Opening = await ask('gaps');

  await ask('closeEditors');
  workspace.hold();
  await ask('diagnostics', 0);
  gaps.Closing = await ask('gaps');

  writeFileSync(run.journal, start);
  const lock = tryLock(run.lock);
  await show();
  const size = Math.ceil(work.length / WRITES);
  for (let at = 0; at < work.length; at += size) {
    appendFileSync(run.journal, `${work.slice(at, at + size).join('\n')}\n`);
    await sleep(WRITE_EVERY_MS);
  }
  appendFileSync(run.journal, end);
  lock.release();
  await seeAll();
  gaps.Following = await ask('gaps');
  if (process.env.SHARDYARD_PROFILE) await ask('saveProfile', path.resolve(process.env.SHARDYARD_PROFILE));
  return { activation, ready, gaps };
}

async function main() {
  const run = await longRun();
  console.log(`${JOBS} jobs, ${FINDINGS} findings, ${run.work.length} events`);
  const vsix = packageExtension();
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const editor = await launchEditor({ vsix, settings: SETTINGS, browserPath: chromiumPath() });
    try {
      rounds.push(await measure(editor, run));
    } finally {
      await workbench(editor.page).screenshot('bench');
      await editor.close();
    }
  }
  reportAll(rounds);
}

void main();
