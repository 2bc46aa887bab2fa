import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { hasCode } from './errors';
import { listFolder } from './files';

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return hasCode(error, 'EPERM');
    throw error;
  }
}

function readProc(file: string): string | undefined {
  try {
    return readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    // The process is gone, or is another user's.
    return undefined;
  }
}

export function killGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  if (leader === undefined) return;
  if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(leader), '/T', '/F']);
  else send(-leader, signal);
}

/**
 * Ends every process that inherited this environment variable, which finds those that left their group
 * or outlived a killed runner, and can never hit a reused pid. Only Linux can be asked.
 */
export function killMarked(name: string, value: string): void {
  if (process.platform !== 'linux') return;
  const killed = new Set([String(process.pid)]);
  const isMarked = (pid: string) =>
    /^\d+$/.test(pid) &&
    !killed.has(pid) &&
    `\0${readProc(`${pid}/environ`) ?? ''}`.includes(`\0${name}=${value}\0`);
  // A process can fork between the look and the kill, so look until nothing new turns up.
  for (let found; (found = listFolder('/proc').filter(isMarked)).length > 0;) {
    for (const pid of found) {
      send(Number(pid), 'SIGKILL');
      killed.add(pid);
    }
  }
}

/** Tells a live process from a later one with the same pid. Undefined once it has ended. */
export function processIdentity(pid: number): string | undefined {
  if (!send(pid, 0)) return undefined;
  if (process.platform === 'win32') return 'running';
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env });
    return stdout.trim() || undefined;
  }
  const stat = readProc(`${pid}/stat`);
  const [state, ...fields] = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? ['Z'];
  const startTime = fields[18] ?? '';
  return state === 'Z' ? undefined : `${readProc('sys/kernel/random/boot_id')?.trim() ?? ''}:${startTime}`;
}
