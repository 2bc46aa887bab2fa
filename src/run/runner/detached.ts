import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { tail } from '../../base/text';
import type { GitHubRepo } from '../../github/client';
import { readState } from '../store/reader';
import type { Run } from '../store/run';
import { lastingCopyOf } from './runner-copy';

/**
 * Starts the bundled CLI as a runner that outlives this process and does not keep it alive.
 * Settles when the runner exits, and rejects if it crashed. `signIn` lends a token to a run that reads CI.
 */
export async function startDetachedRunner(
  run: Run,
  cli: string,
  signIn?: (repo: GitHubRepo) => Promise<string | undefined>,
): Promise<void> {
  const ci = signIn && readState(run)?.spec.ci;
  const token = ci && (await signIn(ci.repo));
  const logFile = path.join(run.folder, 'runner.log');
  const log = openSync(logFile, 'a');
  const runner = spawn(process.execPath, [lastingCopyOf(cli), 'runner', '--', run.id], {
    cwd: run.repo.workTree,
    // On the desktop, the editor's own Node is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', ...(token && { SHARDYARD_GITHUB_TOKEN: token }) },
    stdio: ['ignore', log, log],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
  runner.unref();
  await once(runner, 'exit');
  // An error that reached the journal is announced from there.
  if (!runner.exitCode || readState(run)?.error !== undefined) return;
  throw new SetupError(`Run ${run.id} stopped: ${tail(readFileSync(logFile, 'utf8'), 600)}`);
}
