import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { listFolder, removeIfEmpty, unlessMissing, writeAtomically } from '../../base/files';
import { trackedBelow } from '../../git/checkout/tracked';
import type { Run } from './run';

/* A record that ignores itself is Shardyard's to remove. Any other is the user's. */

const IGNORE_FILE = '.gitignore';
const IGNORE_ALL =
  '# Shardyard wrote this record, and "shardyard clean" removes it. To keep it, delete this file.\n*\n';
const OWN_NAMES =
  /^(manifest(\.before-\d+)?\.yaml|\.generated\.yaml|state\.json|requirements\.md|results|review)(\.\d+\.draft)?$/;

/** Makes a new record's folder ignore itself, unless the repository tracks records under `parent`. */
export function ignoreNewRecord({ repo }: Run, parent: string, folder: string): void {
  if (existsSync(folder)) return;
  const isRecord = (file: string) =>
    /^[^/]+\/(manifest\.yaml|state\.json)$/.test(file.slice(parent.length + 1));
  if (!trackedBelow(repo, parent).some(isRecord)) writeAtomically(path.join(folder, IGNORE_FILE), IGNORE_ALL);
}

/** The record's folder, if `clean` may remove it. */
export function removableRecord(run: Run, parent: string): string | undefined {
  const folder = run.recordFolder(parent);
  const ignoresItself =
    unlessMissing(() => readFileSync(path.join(folder, IGNORE_FILE), 'utf8')) === IGNORE_ALL;
  return ignoresItself && trackedBelow(run.repo, `${parent}/${run.id}`).length === 0 ? folder : undefined;
}

/** A file that the user put there stays. The ignore file goes last, so that the next `clean` finishes a killed one. */
export function removeRecord({ repo }: Run, folder: string): void {
  for (const name of [...listFolder(folder).filter((it) => OWN_NAMES.test(it)), IGNORE_FILE])
    rmSync(path.join(folder, name), { recursive: true, force: true });
  for (let empty = folder; empty !== repo.workTree && removeIfEmpty(empty);) empty = path.dirname(empty);
}
