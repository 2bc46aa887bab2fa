import path from 'node:path';
import * as z from 'zod';
import { readOwnJson, toJson, writeAtomically } from '../../base/files';
import type { Run } from './run';

/*
 * The fixes that were put into the user's files one by one, each as its jobs. It is no event, since a fix can be taken
 * while a runner holds the journal, and only the files can say whether they still have it.
 */

const schema = z.object({ version: z.literal(1), fixes: z.array(z.array(z.string())) });

export const takenFixesFile = (run: Run): string => path.join(run.folder, 'taken-fixes.json');

export const readTakenFixes = (run: Run): string[][] =>
  schema.safeParse(readOwnJson(takenFixesFile(run))).data?.fixes ?? [];

export function noteTakenFix(run: Run, jobs: string[]): void {
  const others = readTakenFixes(run).filter((it) => String(it) !== String(jobs));
  writeAtomically(takenFixesFile(run), toJson({ version: 1, fixes: [...others, jobs] }));
}
