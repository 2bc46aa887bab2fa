import { tmpdir } from 'node:os';
import { runProcess } from '../base/process';
import { findProgram } from '../base/programs';
import { tail } from '../base/text';

const WAY_OUT = 'or remove "sandbox: true"';

const CONFINED = [
  ...['--ro-bind', '/', '/'],
  ...['--dev', '/dev'],
  ...['--proc', '/proc'],
  ...['--cap-drop', 'ALL'],
  '--unshare-pid',
  '--unshare-ipc',
  '--die-with-parent',
];

const bubblewrap = () => findProgram('bwrap', tmpdir());

/** Why `sandbox: true` cannot work here. */
export async function sandboxProblem(): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    return `The sandbox needs Linux, and this is ${process.platform}. Run in a Linux container or WSL 2, ${WAY_OUT}.`;
  }
  const program = bubblewrap();
  if (!program) return `The sandbox needs bwrap, which is not on PATH. Install bubblewrap, ${WAY_OUT}.`;
  const probe = [program, ...CONFINED, '--', '/bin/sh', '-c', ':'];
  const { exitCode, stderr } = await runProcess(probe, { cwd: '/', timeoutMs: 10_000 });
  if (exitCode === 0) return undefined;
  return `${program} cannot make a sandbox here (${tail(stderr, 300)}). Allow user namespaces, ${WAY_OUT}.`;
}
