import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { loadConfig } from '../../base/config';
import { hasCode } from '../../base/errors';
import { listFolder, pathWithin, stampOf, unlessMissing } from '../../base/files';
import type { Repository } from '../../git/repository';
import { GSD_PLAN_NAME } from '../../plan/readers/trackers/gsd';
import { MANIFEST_FILE, wasDispatched } from './record';
import { Run, runsFolder } from './run';

export const PLAN_FOLDERS = ['docs/superpowers/plans', 'docs/plans'];

/** At the root, only its name tells a plan from other documents. */
const ROOT_PLAN = /(^|[-_. ])plan\.(md|markdown)$/i;

/** Each feature has a folder in one of these. Its work packages, where it has them, stand for its tasks. */
const FEATURE_FOLDERS = ['specs', 'openspec/changes', '.kiro/specs'];
const FEATURE_PLANS = ['work-packages.yaml', 'tasks.md'];

/** Where agents' plan modes save their plans, in a repository or in the user's home. */
const PLAN_MODE_FOLDERS = ['.claude/plans', '.cursor/plans'];
const TRACKER_FILES = [
  '.taskmaster/tasks/tasks.json',
  '.beads/issues.jsonl',
  'prd.json',
  'ralph/prd.json',
  'scripts/ralph/prd.json',
  'tasks/prd.json',
];
const STORY_FOLDERS = ['_bmad-output/implementation-artifacts', 'docs/stories'];
const RECENT_MS = 7 * 24 * 60 * 60 * 1000;
const MAX_RECENT = 5;

const isPlanName = (file: string) => /\.(md|markdown)$/i.test(file) && !/(^|[\\/])readme\.\w+$/i.test(file);

/** The names of GSD's plans in a folder. None if it is no phase. */
export const phasePlans = (folder: string): string[] =>
  listFolder(folder)
    .filter((name) => GSD_PLAN_NAME.test(name))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));

/** Absolute paths, newest first. These files do not say which repository they are for, so only the last few count. */
function recentPlanModeFiles(): string[] {
  const claude = process.env.CLAUDE_CONFIG_DIR || path.join(homedir(), '.claude');
  try {
    return [path.join(claude, 'plans'), path.join(homedir(), '.cursor', 'plans')]
      .flatMap((folder) => listFolder(folder).map((name) => path.join(folder, name)))
      .filter(isPlanName)
      .map((file) => ({ file, time: unlessMissing(() => statSync(file).mtimeMs) ?? 0 }))
      .filter(({ time }) => Date.now() - time < RECENT_MS)
      .sort((a, b) => b.time - a.time)
      .slice(0, MAX_RECENT)
      .map(({ file }) => file);
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM')) return [];
    throw error;
  }
}

/** Repository paths, newest first, since plans are named by date or number. `recent` adds the user's own. */
export function listPlans(repo: Repository, { recent = false } = {}): string[] {
  const inside = (folder: string) =>
    listFolder(path.join(repo.workTree, folder))
      .reverse()
      .map((name) => `${folder}/${name}`);
  const plans = [...PLAN_FOLDERS, ...PLAN_MODE_FOLDERS].flatMap(inside).filter(isPlanName);
  const features = FEATURE_FOLDERS.flatMap(inside).flatMap((folder) => {
    const files = inside(folder);
    return FEATURE_PLANS.flatMap((name) =>
      files.filter((file) => file.toLowerCase().endsWith(`/${name}`)),
    ).slice(0, 1);
  });
  const absolute = (file: string) => path.join(repo.workTree, file);
  return [
    ...plans,
    ...listFolder(repo.workTree).filter((name) => ROOT_PLAN.test(name)),
    ...features,
    ...inside('.planning/phases').filter((folder) => phasePlans(absolute(folder)).length > 0),
    ...STORY_FOLDERS.flatMap(inside).filter((file) => /\/(story-)?\d+[.-]\d[^/]*\.md$/i.test(file)),
    ...TRACKER_FILES.filter((file) => existsSync(absolute(file))),
    ...(recent ? recentPlanModeFiles().filter((file) => !pathWithin(repo.workTree, file)) : []),
  ];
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
export function listRuns(
  repo: Repository,
  recordFolder = loadConfig(repo.workTree).config.recordFolder,
): Run[] {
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
