import { gitFieldsNow } from '../plumbing';
import type { Repository } from '../repository';

/** The files below a folder that are committed or staged. */
export const trackedBelow = (repo: Repository, folder: string): string[] =>
  gitFieldsNow(repo, ['ls-files', '-z', '--', `:(literal)${folder}`]);
