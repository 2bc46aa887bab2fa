import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { runProcess } from '../base/process';
import { findProgram } from '../base/programs';
import { tail } from '../base/text';
import { hasShell, type PreparedCall } from './adapter';
import { DELEGATE_PROGRAM } from './delegation/server';
import { GUARD_PROGRAM } from './guard/command';

const CONFINED = [
  ...['--ro-bind', '/', '/'],
  ...['--dev', '/dev'],
  ...['--proc', '/proc'],
  ...['--cap-drop', 'ALL'],
  '--unshare-pid',
  '--unshare-ipc',
  '--die-with-parent',
];

const bubblewrap = () => findProgram('bwrap', '/');

/** Why `sandbox: true` cannot work here. */
export async function sandboxProblem(wayOut = 'or remove "sandbox: true"'): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    return `The sandbox needs Linux, and this is ${process.platform}. Run in a Linux container or WSL 2, ${wayOut}.`;
  }
  const program = bubblewrap();
  if (!program) return `The sandbox needs bwrap, which is not on PATH. Install bubblewrap, ${wayOut}.`;
  const probe = [program, ...CONFINED, '--', '/bin/sh', '-c', ':'];
  const { exitCode, stderr } = await runProcess(probe, { cwd: '/', timeoutMs: 10_000 });
  if (exitCode === 0) return undefined;
  return `${program} cannot make a sandbox here (${tail(stderr, 300)}). Allow user namespaces, ${wayOut}.`;
}

/** The sandbox has an empty /tmp. What the call needs from the real one comes back read-only. */
function neededFromTmp(command: string[], { cwd, folder, environment }: PreparedCall): string[] {
  const { HOME = '', PATH = '' } = environment;
  const needed = [
    ...command,
    ...PATH.split(path.delimiter),
    HOME,
    cwd,
    folder,
    process.execPath,
    GUARD_PROGRAM,
    DELEGATE_PROGRAM,
  ];
  const tops = needed
    .filter((file) => path.isAbsolute(file) && existsSync(file))
    .flatMap((file) => [file, realpathSync(file)])
    .flatMap((file) => /^\/tmp\/[^/]+/.exec(file) ?? []);
  return [...new Set(tops)];
}

const mounts = (option: string, files: string[]) => files.flatMap((file) => [option, file, file]);

/** `command`, able to write only to the state folders and, for an agent with a shell, the worktree. */
export async function sandboxed(command: string[], call: PreparedCall, state: string[]): Promise<string[]> {
  const problem = await sandboxProblem();
  if (problem) throw new SetupError(problem);
  for (const folder of state) mkdirSync(folder, { recursive: true });
  const worktree = realpathSync(call.cwd);
  return [
    bubblewrap() ?? 'bwrap',
    ...CONFINED,
    ...['--tmpfs', '/tmp', '--setenv', 'TMPDIR', '/tmp'],
    ...mounts('--ro-bind', neededFromTmp(command, call)),
    ...mounts(
      '--bind',
      [...state, call.folder].map((folder) => realpathSync(folder)),
    ),
    ...mounts(hasShell(call) ? '--bind' : '--ro-bind', [worktree]),
    // It says which repository's configuration git obeys when it is next run here, outside the sandbox.
    ...mounts('--ro-bind-try', [path.join(worktree, '.git')]),
    ...['--chdir', call.cwd, '--'],
    ...command,
  ];
}
