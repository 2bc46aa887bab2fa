import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { loadConfig } from '../../base/config';
import { messageOf } from '../../base/errors';
import { listFolder, pathWithin, renameOver, unlessMissing } from '../../base/files';
import { lockHolder, tryLock } from '../../base/lock';
import { listSome } from '../../base/text';
import { removeFolder } from '../../git/worktree/leftovers';
import { removeLinked, takenOverWorktrees } from '../../git/pool/linked-worktrees';
import { holdsUserWork, openedWorktrees, removeOpened } from '../../git/pool/opened-worktrees';
import { runGit } from '../../git/plumbing';
import { WorktreePool } from '../../git/pool/pool';
import { idleSlots, removeSlots } from '../../git/pool/removal';
import { checkoutsOf, listRefs } from '../../git/refs';
import { resolveCommit, type Repository } from '../../git/repository';
import { appliedUpTo } from '../store/applied';
import { cleanedRun } from '../store/cleaned';
import { removeDrafts, staleDrafts } from '../store/drafts';
import { keepFigures } from '../store/history';
import { readState, stateIfSound } from '../store/reader';
import { removableRecord, removeRecord } from '../store/record-folder';
import { isClosed, phaseOf } from '../view/status';
import { refuseInsideJob } from '../store/requests';
import { Run, runsFolder } from '../store/run';
import { commandsToRemoveRefs, remotesOf, removeRemoteRefs } from '../workers/remote-refs';
import { isRunCommit } from '../runner/run-branch';
import { sentJobs } from '../model/sent';
import { cancelRun } from './cancel';
import { takenOverFolders } from './take-over';
import { applyBlockers } from '../view/blockers';

/** What `clean` would do. */
export interface Cleaning {
  runs: {
    run: Run;
    refs: string[];
    /** The user's worktrees whose edits they agreed to lose. */
    unsaved: string[];
    remotes: string[];
    /** In the outcome: why its refs stay in a remote, and the commands that remove them. */
    left?: { reason: string; commands: string[] };
    /** One that is the user's stays. */
    record?: string;
    /** The jobs that workers have, which are cancelled first. In the outcome, those that could not be. */
    away: string[];
  }[];
  kept: { run: Run; reason: string }[];
  worktrees: string[];
  drafts: string[];
  force?: boolean;
}

export const RUNNING = 'it is running';

/** The journal takes this name when removal starts, so a killed `clean` leaves no half of a run, and the next goes on. */
const removalMark = (run: Run) => path.join(run.folder, 'removing');

async function unsavedFolders(run: Run): Promise<string[]> {
  const folders = (await takenOverFolders(run)).filter((it) => !it.isSaved).map((it) => it.folder);
  for (const opened of openedWorktrees(run.repo, run.id))
    if (await holdsUserWork(opened).catch(() => true)) folders.push(opened.folder);
  return folders;
}

function recordOf(run: Run): string | undefined {
  const known = stateIfSound(run)?.spec ?? cleanedRun(run.repo, run.id);
  return removableRecord(run, (known ?? loadConfig(run.repo.workTree).config).recordFolder);
}

function awayJobs(run: Run): string[] {
  const state = stateIfSound(run);
  return state ? sentJobs(state) : [];
}

/** Where a run has work that is nowhere else. */
async function onlyCopies(run: Run): Promise<string[]> {
  const state = readState(run);
  if (!state) return [];
  const isMerged = state.tip === state.base || (await appliedUpTo(run, state)) === state.tip;
  const byHand = await unsavedFolders(run);
  const unlanded = [...state.jobs].flatMap(([id, { landed, merged, attempts }]) => {
    const last = attempts.findLast((attempt) => !attempt.result || attempt.result.commit);
    return !landed && !merged && last ? [run.attemptRef(id, last.number)] : [];
  });
  return [
    ...(isMerged ? [] : [run.branch]),
    ...unlanded,
    ...byHand,
    ...(await listRefs(run.repo, run.ref('moved'))),
  ];
}

