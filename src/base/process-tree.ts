import { spawnSync } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './errors';
import { unlessMissing } from './files';

/** A live process. Its pid and `started` together are never reused. */
interface ProcessRow {
  pid: number;
  parent: number;
  /** The pid of its session's leader on Linux, and of its group's leader elsewhere. */
  leader: number;
  started: string;
  hasVariable: (name: string, value: string) => boolean;
}

function readProc(file: string): string {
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

let ownStart: number | undefined;

/** A moment shortly before now, for `listProcesses`. The margin is for a process between its fork and its exec. */
function justNow(): number {
  if (process.platform !== 'linux') return 0;
  ownStart ??= Number(findProcess(process.pid)?.started ?? 0);
  return ownStart + (process.uptime() - 1) * TICKS_IN_SECOND;
}

/** Pids are handed out in turn, so one that is in two listings with fewer forks between them is one process. */
const SAME_PROCESS_FORKS = 2000;
let lastListing = { forks: 0, rows: new Map<number, ProcessRow>() };

/** On the whole machine. A sandbox's stand-in for Linux may count none. */
const countForks = () => Number(/^processes (\d+)/m.exec(readProc('stat'))?.[1] ?? 0);

/** May leave out those that started before `since`, which saves reading about most. Empty on Windows. */
function listProcesses(since = 0): ProcessRow[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') return fromPs(['-A']);
  const pids = (unlessMissing(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
  const forks = countForks();
  const known = forks > 0 && forks - lastListing.forks < SAME_PROCESS_FORKS ? lastListing.rows : undefined;
  const rows = pids.flatMap((pid) => {
    const row = known?.get(pid);
    return row && Number(row.started) < since ? row : fromProc(pid);
  });
  lastListing = { forks, rows: new Map(rows.map((row) => [row.pid, row])) };
  return rows.filter(({ started }) => Number(started) >= since);
}

const RECENT_MS = 900;
let recent = { at: -Infinity, rows: [] as ProcessRow[] };

/** For those who poll. Outside Linux each look blocks on `ps`, so they all share one a second. */
function recentProcesses(since = 0): ProcessRow[] {
  if (process.platform === 'linux') return listProcesses(since);
  if (performance.now() - recent.at > RECENT_MS) recent = { rows: listProcesses(), at: performance.now() };
  return recent.rows;
}

const findProcess = (pid: number): ProcessRow | undefined =>
  (process.platform === 'linux' ? fromProc(pid) : fromPs(['-p', String(pid)]))[0];

const PRLIMIT = '/usr/bin/prlimit';
const WATCH_MS = 1000;
const END_WITHIN_MS = 2000;

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return hasCode(error, 'EPERM');
    throw error;
  }
}

/** Looks again just before the signal, since the pid may have changed hands during the search. */
function sendIfSame({ pid, started }: ProcessRow, signal: NodeJS.Signals): void {
  if (findProcess(pid)?.started === started) send(pid, signal);
}

export function killGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  if (leader === undefined) return;
  if (process.platform !== 'win32') send(-leader, signal);
  // The runner has no console, so without `windowsHide` a window would open.
  else spawnSync('taskkill', ['/pid', String(leader), '/T', '/F'], { windowsHide: true });
}

/** The processes that pass the test, with their descendants and the sessions they lead. Never this one. */
function familyOf(all: ProcessRow[], isMember: (row: ProcessRow) => boolean): ProcessRow[] {
  const rows = all.filter(({ pid }) => pid !== process.pid);
  const family = new Set(rows.filter(isMember));
  for (const { pid } of family) {
    for (const row of rows) if (row.parent === pid || row.leader === pid) family.add(row);
  }
  return [...family];
}

/*
 * Linux no longer enforces the limit on file locks, yet hands it down through setsid, a double fork and a
 * cleared environment. So its value serves as a stamp: ten digits for the folder, then eight for the tree.
 */
function folderStamp(folder: string): string {
  return String(1e9 + (createHash('sha256').update(folder).digest().readUInt32BE() % 4e9));
}

