import { existsSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../base/errors';
import { stampOf } from '../../../base/files';
import { withLock } from '../../../base/lock';
import { listSome } from '../../../base/text';
import { addWorkTree } from '../../../git/checkout/working-change';
import { isolate } from '../../../git/isolation/environment';
import { changedFiles, commitTree } from '../../../git/objects';
import { runGit } from '../../../git/plumbing';
import { copyIncluded, includedFiles } from '../../../git/pool/included';
import { removeLinked, withPrivateGit } from '../../../git/pool/linked-worktrees';
import {
  editsIn,
  ignoredSettingsIn,
  openedParent,
  openedRecord,
  openedWorktrees,
  saveOpenedRecord,
  uncommittedIn,
  versionOf,
  wasHandedOver,
  type OpenedRecord,
} from '../../../git/pool/opened-worktrees';
import { poolHome } from '../../../git/pool/pool';
import { keepPorts, portSettings } from '../../../git/pool/ports';
import { headCommit, isAncestor, openRepository, type Repository } from '../../../git/repository';
import { treeOf } from '../../../git/trees';
import { setupAt } from '../../attempt/detect/added';
import { detectDevScript } from '../../attempt/detect/tests';
import { runSetupStep } from '../../attempt/setup';
import { setupFor } from '../../model/own-scripts';
import { requireJob } from '../../model/state';
import { refuseInsideJob, requireState } from '../../store/requests';
import type { Run } from '../../store/run';
import { requireWork } from './work-so-far';

/* The worktree is outside the pool, and nothing here takes the run's lock or adds to its journal. */

export interface Opened {
  folder: string;
  /** The first of ten that are its own. */
  port: number;
  /** What programs there are to be started with. Null unsets a variable. */
  env: Record<string, string | null>;
  /** The project's dev script, if it has one. */
  dev: string[] | null;
  warnings: string[];
}

/** Gives a prepared worktree of what has landed, or of a job's work so far. A second call brings it up to date. */
export async function openWork(run: Run, job?: string): Promise<Opened> {
  refuseInsideJob('open');
  const state = requireState(run);
  if (job !== undefined) requireJob(state, job);
  const name = job === undefined ? 'result' : `job-${job}`;
  return withLock(path.join(run.folder, 'opening', name), async () => {
    const { from, to, unlanded } = await requireWork(run, job, { landed: true });
    const isCommit = to !== (await treeOf(run.repo, to));
    const commit = isCommit ? to : await commitTree(run.repo, to, [from], `${job ?? run.id}, so far`);
    const place = await worktreeFor(run, name, job ?? run.id, commit);
    const folder = place.workTree;
    const earlier = openedRecord(place.gitDir);
    const port = earlier?.port ?? (await keepPorts(poolHome(), folder));
    const record: OpenedRecord = earlier ?? { version: 1, shown: commit, port, bySetup: [], stamps: {} };
    const behind = earlier && (await moveTo(place, record, commit));

    const env: NodeJS.ProcessEnv = portSettings(port);
    const setVariables = (more: NodeJS.ProcessEnv) => Object.assign(env, more);
    await isolate({ workTree: folder, setVariables, origin: run }, 'setup');
    const fault = await prepare(run, place, record, env).catch(messageOf);
    // Later, the user may be at work there while set-up runs.
    if (!earlier) {
      record.bySetup = (await uncommittedIn(place)).map(versionOf);
      noteStamps(record, folder, await ignoredSettingsIn(place));
    }
    saveOpenedRecord(place.gitDir, record);
    const ungated = unlanded.length > 0 && `The work of ${job} has not landed, and may not pass the gates.`;
    return {
      folder,
      port,
      env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, value ?? null])),
      dev: (await detectDevScript(place, await headCommit(place))) ?? null,
      warnings: [ungated, behind, fault].filter((it) => typeof it === 'string'),
    };
  });
}

async function worktreeFor(run: Run, name: string, label: string, commit: string): Promise<Repository> {
  const isOwn = (folder: string) => path.basename(path.dirname(folder)) === name;
  for (const found of openedWorktrees(run.repo, run.id).filter((it) => isOwn(it.folder))) {
    if (existsSync(found.folder) && wasHandedOver(found.gitDir)) return openRepository(found.folder);
    await removeLinked(found);
  }
  const wanted = path.join(openedParent(run.repo, run.id), name, label);
  let folder = wanted;
  for (let n = 2; existsSync(folder); n++) folder = `${wanted}-${n}`;
  await addWorkTree(run.repo, folder, commit, commit);
  return openRepository(folder);
}

/** Checks out `commit` and keeps the user's edits, or else says why the worktree stays as it is. */
async function moveTo(place: Repository, record: OpenedRecord, commit: string): Promise<string | undefined> {
  const head = await headCommit(place);
  const behind = 'This worktree lacks the latest work, since';
  const changed = new Set((await changedFiles(place, record.shown, commit)).map((it) => it.path));
  if (changed.size === 0) return undefined;
  if (head !== record.shown) {
    if (!(await isAncestor(place, commit, head)))
      return `${behind} you have committed or switched branches there. To get it, run "git merge ${commit.slice(0, 12)}" there.`;
  } else {
    const edits = await editsIn(place, record);
    const clashes = edits.filter((it) => changed.has(it));
    if (clashes.length > 0)
      return `${behind} that changes ${listSome(clashes)}, which you have edited there. Stash or undo those edits, and open it again.`;
    const force = edits.length === 0 ? ['--force'] : [];
    const checkOut = ['checkout', '--quiet', '--no-recurse-submodules', '--detach', ...force, commit];
    const failure = await runGit(place, checkOut).then(() => undefined, messageOf);
    if (failure) return `${behind} ${failure}`;
  }
  record.shown = commit;
  saveOpenedRecord(place.gitDir, record);
  return undefined;
}

/** Runs the set-up steps that are due, and says why one failed. */
async function prepare(run: Run, place: Repository, record: OpenedRecord, env: NodeJS.ProcessEnv) {
  const { repo } = run;
  const { workTree } = place;
  const { shown, prepared } = record;
  const missing = (await includedFiles(repo)).filter((it) => !existsSync(path.join(workTree, it)));
  copyIncluded(repo, workTree, missing);
  noteStamps(record, workTree, missing);
  if (prepared === shown) return undefined;

  const changed = prepared && (await changedFiles(repo, prepared, shown)).map((it) => it.path);
  const steps = (await setupAt(repo, setupFor(requireState(run)), shown)).filter(
    ({ lockfile }) => !changed || !lockfile || changed.includes(lockfile),
  );
  for (const step of steps) {
    const failure = await withPrivateGit(repo, workTree, shown, (own) =>
      runSetupStep(step, { workTree, env: { ...env, ...own } }, 'in this worktree'),
    );
    if (failure) return failure;
  }
  record.prepared = shown;
  return undefined;
}

function noteStamps({ stamps }: OpenedRecord, folder: string, files: string[]): void {
  for (const file of files) stamps[file] = stampOf(path.join(folder, file));
}
