import { posix } from 'node:path';
import { escapeGlob, scopeMatcher } from '../base/glob';
import type { Job } from './manifest';

/** An import that nothing answers yet. */
interface Need {
  name?: string;
  /** Files that exist, and files that do not, which could answer it. */
  files: string[];
  wanted: string[];
  /** The paths in `wanted` that would be the name itself. */
  submodules: string[];
}

export const textOf = ({ title, body, acceptance, produces = [] }: Job): string =>
  [title, body, ...acceptance, ...produces].join('\n');

const wordsOf = (text: string) => new Set(text.match(/[\p{L}\d_$]+/gu));

/**
 * Whether a job is to answer an import: it may write the file, and its skeleton, its text or
 * `background`, which every job is given, has the name.
 */
export function keepsPromise(job: Job, background: string, need: Need): boolean {
  const writes = scopeMatcher({ allow: job.write_allowed, deny: job.deny });
  const [files, wanted] = [need.files.filter(writes), need.wanted.filter(writes)];
  if (files.length + wanted.length === 0) return false;
  const text = `${textOf(job)}\n${background}`;
  const willMake = (file: string) =>
    job.write_allowed.includes(escapeGlob(file)) ||
    text.includes(posix.basename(file.replace(/(\/(index|__init__))?(\.d)?\.\w+$/, '')));
  const made = wanted.filter(willMake);
  if (made.some((file) => need.name === undefined || need.submodules.includes(file))) return true;
  if (need.name === undefined) return false;

  const { skeleton, produces = [] } = job;
  if (skeleton && [...files, ...wanted].includes(skeleton.file)) {
    const promised = [...skeleton.names, ...produces];
    return promised.includes('*') || promised.includes(need.name) || wordsOf(background).has(need.name);
  }
  return need.name === 'default' ? files.length + made.length > 0 : wordsOf(text).has(need.name);
}
