import { lstatSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { oneLine } from '../../base/text';
import type { Secret } from '../../gates/content/secrets';
import type { Lease } from '../../git/pool/lease';
import { leasePrepared } from '../attempt/setup';
import { setupFor } from '../model/own-scripts';
import { notice, type RunContext } from './context';

/* The worktree in which the final review runs the result. */

/** Set-up needs the .worktreeinclude files, and may have copied from them. */
async function removeSecrets(lease: Lease, secrets: readonly Secret[]): Promise<void> {
  lease.exclude();
  if (secrets.length === 0) return;
  for (const made of await lease.worktree.itemize(lease.kept)) {
    const file = path.join(lease.worktree.workTree, made);
    const content = lstatSync(file, { throwIfNoEntry: false })?.isFile() && readFileSync(file);
    if (content && secrets.some(({ value }) => content.includes(value))) rmSync(file);
  }
}

/** With the project's dependencies and none of its secrets. Undefined, with a notice, when set-up fails. */
export async function leaseForTrial(
  context: RunContext,
  commit: string,
  secrets: readonly Secret[],
): Promise<Lease | undefined> {
  const { pool, state, signal } = context;
  let lease;
  try {
    lease = await leasePrepared({ pool, ...setupFor(state), signal }, commit);
    await removeSecrets(lease, secrets);
    return lease;
  } catch (error) {
    lease?.release();
    if (!(error instanceof SetupError)) throw error;
    const [cause = ''] = error.message.split('\n');
    notice(context, `The final review reads the result without running it. ${oneLine(cause)}`);
    return undefined;
  }
}
