import path from 'node:path';
import { escapeGlob } from '../base/glob';

/* Paths are git's, and the root folder is `.`. */

/** The folder, then each one above it up to the root. */
export function upFrom(folder: string): string[] {
  return folder === '.' ? ['.'] : [folder, ...upFrom(path.posix.dirname(folder))];
}

export const globBelow = (folder: string, glob: string): string =>
  folder === '.' ? glob : `${escapeGlob(folder)}/${glob}`;
