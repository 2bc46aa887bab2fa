import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { listFolder } from './files';

/** A live process. Its pid and `started` together are never reused. */
export interface ProcessRow {
  pid: number;
  parent: number;
  /** The pid of its session's leader on Linux, and of its group's leader elsewhere. */
  leader: number;
  started: string;
  hasVariable: (name: string, value: string) => boolean;
}

export function readProc(file: string): string {
  try {
    return readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    // The process is gone, or is another user's.
    return '';
  }
}

function fromProc(pid: number): ProcessRow[] {
  const stat = readProc(`${pid}/stat`);
  const [state, parent, , session, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || state === 'Z') return [];
  const hasVariable = (name: string, value: string) =>
    `\0${readProc(`${pid}/environ`)}`.includes(`\0${name}=${value}\0`);
  return [{ pid, parent: Number(parent), leader: Number(session), started: rest[15] ?? '', hasVariable }];
}

const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm;

/** On macOS, -E puts the environment after the command. */
function fromPs(selection: string[]): ProcessRow[] {
  const environment = process.platform === 'darwin' ? ['-E'] : [];
  const args = [...selection, ...environment, '-ww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('/bin/ps', args, { encoding: 'utf8', env, maxBuffer: 2 ** 26 });
  if (error) return [];
  return [...stdout.matchAll(PS_ROW)].map(([, pid, parent, group, started = '', command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    started,
    hasVariable: (name, value) => `${command} `.includes(` ${name}=${value} `),
  }));
}

/** Empty on Windows. */
export function listProcesses(): ProcessRow[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') return fromPs(['-A']);
  return listFolder('/proc').map(Number).filter(Number.isInteger).flatMap(fromProc);
}

export const findProcess = (pid: number): ProcessRow | undefined =>
  (process.platform === 'linux' ? fromProc(pid) : fromPs(['-p', String(pid)]))[0];
