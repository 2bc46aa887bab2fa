import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { rename } from 'node:fs/promises';
import path from 'node:path';
import { hasCode, messageOf, SetupError } from './errors';
import { tryJson } from './json';
import { cleanText } from './text';

export const MAX_INPUT_BYTES = 10 * 1024 * 1024;
export const TOO_LARGE = 'The file is over the limit of 10 MB. Split it.';
const MAX_LINKS = 40;
const RENAME_DELAYS_MS = [5, 20, 80, 300, 600];

/** Reads a file that a person wrote, without its BOM and with LF line ends. `name` is what errors call it. */
export function readInput(file: string, name = file): string {
  const refuse = (message: string) => new SetupError([{ severity: 'error', file: name, message }]);
  const stats = unlessMissing(() => statSync(file));
  if (!stats) throw refuse('There is no such file. Check the path.');
  if (!stats.isFile()) throw refuse('This is not a file. Name the file itself.');
  if (stats.size > MAX_INPUT_BYTES) throw refuse(TOO_LARGE);
  try {
    return cleanText(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    throw refuse(`The file cannot be read as UTF-8 text (${messageOf(error)}). Save it as UTF-8.`);
  }
}

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** Some are polled, and making an error costs more than the look. */
export const listFolder = (folder: string): string[] =>
  unlessMissing(() => statSync(folder, { throwIfNoEntry: false }) && readdirSync(folder).sort()) ?? [];

/** Says whether the folder is gone. */
export function removeIfEmpty(folder: string): boolean {
  try {
    unlessMissing(() => rmdirSync(folder));
    return !existsSync(folder);
  } catch {
    return false;
  }
}

export const FREE_SPACE = 'Free some space and try again; no work was lost.';

export function cannotWrite(file: string, error: unknown): SetupError {
  return new SetupError(
    hasCode(error, 'ENOSPC', 'EDQUOT')
      ? `Cannot write ${file}: the disk is full. ${FREE_SPACE}`
      : `Cannot write ${file}: ${messageOf(error)}. Fix that and try again.`,
  );
}

/** Windows refuses while anyone has the old file open, as the editor or a virus scanner does for a moment. */
export function renameOver(from: string, to: string): void {
  for (const delay of process.platform === 'win32' ? RENAME_DELAYS_MS : []) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!hasCode(error, 'EPERM', 'EACCES', 'EBUSY')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
    }
  }
  renameSync(from, to);
}

/** Freeing the old file can take the disk milliseconds, during which other jobs should go on. */
export const renameInBackground = (from: string, to: string): Promise<void> =>
  rename(from, to).catch(() => renameOver(from, to));

/**
 * Readers see the old file or the new one, never a part. Files derived from the journal need no sync.
 * write-file-atomic would not do: on a full disk it takes a short write for a whole one.
 */
export function writeAtomically(file: string, text: string, { fsync = false } = {}): void {
  const target = existsSync(file) ? realpathSync.native(file) : file;
  const draft = `${target}.${process.pid}.draft`;
  try {
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(draft, text, { flush: fsync, mode: statSync(target, { throwIfNoEntry: false })?.mode });
    renameOver(draft, target);
  } catch (error) {
    unlessMissing(() => rmSync(draft, { force: true }));
    throw cannotWrite(file, error);
  }
}

export const toJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Undefined when the file is missing, or a power cut has left it damaged. */
export const readOwnJson = (file: string): unknown =>
  tryJson(unlessMissing(() => readFileSync(file, 'utf8')) ?? '');

/**
 * Where a path leads, through links too, although the file may not exist yet. Only the native call spells it as
 * git does: in the disk's own letter case, and on Windows without short names or substituted drives.
 */
export function destination(file: string, links = 0): string {
  if (existsSync(file)) return realpathSync.native(file);
  if (links > MAX_LINKS || path.dirname(file) === file)
    throw new Error(`${file} cannot be resolved. Check it for a loop of symbolic links.`);
  const place = path.join(destination(path.dirname(file), links), path.basename(file));
  if (!unlessMissing(() => lstatSync(place).isSymbolicLink())) return place;
  return destination(path.resolve(path.dirname(place), readlinkSync(place)), links + 1);
}

/** The path of `file` below `root` as git spells it, or undefined when it lies outside. */
export function pathWithin(root: string, file: string): string | undefined {
  const parts = path.relative(root, file).split(path.sep);
  return parts[0] === '..' || path.isAbsolute(path.join(...parts)) ? undefined : parts.join('/');
}

/** Differs whenever the file has changed. */
export function stampOf(file: string | Buffer): string {
  // It is polled, and making an error costs more than the look.
  const stats = unlessMissing(() => statSync(file, { throwIfNoEntry: false }));
  return stats ? `${stats.mtimeMs} ${stats.size}` : 'missing';
}

/** The files of one commit, which no job can have written. */
export interface Committed {
  /** The files at or below a path. A symbolic link within the repository counts as what it leads to. */
  list: (path: string) => Promise<string[]>;
  /** Undefined for a file that is not there. */
  read: (path: string) => Promise<{ content: Buffer; isProgram: boolean } | undefined>;
}
