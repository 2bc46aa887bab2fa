import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal, SetupError } from '../../base/errors';
import { inheritedEnvironment } from '../../base/process';
import { redact } from '../../base/secrets';
import { TextTail } from '../../base/text-tail';
import type { GitOptions, GitPlace } from '../plumbing';
import { gitProgram } from '../program';

const KEEP_CHARS = 4000;
const DRAIN_GRACE_MS = 1000;

interface UserGitOptions extends Pick<GitOptions, 'input' | 'env'> {
  signal?: AbortSignal;
  /** Out of reach of Ctrl-C, which can make git leave a lock behind. It then has no terminal. */
  shielded?: boolean;
}

/**
 * Runs git as the user would: with their hooks, their signing and credential helpers, and their terminal for a
 * passphrase. simple-git would drop GIT_SSH_COMMAND and its like, and take a hook's silent refusal for success.
 * Throws a Refusal that starts with `failure` and ends with what git said.
 */
export async function gitAsUser(
  repo: GitPlace,
  args: string[],
  failure: string,
  { input, env, signal, shielded = false }: UserGitOptions = {},
): Promise<string> {
  const child = spawn(gitProgram(), args, {
    cwd: repo.workTree,
    env: { ...inheritedEnvironment(), ...env },
    windowsHide: true,
    signal,
    detached: shielded && process.platform !== 'win32',
  });
  let stdout = '';
  const said = new TextTail(KEEP_CHARS);
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => said.add(text));
  child.stdin.on('error', () => undefined).end(input);
  const closed = new Promise((resolve) => child.once('close', resolve));
  await once(child, 'exit').catch((error: unknown) => {
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    signal?.throwIfAborted();
    throw new SetupError(`Cannot start git in ${repo.workTree}: ${messageOf(error)}.`);
  });
  // What a hook leaves running in the background holds the pipes open.
  await Promise.race([closed, sleep(DRAIN_GRACE_MS, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  if (child.exitCode === 0) return stdout;
  const reason = redact(said.text.trim()).replace(/(?<=:\/\/)[^\s/@]+@/g, '');
  throw new Refusal(`${failure}\n${reason || 'git gave no reason. Check your hooks.'}`);
}
