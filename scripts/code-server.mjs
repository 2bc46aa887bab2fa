import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeServerProgram } from './tools.mjs';

/** The command of a code-server that keeps all its state in one folder, away from the user's own. */
export const codeServerCommand = (state) => [
  ...codeServerProgram(),
  ...['--user-data-dir', path.join(state, 'data')],
  ...['--extensions-dir', path.join(state, 'extensions')],
  ...['--config', path.join(state, 'config.yaml')],
];

export function installVsix(state, vsix, env = process.env) {
  const [program, ...args] = codeServerCommand(state);
  execFileSync(program, [...args, '--install-extension', vsix, '--force'], {
    env: { ...env, EXTENSIONS_GALLERY: '{}' },
    stdio: 'pipe',
  });
}

/** A signal would also find the dead that nobody has reaped, which in a container can be for ever. */
function groupIsAlive(leader) {
  const table = execFileSync('ps', ['-A', '-o', 'pgid=,stat='], { encoding: 'utf8' });
  return new RegExp(`^ *${leader} +[^Z ]`, 'm').test(table);
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Serves the workbench on loopback, with no password, until `stop` is called or this process ends.
 * Stopping ends the server's process group: its extension hosts, but nothing that they detached.
 */
export async function startCodeServer(state, { env = process.env, port = 0, args = [] } = {}) {
  const [program, ...base] = codeServerCommand(state);
  const serve = ['--auth', 'none', '--bind-addr', `127.0.0.1:${port}`];
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override'];
  const server = spawn(program, [...base, ...serve, ...quiet, '--disable-proxy', ...args], {
    // Without VSCODE_CLI, extensions get the PATH of a login shell instead of this one.
    env: { ...env, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const closed = once(server, 'close');

  const exitOn = (signal) => process.exit(128 + constants.signals[signal]);
  const kill = () => {
    process.off('exit', kill);
    for (const signal of SIGNALS) process.off(signal, exitOn);
    try {
      process.kill(-server.pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  process.on('exit', kill);
  for (const signal of SIGNALS) process.on(signal, exitOn);

  let log = '';
  const url = await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (text) => {
        log = (log + text).slice(-10_000);
        const address = /HTTP server listening on (http:\S+\/)\s/.exec(log)?.[1];
        if (address) resolve(address);
      });
    }
    closed.then(() => reject(new Error(`code-server did not start:\n${log}`)), reject);
  });
  return {
    url,
    async stop() {
      kill();
      while (groupIsAlive(server.pid)) await sleep(20);
      await closed;
    },
  };
}
