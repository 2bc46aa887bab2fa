import { spawn, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import { AS_NODE, GUARD_PROGRAM } from '../../../agents/guard/command';
import { processIdentity } from '../../../base/process-tree';

const WATCHDOG = path.join(path.dirname(GUARD_PROGRAM), 'watchdog.js');

/** Starts the process that stops this worker's agents, and saves their work, if the worker is killed or crashes. */
export function startWatchdog(worker: string, log: (line: string) => void): ChildProcess {
  const args = [WATCHDOG, worker, String(process.pid), processIdentity(process.pid) ?? ''];
  const watchdog = spawn(process.execPath, args, {
    env: { ...process.env, ...AS_NODE },
    stdio: ['pipe', 'ignore', 'ignore'],
    // A signal to the worker's whole group must not end it too.
    detached: true,
    windowsHide: true,
  });
  watchdog.on('error', ({ message }) => log(`If this worker is killed, its agents will go on: ${message}`));
  watchdog.unref();
  return watchdog;
}
