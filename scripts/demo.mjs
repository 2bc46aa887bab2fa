import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { installVsix, startCodeServer } from './code-server.mjs';
import { copyExample, EXAMPLE_PLAN } from './example.mjs';
import { projectRoot } from './install.mjs';
import { onPath } from './tools.mjs';
import { writeVsix } from './vsix.mjs';

const WAITING_FOR_DECISION = 3;

function prepare(scratch) {
  console.log('The implementer and both reviewers of this example are scripted, and call no model.');
  console.log('All else is the real engine: git worktrees, gates, ESLint, consensus and merge.');
  return {
    folder: copyExample(scratch),
    env: { ...process.env, SHARDYARD_HOME: path.join(scratch, 'state') },
  };
}

/** This and `openInEditor` work in the folder `scratch`, and give an exit code. */
export function runInTerminal(scratch, cli = path.join(projectRoot, 'dist/cli.js')) {
  const { folder: cwd, env } = prepare(scratch);
  const node = (args, stdio = 'inherit') =>
    spawnSync(process.execPath, args, { cwd, env, stdio, encoding: 'utf8' });
  const shardyard = (...args) => {
    console.log(`\n$ shardyard ${args.join(' ')}`);
    return node([cli, ...args]).status ?? 1;
  };
  const ask = (...args) => JSON.parse(node([cli, ...args, '--json'], 'pipe').stdout);

  let code = shardyard('dispatch', EXAMPLE_PLAN, '--yes');
  const run = ask('status').runs?.[0]?.run_id;
  if (code === WAITING_FOR_DECISION && !(process.stdin.isTTY && process.stdout.isTTY)) {
    console.log('\nThere is no terminal to ask on, so the example drops the stray changes.');
    const blocked = Object.entries(ask('status', run).jobs).filter(([, job]) => job.status === 'blocked');
    for (const [id] of blocked) shardyard('drop', run, id);
    code = shardyard('dispatch', run);
  }
  code ||= shardyard('apply', run);
  if (code === 0) {
    console.log('\n$ node src/cli.js trip.txt');
    code = node(['src/cli.js', 'trip.txt']).status ?? 1;
  }
  console.log(`\nThe scratch repository is ${cwd}. There, "shardyard" is: node ${cli}`);
  return code;
}

export async function openInEditor(scratch) {
  const { folder, env } = prepare(scratch);
  const state = path.join(scratch, 'editor');
  const advice = 'Trust the folder, open Shardyard in the activity bar, and click "Dispatch plan".';
  const code = onPath('code');
  if (code) {
    console.log(advice);
    // With data of its own it is a new instance, which gets this environment; a running one would not.
    const args = ['--user-data-dir', state, `--extensionDevelopmentPath=${projectRoot}`, folder];
    const { default: spawn } = await import('cross-spawn');
    return spawn.sync(code, args, { env, stdio: 'inherit' }).status ?? 1;
  }
  const vsix = path.join(scratch, 'shardyard.vsix');
  writeVsix(vsix);
  installVsix(state, vsix, env);
  const { url } = await startCodeServer(state, { env });
  console.log(
    '"code" is not on PATH, so VS Code is served to your browser, on this machine only and with no password.',
  );
  console.log(`Open ${url}?${new URLSearchParams({ folder })}\n${advice} Ctrl-C ends the server.`);
  return 0;
}
