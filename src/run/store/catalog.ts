import { statSync } from 'node:fs';
import path from 'node:path';
import { listFolder, stampOf, unlessMissing } from '../../base/files';
import type { Repository } from '../../git/repository';
import { MANIFEST_FILE, wasDispatched } from './record';
import { Run, runsFolder } from './run';

export const PLAN_FOLDERS = ['docs/superpowers/plans', 'docs/plans'];

/** Each feature has a folder in one of these. Its work packages, where it has them, stand for its tasks. */
const FEATURE_FOLDERS = ['specs', 'openspec/changes', '.kiro/specs'];
const FEATURE_PLANS = ['work-packages.yaml', 'tasks.md'];

/** Repository paths, newest first, since plans are named by date or number. */
export function listPlans(repo: Repository): string[] {
  const inside = (folder: string) =>
    listFolder(path.join(repo.workTree, folder))
      .reverse()
      .map((name) => `${folder}/${name}`);
  const plans = PLAN_FOLDERS.flatMap(inside).filter(
    (file) => /\.(md|markdown)$/i.test(file) && !/\/readme\.\w+$/i.test(file),
  );
  const features = FEATURE_FOLDERS.flatMap(inside).flatMap((folder) => {
    const files = inside(folder);
    return FEATURE_PLANS.flatMap((name) =>
      files.filter((file) => file.toLowerCase().endsWith(`/${name}`)),
    ).slice(0, 1);
  });
  return [...plans, ...features];
}

export const manifestFileOf = (run: Run, recordFolder: string): string =>
  path.join(run.recordFolder(recordFolder), MANIFEST_FILE);

const history = new Set<string>();

/** Remembered, since the editor lists runs every second and a repository can hold many old records. */
function isHistory(folder: string): boolean {
  const key = `${folder} ${stampOf(folder)}`;
  if (!history.has(key) && wasDispatched(folder)) history.add(key);
  return history.has(key);
}

/** Dispatched runs, and those that are only materialized in `recordFolder`, newest first. */
export function listRuns(repo: Repository, recordFolder: string): Run[] {
  const ids = new Set([
    ...listFolder(runsFolder(repo)),
    ...listFolder(path.join(repo.workTree, recordFolder)),
  ]);
  const changed = (file: string) => unlessMissing(() => statSync(file).mtimeMs);
  return [...ids]
    .map((id) => new Run(repo, id))
    .flatMap((run) => {
      const time =
        changed(run.journal) ??
        (isHistory(run.recordFolder(recordFolder)) ? undefined : changed(manifestFileOf(run, recordFolder)));
      return time === undefined ? [] : [{ run, time }];
    })
    .sort((a, b) => b.time - a.time)
    .map(({ run }) => run);
}
