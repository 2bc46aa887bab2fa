import { cpSync } from 'node:fs';
import { openRepository } from '../../src/git/repository';
import { Run } from '../../src/run/store/run';
import { scratchRepo } from '../support/scratch';

/** A copy of a project with its run `demo`, which is far cheaper than another dispatch. */
export async function copyOf(project) {
  const copy = scratchRepo({});
  cpSync(project.dir, copy.dir, { recursive: true });
  return { ...copy, run: new Run(await openRepository(copy.dir), 'demo') };
}
