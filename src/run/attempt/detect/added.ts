import { posix } from 'node:path';
import { formatCommand, type Command } from '../../../base/process';
import { upFrom } from '../../../gates/folders';
import { changedFiles, listFiles } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import { NOT_THE_PROJECT } from '../../../plan/lockfiles';
import { MANIFESTS } from '../../model/own-scripts';
import type { SetupStep } from '../../model/spec';
import { detectSetup, mayNeedInstall } from './setup';
import { detectTests } from './tests';

export interface Setup {
  setup: readonly SetupStep[];
  /** Projects that were added since this commit are installed too. */
  detectsSince?: string;
}

/** A folder's name goes into a shell line, so it must mean nothing to any shell. */
const PLAIN_FOLDER = /^[\p{L}\p{N}_][\p{L}\p{N}_./@-]*$/u;

const addedFiles = async (repo: Repository, since: string, revision: string) =>
  since === revision
    ? []
    : (await changedFiles(repo, since, revision)).filter((it) => !it.before).map((it) => it.path);

/** The confirmed steps, then those of the projects that `revision` has added. */
export async function setupAt(
  repo: Repository,
  { setup, detectsSince }: Setup,
  revision: string,
): Promise<readonly SetupStep[]> {
  const added = detectsSince ? (await addedFiles(repo, detectsSince, revision)).filter(mayNeedInstall) : [];
  if (added.length === 0) return setup;
  const { steps } = await detectSetup(repo, await listFiles(repo, revision), revision, added);
  const isNew = ({ lockfile = '' }: SetupStep) =>
    added.includes(lockfile) && !setup.some((it) => it.lockfile === lockfile);
  return [...setup, ...steps.filter(isNew)];
}

/** The checks that `commit` has beyond `known`: the root's, and those of projects added in folders since `base`. */
export async function addedTests(
  repo: Repository,
  { base, known, ...setup }: Setup & { base: string; known: readonly Command[] },
  commit: string,
): Promise<Command[]> {
  const tracked = await listFiles(repo, commit);
  const steps = await setupAt(repo, setup, commit);
  const found = await detectTests(repo, commit, tracked, steps);
  // The root's tests are taken to cover the packages of its workspace.
  const isCovered = (file: string) =>
    found.length > 0 &&
    upFrom(posix.dirname(posix.dirname(file))).some((it) =>
      tracked.includes(posix.join(it, posix.basename(file))),
    );
  const folders = (await addedFiles(repo, base, commit))
    .filter((it) => MANIFESTS.includes(posix.basename(it)) && !NOT_THE_PROJECT.test(it) && !isCovered(it))
    .map((it) => posix.dirname(it))
    .filter((it) => PLAIN_FOLDER.test(it));
  for (const folder of new Set(folders)) {
    const commands = await detectTests(repo, commit, tracked, steps, folder);
    found.push(...commands.map((it) => `cd ${folder} && ${formatCommand(it)}`));
  }
  return found.filter((command) => !known.some((it) => formatCommand(it) === formatCommand(command)));
}