async function reasonToKeep(run: Run, isNamed: boolean, force: boolean): Promise<string | undefined> {
  if (lockHolder(run.lock) !== undefined) return RUNNING;
  const pool = WorktreePool.folderFor(run.repo);
  const checkout = (await checkoutsOf(run.repo, run.branchRef)).find(
    (it) => pathWithin(pool, it) === undefined,
  );
  if (checkout) return `${run.branch} is checked out in ${checkout}`;
  if (force || !existsSync(run.journal)) return undefined;
  const state = readState(run);
  const tip = await resolveCommit(run.repo, run.branchRef);
  if (state && tip && !isRunCommit(state, tip)) return `${run.branch} has commits that are not the run's`;
  const copies = await onlyCopies(run);
  if (state && sentJobs(state).length > 0)
    return 'its work is only at its workers, until it is resumed or cancelled';
  if (copies.length > 0) return `its work is only at ${listSome(copies)}`;
  const isReviewed =
    !!state?.spec.change && phaseOf(state) === 'REVIEWED' && applyBlockers(state).length === 0;
  return isNamed || isReviewed || (state && isClosed(state)) ? undefined : 'it has not been applied';
}

/** Changes nothing. With no run named, it takes the applied runs. `force` also takes work that is nowhere else. */
export async function planCleaning(
  repo: Repository,
  named: Run | undefined,
  force: boolean,
): Promise<Cleaning> {
  const all = named ? [named] : listFolder(runsFolder(repo)).map((id) => new Run(repo, id));
  const cleaning: Cleaning = {
    runs: [],
    kept: [],
    worktrees: idleSlots(repo),
    drafts: staleDrafts(repo),
    force,
  };
  for (const run of all.filter((it) => existsSync(it.journal) || existsSync(removalMark(it)))) {
    const reason = await reasonToKeep(run, !!named, force).catch(messageOf);
    const branch = (await listRefs(repo, run.branchRef)).filter((ref) => ref === run.branchRef);
    const refs = [...branch, ...(await listRefs(repo, run.ref('')))];
    if (reason === undefined)
      cleaning.runs.push({
        run,
        refs,
        unsaved: await unsavedFolders(run),
        remotes: remotesOf(run),
        record: recordOf(run),
        away: awayJobs(run),
      });
    else cleaning.kept.push({ run, reason });
  }
  return cleaning;
}

/** Gives what was really removed: a run or worktree that has come into use since the preview stays. */
export async function clean(
  repo: Repository,
  { runs, kept, worktrees, drafts, force }: Cleaning,
): Promise<Cleaning> {
  refuseInsideJob('clean');
  // Worktrees go first, since saving what a killed runner left in one makes a ref.
  const done: Cleaning = {
    runs: [],
    kept: [...kept],
    worktrees: await removeSlots(repo, worktrees),
    drafts: removeDrafts(repo, drafts),
  };
  for (const { run, refs: previewed, unsaved, remotes, record: shown, away } of runs) {
    // Only --force comes here, and it must work with a server that is gone for good.
    if (away.length > 0 && lockHolder(run.lock) === undefined) await cancelRun(run).catch(() => undefined);
    const lock = tryLock(run.lock);
    if (!lock) {
      done.kept.push({ run, reason: RUNNING });
      continue;
    }
    try {
      const edited = (await unsavedFolders(run)).filter((it) => !unsaved.includes(it));
      if (edited.length > 0) {
        done.kept.push({ run, reason: `its work is only at ${listSome(edited)}` });
        continue;
      }
      const failure = await removeRemoteRefs(run).then(() => undefined, messageOf);
      if (failure && !force) {
        done.kept.push({
          run,
          reason: `${failure.replace(/\.$/, '')}. With --force, the run goes and its refs stay there`,
        });
        continue;
      }
      const record = shown && recordOf(run);
      const unstopped = awayJobs(run);
      const left =
        failure === undefined ? undefined : { reason: failure, commands: commandsToRemoveRefs(run) };
      await keepFigures(run);
      unlessMissing(() => renameOver(run.journal, removalMark(run)));
      if (record) removeRecord(run, record);
      const refs = [...new Set([...previewed, ...(await listRefs(repo, run.ref('')))])];
      await runGit(repo, ['update-ref', '--no-deref', '--stdin'], {
        input: refs.map((ref) => `delete ${ref}\n`).join(''),
      });
      for (const worktree of takenOverWorktrees(repo, run.id)) await removeLinked(worktree);
      for (const worktree of openedWorktrees(repo, run.id)) await removeOpened(worktree);
      for (const file of listFolder(run.folder).map((name) => path.join(run.folder, name)))
        if (file !== run.lock && file !== removalMark(run)) await removeFolder(file);
      done.runs.push({ run, refs, unsaved, remotes: left ? [] : remotes, left, record, away: unstopped });
    } finally {
      lock.release();
    }
    // Windows cannot remove the lock's folder while its ticket is open.
    if (!existsSync(run.journal)) rmSync(run.folder, { recursive: true, force: true });
  }
  return done;
}