const lockLimits = (pid: number) => /^Max file locks +(\w+) +(\w+)/m.exec(readProc(`${pid}/limits`)) ?? [];
const hasStamp = (pid: number, stamp: string) => lockLimits(pid)[1]?.startsWith(stamp) ?? false;

/** When each mark was last found on no process. Whoever has it now has started since. */
const lastClear = new Map<string, number>();

/**
 * Ends every process that inherited this environment variable or, when the value is a folder, belongs to a
 * tree that was started there. That finds those that outlived a killed runner, and never hits a reused pid.
 */
export function killMarked(name: string, value: string): void {
  const stamp = folderStamp(value);
  const [mark, now] = [`${name}=${value}`, justNow()];
  const killed = new Set<number>();
  const isMarked = (row: ProcessRow) => row.hasVariable(name, value) || hasStamp(row.pid, stamp);
  // A process can fork between the look and the kill, so look until nothing new turns up.
  for (const deadline = Date.now() + END_WITHIN_MS; Date.now() < deadline;) {
    const found = familyOf(listProcesses(lastClear.get(mark)), isMarked).filter(
      ({ pid }) => !killed.has(pid),
    );
    if (found.length + killed.size === 0) lastClear.set(mark, now);
    if (found.length === 0) return;
    for (const row of found) {
      sendIfSame(row, 'SIGKILL');
      killed.add(row.pid);
    }
  }
}

/** One program and all that it starts, wherever they move to. */
export class ProcessTree {
  /** Goes before the program's command. Empty where processes cannot be stamped. */
  readonly launcher: string[];
  readonly env: Record<string, string>;
  private readonly stamp: string;
  private readonly variable: string;
  private readonly since = justNow();
  private known = new Map<number, string>();
  private readonly watch?: NodeJS.Timeout;

  constructor(folder: string) {
    this.stamp = `${folderStamp(folder)}${randomInt(1e7, 1e8)}`;
    // A name of its own, so that a tree inside this one keeps both marks.
    this.variable = `SHARDYARD_TREE_${this.stamp}`;
    this.env = { [this.variable]: '1' };
    const canStamp = lockLimits(process.pid)[2] === 'unlimited' && existsSync(PRLIMIT);
    this.launcher = canStamp ? [PRLIMIT, `--locks=${this.stamp}:`, '--'] : [];
    // Without a stamp, a child that clears its environment is known only if seen while its parent lives.
    if (!canStamp) this.watch = setInterval(() => this.members(recentProcesses), WATCH_MS).unref();
  }

  /** Signals the processes outside the program's own session, which a signal to its group does not reach. */
  signalDetached(leader: number | undefined, signal: NodeJS.Signals): void {
    for (const row of this.members()) if (row.leader !== leader) sendIfSame(row, signal);
  }

  /** Resolves once all are gone, or after two seconds if one cannot be killed. */
  async end(): Promise<void> {
    clearInterval(this.watch);
    for (const deadline = Date.now() + END_WITHIN_MS; Date.now() < deadline;) {
      const members = this.members();
      if (members.length === 0) return;
      for (const row of members) sendIfSame(row, 'SIGKILL');
      await sleep(5);
    }
  }

  private members(list = listProcesses): ProcessRow[] {
    const members = familyOf(
      list(this.since),
      (row) =>
        this.known.get(row.pid) === row.started ||
        hasStamp(row.pid, this.stamp) ||
        row.hasVariable(this.variable, '1'),
    );
    this.known = new Map(members.map(({ pid, started }) => [pid, started]));
    return members;
  }
}

/** Tells a live process from a later one with the same pid. Undefined once it has ended. */
export function processIdentity(pid: number): string | undefined {
  if (!send(pid, 0)) return undefined;
  if (process.platform === 'win32') return 'running';
  const started = findProcess(pid)?.started;
  return started && `${readProc('sys/kernel/random/boot_id').trim()}:${started}`;
}
