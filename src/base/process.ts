import crossSpawn from 'cross-spawn';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf, SetupError } from './errors';
import { killGroup, ProcessTree } from './process-tree';
import { readOnlyLauncher, type Protection } from './read-only';
import { TextTail } from './text-tail';

/** A list is a program with its arguments. A string is a line for the shell, so only the user may write one. */
export type Command = string | readonly string[];

interface ProcessOptions {
  cwd: string;
  /** Added to the inherited environment. */
  env?: NodeJS.ProcessEnv;
  /** A function is handed stdin, and closes it itself. */
  input?: string | ((stdin: Writable) => void);
  /** Also ends descendants that left the process group. It costs a search of all processes. */
  wholeTree?: boolean;
  protection?: Protection;
  signal?: AbortSignal;
  timeoutMs?: number;
  onStdout?: (text: string) => void;
  onStderr?: (text: string) => void;
  /** How many characters to keep from the end of each stream. */
  keep?: number;
}

export interface ProcessResult {
  /** Null when a signal ended it. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** The start of stdout was dropped, so it must not be read as a whole answer. */
  truncated: boolean;
}

const CHECK_PROGRAM = 'Check that it is installed and executable.';
const KEEP_CHARS = 16 * 1024 * 1024;
const KEEP_STDERR_CHARS = 1024 * 1024;
const TERMINATE_GRACE_MS = 2000;
const DRAIN_GRACE_MS = 1000;
/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const LAUNCH_FAILURE = /^(?:prlimit|bwrap): (?:failed to execute |execvp )?(.+)\n$/;
/** What bubblewrap exits with when its program gets SIGKILL or SIGTERM. */
const KILLED = [137, 143];

// The first would start Electron apps as plain Node, and the second is the editor's sign-in, lent to the runner alone.
// The rest, set by git hooks, would aim git at the user's checkout.
const NOT_INHERITED =
  /^(ELECTRON_RUN_AS_NODE|SHARDYARD_GITHUB_TOKEN|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX))$/;

export function inheritedEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));
}

export function formatCommand(command: Command): string {
  if (typeof command === 'string') return command;
  return command.map((word) => (/^[\w@%+=:,./{}-]+$/.test(word) ? word : JSON.stringify(word))).join(' ');
}

/**
 * Runs a program in a process group of its own, which ends with it.
 * Throws a SetupError when it cannot start; any exit, and an abort, is a result.
 */
export async function runProcess(command: Command, options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, signal, input, keep = KEEP_CHARS } = options;
  if (process.platform === 'win32' && typeof command === 'string' && command.trim().includes('\n'))
    throw new SetupError('cmd.exe would run only the first line of this command. Join its lines with &&.');
  const bubblewrap = options.protection ? await readOnlyLauncher(options.protection) : [];
  const isWrapped = bubblewrap.length > 0;
  const tree = options.wholeTree ? new ProcessTree(cwd) : undefined;
  const shell = typeof command === 'string' && !isWrapped;
  const launcher = shell ? [] : [...(tree?.launcher ?? []), ...bubblewrap];
  const words = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const [program = '', ...args] = shell ? [command] : [...launcher, ...words];
  let child: ChildProcess;
  try {
    // On Windows, cross-spawn reports any shell line that exits with 1 as a program that was not found.
    child = (shell ? spawn : crossSpawn)(program, args, {
      cwd,
      env: { ...inheritedEnvironment(), PWD: cwd, ...options.env, ...tree?.env },
      shell,
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
  } catch (error) {
    // Node throws some failures, such as arguments that are too long, and emits the others.
    await tree?.end();
    throw cannotStart(command, cwd, error);
  }
  const stdout = capture(child.stdout, keep, options.onStdout);
  const stderr = capture(child.stderr, Math.min(keep, KEEP_STDERR_CHARS), options.onStderr);
  // A program may exit without reading its input.
  const stdin = child.stdin?.on('error', () => undefined);
  if (typeof input !== 'function') stdin?.end(input);
  else if (stdin) input(stdin);
  const closed = new Promise((resolve) => child.once('close', resolve));

  let timedOut = false;
  const timers: NodeJS.Timeout[] = [];
  let grace: Promise<unknown> | undefined;
  const stop = () => {
    grace ??= sleep(TERMINATE_GRACE_MS, undefined, { ref: false });
    tree?.signalDetached(child.pid, 'SIGTERM');
    killGroup(child.pid, 'SIGTERM');
    timers.push(setTimeout(() => killGroup(child.pid, 'SIGKILL'), TERMINATE_GRACE_MS));
  };
  const timeOut = () => {
    timedOut = true;
    stop();
  };
  if (options.timeoutMs !== undefined)
    timers.push(setTimeout(timeOut, Math.min(options.timeoutMs, MAX_TIMER_MS)));
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);

  try {
    await once(child, 'exit');
    // Bubblewrap ends at the first signal, while its program may still be saving its state.
    if (isWrapped && grace) await Promise.race([closed, grace]);
  } catch (error) {
    throw cannotStart(command, cwd, error);
  } finally {
    timers.forEach(clearTimeout);
    signal?.removeEventListener('abort', stop);
    // Windows has no groups: a pid that has exited leads to nothing, or to an unrelated process.
    if (process.platform !== 'win32') killGroup(child.pid, 'SIGKILL');
    await tree?.end();
  }
  // A descendant that left the group can hold the pipes open for ever.
  await Promise.race([closed, sleep(DRAIN_GRACE_MS, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();
  const unstarted = launcher.length > 0 && child.exitCode !== 0 && LAUNCH_FAILURE.exec(stderr.text);
  if (unstarted) throw new SetupError(`Cannot start ${unstarted[1] ?? ''}. ${CHECK_PROGRAM}`);
  return {
    exitCode: isWrapped && KILLED.includes(child.exitCode ?? 0) ? null : child.exitCode,
    stdout: stdout.text,
    stderr: stderr.text,
    timedOut,
    truncated: stdout.total > keep,
  };
}

function cannotStart(command: Command, cwd: string, error: unknown): SetupError {
  const missing = existsSync(cwd) ? 'it was not found' : `the folder ${cwd} does not exist`;
  const cause = hasCode(error, 'ENOENT') ? missing : messageOf(error);
  return new SetupError(
    `Cannot start ${typeof command === 'string' ? command : (command[0] ?? '')}: ${cause}.`,
  );
}

function capture(stream: Readable | null, keep: number, listener?: (text: string) => void) {
  const captured = new TextTail(keep);
  stream?.setEncoding('utf8').on('data', (text: string) => {
    captured.add(text);
    listener?.(text);
  });
  return captured;
}

/** How a process ended, as the end of a sentence that starts with its name. */
export function describeExit({ exitCode, timedOut }: ProcessResult): string {
  if (timedOut) return 'ran out of time';
  return exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
}
