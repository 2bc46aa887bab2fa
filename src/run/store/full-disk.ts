import { statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { SetupError } from '../../base/errors';
import { FREE_SPACE } from '../../base/files';
import { poolHome } from '../../git/pool/pool';
import type { Run } from './run';
import type { RunEvent } from '../model/events';

const FULL_BYTES = 1024 * 1024;
/** A tool that ran out of space often removes what it wrote. With more than this free, it meant something else. */
const LOW_BYTES = 1024 * FULL_BYTES;
const COMPLAINT = /ENOSPC|No space left on device|Disk quota exceeded/i;

function hasLessThan(bytes: number, folder: string): boolean {
  try {
    const { bavail, bsize, blocks, files, ffree } = statfsSync(folder);
    // Some file systems report no size, or have no fixed number of files.
    return (blocks > 0 && bavail * bsize < bytes) || (files > 0 && ffree === 0);
  } catch {
    return false;
  }
}

/**
 * On a full disk an agent's files may be cut short and a gate fails for no fault of the work. So no agent starts,
 * and no such outcome is journaled: this throws a SetupError instead, and the next dispatch repeats the step.
 */
export function requireRoomFor(run: Run, event: RunEvent): void {
  const problems = 'problems' in event ? event.problems : [];
  const said = problems.map((problem) => problem.message);
  if (event.type === 'attempt-finished') said.push(event.failure?.message ?? event.deferred ?? '');
  if (said.length === 0 && event.type !== 'attempt-started') return;
  const least = said.some((text) => COMPLAINT.test(text)) ? LOW_BYTES : FULL_BYTES;
  const full = [run.folder, poolHome(), tmpdir()].find((folder) => hasLessThan(least, folder));
  if (full) throw new SetupError(`The disk that holds ${full} is full. ${FREE_SPACE}`);
}
