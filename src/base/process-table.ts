import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { unlessMissing } from './files';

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

const TICKS_IN_SECOND = 100;
/** No system goes through all its pids in this time, so a pid in two listings so close is one process. */
const SAME_PROCESS_MS = 500;

let ownStart: number | undefined;
let lastListing = { at: -Infinity, starts: new Map<number, number>() };

/** A moment shortly before now, for `listProcesses`. The margin is for a process between its fork and its exec. */
export function justNow(): number {
  if (process.platform !== 'linux') return 0;
  ownStart ??= Number(findProcess(process.pid)?.started ?? 0);
  return ownStart + (process.uptime() - 1) * TICKS_IN_SECOND;
}

/** May leave out those that started before `since`, which saves reading about most. Empty on Windows. */
export function listProcesses(since = 0): ProcessRow[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') return fromPs(['-A']);
  const [at, starts] = [Date.now(), new Map<number, number>()];
  const pids = (unlessMissing(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
  const known = Math.abs(Date.now() - lastListing.at) < SAME_PROCESS_MS ? lastListing.starts : undefined;
  lastListing = { at, starts };
  return pids.flatMap((pid) => {
    const before = known?.get(pid) ?? Infinity;
    const rows = before < since ? [] : fromProc(pid);
    const start = before < since ? before : Number(rows[0]?.started ?? Infinity);
    starts.set(pid, start);
    return start < since ? [] : rows;
  });
}

const RECENT_MS = 900;
let recent = { at: -Infinity, rows: [] as ProcessRow[] };

/** For those who poll. Outside Linux each look blocks on `ps`, so they all share one a second. */
export function recentProcesses(since = 0): ProcessRow[] {
  if (process.platform === 'linux') return listProcesses(since);
  if (performance.now() - recent.at > RECENT_MS) recent = { rows: listProcesses(), at: performance.now() };
  return recent.rows;
}

export const findProcess = (pid: number): ProcessRow | undefined =>
  (process.platform === 'linux' ? fromProc(pid) : fromPs(['-p', String(pid)]))[0];
