import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal, SetupError } from '../../base/errors';
import { readOwnJson, toJson, unlessMissing, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { gitAsUser } from './as-user';
import { headRef } from './checkout';
import { draftIndex, lockIndex, unlockIndex } from './index-lock';
import {
  editedFiles,
  filesInTheWay,
  fileStamp,
  isSubmodule,
  rawInput,
  refuseEdits,
  requireWritable,
  stagedFiles,
  withinCheckout,
} from './on-disk';
import { placeFiles, type StampedChange } from './placing';
import { rawChanges } from '../objects';
import { runGit } from '../plumbing';
import { headCommit, isAncestor, type Repository } from '../repository';
import { asText } from '../trees';

/*
 * Moves the user's checkout, all or nothing. The new files are first written beside it, so filters, a full disk and
 * Ctrl-C strike while nothing has changed. Then the intent is recorded, and the branch moves in one step. What is left
 * is renaming, which the next command finishes if this one is killed. So nothing is ever undone.
 */

interface Move {
  /** What HEAD stands for: a branch's ref, or `HEAD` when it is detached. */
  ref: string;
  /** The commit that HEAD is at. */
  head: string;
  from: string;
  to: string;
  /** For the reflog. Without it, only files change, and `from` and `to` may be trees. */
  reason?: string;
}

interface Intent extends Move {
  version: number;
  /** The name of the folder in which the new files wait. */
  ready: string;
  changes: StampedChange[];
}

const INTENT_VERSION = 1;
/** Git holds a ref's lock for milliseconds, so one that outlasts this was left by a git that was killed. */
const REF_LOCK_MS = 2000;

/** Exists while an Apply is under way in this checkout, and after one was killed. */
export const moveFolder = (repo: Repository): string => path.join(repo.gitDir, 'shardyard-apply');
const inFolder = (repo: Repository, name: string) => path.join(moveFolder(repo), name);
/** The git of a killed Apply may still be writing under that one's names. */
const ownName = (name: string) => `${name}-${process.pid}`;

/** Refuses, by file name, a move that would touch an edit of the user's, or a file that git does not track. */
export async function checkMove(repo: Repository, { from, to, reason }: Move): Promise<StampedChange[]> {
  const all = await rawChanges(repo, from, to);
  const [present, staged] = await Promise.all([
    withinCheckout(repo, all),
    reason ? stagedFiles(repo, from, all) : [],
  ]);
  const changes = present.map((it) => ({
    ...it,
    stamp: fileStamp(repo.workTree, it.rawPath),
  }));
  const index = inFolder(repo, ownName('compared'));
  rmSync(index, { force: true });
  refuseEdits(repo, [
    ...staged,
    ...(await editedFiles(repo, changes, index)),
    ...filesInTheWay(repo, changes),
  ]);
  requireWritable(repo, changes);
  return changes;
}

/** Gives what the user must be told. The caller holds Apply's lock, and has made `moveFolder`. */
export async function moveCheckout(repo: Repository, move: Move, stop?: AbortSignal): Promise<string[]> {
  await refuseMovedHead(repo, move);
  const changes = await checkMove(repo, move);
  await writeBeside(repo, move.to, changes);
  stop?.throwIfAborted();
  const intent: Intent = { version: INTENT_VERSION, ...move, ready: ownName('files'), changes };
  writeAtomically(inFolder(repo, 'intent.json'), toJson(intent), { fsync: true });
  return carryOut(repo, intent);
}

/** Finishes the move of an Apply that was killed, if it had begun. Either way, it leaves nothing behind. */
export async function recoverMove(repo: Repository): Promise<string[]> {
  const intent = readOwnJson(inFolder(repo, 'intent.json')) as Intent | undefined;
  if (intent && intent.version > INTENT_VERSION)
    throw new SetupError(
      'A newer Shardyard was stopped while it applied a run here. Upgrade to finish that.',
    );
  if (intent?.reason) await awaitRefLocks(repo, intent);
  const notes = intent && (await hasBegun(repo, intent)) ? await carryOut(repo, intent) : [];
  unlockIndex(repo);
  forgetIntent(repo);
  rmSync(inFolder(repo, 'begun'), { force: true });
  // What a git that is still running writes there is cleared away next time.
  await rm(moveFolder(repo), { recursive: true, force: true }).catch(() => undefined);
  return notes;
}

/** Whether a move has begun that could not be finished. */
export const isHalfMoved = (repo: Repository): boolean => existsSync(inFolder(repo, 'intent.json'));

const forgetIntent = (repo: Repository) => rmSync(inFolder(repo, 'intent.json'), { force: true });

async function refuseMovedHead(repo: Repository, { ref, head }: Move): Promise<void> {
  const [refNow, headNow] = await Promise.all([headRef(repo), headCommit(repo)]);
  if (refNow === ref && headNow === head) return;
  throw new Refusal('You committed or changed branch meanwhile, so the run was not applied. Apply it again.');
}

async function writeBeside(repo: Repository, tree: string, changes: StampedChange[]): Promise<void> {
  const ready = inFolder(repo, ownName('files'));
  const env = { GIT_INDEX_FILE: inFolder(repo, ownName('written')) };
  const files = changes.filter((it) => it.after && !isSubmodule(it.after)).map((it) => it.rawPath);
  mkdirSync(ready);
  await runGit(repo, ['read-tree', tree], { env });
  // Git reads attributes from the files around it, and from the index only where there are none.
  const hasNewAttributes = changes.some((it) => path.posix.basename(it.rawPath) === '.gitattributes');
  const place = hasNewAttributes ? { ...repo, workTree: ready } : repo;
  const args = ['checkout-index', '--force', `--prefix=${ready.replaceAll(path.sep, '/')}/`, '-z', '--stdin'];
  await runGit(place, args, { env, input: rawInput(files) });
}

async function hasBegun(repo: Repository, { ref, to, reason }: Intent): Promise<boolean> {
  if (!reason) return existsSync(inFolder(repo, 'begun'));
  return (await headRef(repo)) === ref && isAncestor(repo, to, 'HEAD');
}

async function carryOut(repo: Repository, intent: Intent): Promise<string[]> {
  try {
    if (intent.reason) await lockIndex(repo, moveFolder(repo));
    const changes = (await hasBegun(repo, intent)) ? await resume(repo, intent) : await begin(repo, intent);
    const placed = new Set(changes);
    const left = [
      ...(await placeFiles(repo, inFolder(repo, intent.ready), changes)),
      ...intent.changes.filter((it) => !placed.has(it)).map((it) => it.rawPath),
    ];
    forgetIntent(repo);
    if (intent.reason) await refreshIndex(repo);
    if (left.length === 0) return [];
    return [
      `You changed ${listSome(left.map(asText))} while the run was being applied, and your version was kept. ` +
        `"git diff ${intent.to.slice(0, 12)} -- FILE" shows how it differs from the run's.`,
    ];
  } catch (error) {
    if (await hasBegun(repo, intent))
      throw new SetupError(
        `The run is applied, but not all its files are in place yet: ${messageOf(error)}\n` +
          'Fix that, and the next Shardyard command will put them in place.',
      );
    forgetIntent(repo);
    throw error;
  } finally {
    unlockIndex(repo);
  }
}

const movedIndex = (repo: Repository, { from, to }: Move) =>
  draftIndex(repo, moveFolder(repo), ['read-tree', '-m', '-i', from, to]);

/** Only so that the next "git status" is quick. */
const refreshIndex = (repo: Repository) =>
  draftIndex(repo, moveFolder(repo), ['update-index', '-q', '--refresh'])
    .then((install) => install())
    .catch(() => undefined);

/** Takes the one step from which there is no way back. */
async function begin(repo: Repository, intent: Intent): Promise<StampedChange[]> {
  const { ref, from, to, reason, changes } = intent;
  await refuseMovedHead(repo, intent);
  const installIndex = reason ? await movedIndex(repo, intent) : undefined;
  refuseEdits(repo, [
    ...changes.filter((it) => fileStamp(repo.workTree, it.rawPath) !== it.stamp).map((it) => it.rawPath),
    ...filesInTheWay(repo, changes),
  ]);
  if (!reason) writeFileSync(inFolder(repo, 'begun'), '');
  else {
    const failure = 'git did not move your branch. Nothing was changed.';
    // Git can be killed when it has done its work.
    await gitAsUser(repo, ['update-ref', '-m', reason, ref, to, from], failure, { shielded: true }).catch(
      async (error: unknown) => {
        if (!(await hasBegun(repo, intent))) throw error;
      },
    );
  }
  installIndex?.();
  return changes;
}

/** Gives the changes that are still wanted: the user may have removed the index's lock, and committed. */
async function resume(repo: Repository, intent: Intent): Promise<StampedChange[]> {
  if (!intent.reason) return intent.changes;
  const head = await headCommit(repo);
  if (head === intent.to) (await movedIndex(repo, intent).catch(() => indexAroundStaged(repo, intent)))();
  const since = new Set((await rawChanges(repo, intent.to, head)).map((it) => it.rawPath));
  return intent.changes.filter((it) => !since.has(it.rawPath));
}

/** Moves the index but for the files that the user has staged since, which `read-tree` refuses to pass over. */
async function indexAroundStaged(repo: Repository, { from, to }: Move): Promise<() => void> {
  const changes = await rawChanges(repo, from, to);
  const staged = new Set(await stagedFiles(repo, from, changes));
  const entries = changes
    .filter((it) => !staged.has(it.rawPath))
    .map(({ before, after, rawPath }) => `${after?.mode ?? 0} ${(after ?? before)?.oid ?? ''}\t${rawPath}`);
  return draftIndex(repo, moveFolder(repo), ['update-index', '-z', '--index-info'], rawInput(entries));
}

/** The git that was to move the branch may have outlived Apply, or died with it and left its locks. */
async function awaitRefLocks({ gitDir, commonDir }: Repository, { ref, to }: Move): Promise<void> {
  for (const lock of [path.join(commonDir, `${ref}.lock`), path.join(gitDir, 'HEAD.lock')]) {
    const isOurs = () => [to, ''].includes(unlessMissing(() => readFileSync(lock, 'utf8').trim()) ?? 'gone');
    const age = () => Math.abs(Date.now() - (unlessMissing(() => statSync(lock).mtimeMs) ?? Date.now()));
    while (isOurs() && age() < REF_LOCK_MS) await sleep(25);
    if (isOurs()) rmSync(lock, { force: true });
  }
}
