import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { messageOf, SetupError } from '../base/errors';
import { FREE_SPACE } from '../base/files';
import { inheritedEnvironment } from '../base/process';
import { killGroup } from '../base/process-tree';
import { tail } from '../base/text';
import { gitProgram } from './program';
import { relay } from './relay';

/** Where git runs. Both folders are pinned, so an agent that deletes `.git` cannot aim us elsewhere. */
export interface GitPlace {
  gitDir: string;
  workTree: string;
  /** Holds the objects and refs that it shares with other worktrees. Absent for a submodule. */
  commonDir?: string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  /** Exit codes besides 0 that are answers. */
  accept?: number[];
  /** Ends git, which is then a failure. */
  signal?: AbortSignal;
}

// Shardyard's own bookkeeping must not run the user's hooks, start a watcher or trigger a repack.
const SETTINGS = [`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'core.splitIndex=false', 'gc.auto=0'];
// Hooks that are set in git's configuration run whatever the hooks' folder is.
for (const event of ['post-checkout', 'post-index-change', 'reference-transaction'])
  SETTINGS.push(`hook.${event}.enabled=false`);
// A worktree's path is often longer than the checkout's, and git for Windows stops at 260 characters.
if (process.platform === 'win32') SETTINGS.push('core.longpaths=true');

const FILTER_FAILED = /filter.* failed|: (command )?not found$/m;
const FILTER_ADVICE =
  "\nA filter that .gitattributes asks for did not work. Install its program, or correct it in git's configuration.";

const DISK_FULL = /No space left on device|Disk quota exceeded|Out of diskspace/;

function adviceFor(said: string): string {
  if (DISK_FULL.test(said)) return `\nThe disk is full. ${FREE_SPACE}`;
  return FILTER_FAILED.test(said) ? FILTER_ADVICE : '';
}

let environment: NodeJS.ProcessEnv | undefined;
const sharedEnvironment = () =>
  (environment ??= { ...inheritedEnvironment(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0' });
const pinnedTo = (place: GitPlace) => ({ GIT_DIR: place.gitDir, GIT_WORK_TREE: place.workTree });
const withSettings = (args: string[]) => [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];

export function startGit(place: GitPlace, args: string[], env?: NodeJS.ProcessEnv) {
  const child = spawn(gitProgram(), withSettings(args), {
    cwd: place.workTree,
    env: { ...sharedEnvironment(), ...pinnedTo(place), ...env },
    // Ctrl-C reaches the whole foreground group, and must not end git while it saves an agent's work.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  child.stdin.on('error', () => undefined);
  return child;
}

export function gitFailure(args: string[], stderr: string): SetupError {
  const verb = args.find((word, n) => word !== '-c' && args[n - 1] !== '-c') ?? '';
  const said = tail(stderr);
  return new SetupError(`git ${verb} failed: ${said}${adviceFor(said)}`);
}

async function spawnGit(place: GitPlace, args: string[], { input, env, signal }: GitOptions) {
  signal?.throwIfAborted();
  const child = startGit(place, args, env);
  const end = () => killGroup(child.pid, 'SIGTERM');
  signal?.addEventListener('abort', end);
  child.once('close', () => signal?.removeEventListener('abort', end));
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  child.stdin.end(input);
  await once(child, 'close').catch((error: unknown) => {
    throw new SetupError(`Cannot start git in ${place.workTree}: ${messageOf(error)}.`);
  });
  return {
    exitCode: child.exitCode ?? -1,
    stdout: Buffer.concat(stdout),
    said: Buffer.concat(stderr).toString(),
  };
}

/** Without simple-git, which waits 50 ms on every silent command and hides some exit codes. */
export async function runGit(place: GitPlace, args: string[], options: GitOptions = {}) {
  const { input, env, accept = [], signal } = options;
  const command = [gitProgram(), ...withSettings(args)];
  const relayed =
    input === undefined
      ? await relay(command, place.workTree, sharedEnvironment(), { ...pinnedTo(place), ...env }, signal)
      : undefined;
  const { exitCode, stdout, said } = relayed ?? (await spawnGit(place, args, options));
  if (exitCode !== 0 && !accept.includes(exitCode)) throw gitFailure(args, said);
  return { exitCode, stdout };
}

/** As `gitFields`, for a caller that cannot wait. It blocks the process. */
export function gitFieldsNow(place: GitPlace, args: string[]): string[] {
  const { status, stdout, stderr, error } = spawnSync(gitProgram(), withSettings(args), {
    cwd: place.workTree,
    env: { ...sharedEnvironment(), ...pinnedTo(place) },
    encoding: 'utf8',
    maxBuffer: Infinity,
    windowsHide: true,
  });
  if (status !== 0) throw gitFailure(args, error?.message ?? stderr);
  return stdout.split('\0').slice(0, -1);
}

export async function gitLine(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(place, args, options)).stdout.toString().trimEnd();
}

/** The fields of a command that was given `-z`. */
export async function gitFields(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return (await runGit(place, args, options)).stdout.toString().split('\0').slice(0, -1);
}

export const gitLines = async (place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> =>
  (await gitLine(place, args, options)).split('\n').filter(Boolean);
