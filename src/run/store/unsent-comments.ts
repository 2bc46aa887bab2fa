import { rmSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { listFolder, readOwnJson, toJson, writeAtomically } from '../../base/files';
import type { Run } from './run';

/* Comments that the user has written and not yet sent. One file each, so that two windows lose none of each other's. */

const unsentSchema = z.object({
  version: z.literal(1).default(1),
  /** Sorts by time. */
  id: z.string().regex(/^[\w-]+$/),
  /** The lines are those of the file in this commit. */
  commit: z.string(),
  path: z.string(),
  start: z.int().min(1),
  end: z.int().min(1),
  text: z.string(),
});

export type UnsentComment = z.input<typeof unsentSchema>;

export const unsentFolder = (run: Run): string => path.join(run.folder, 'comments');

const fileOf = (run: Run, id: string) => path.join(unsentFolder(run), `${id}.json`);

/** Oldest first. */
export const unsentComments = (run: Run): UnsentComment[] =>
  listFolder(unsentFolder(run))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => unsentSchema.safeParse(readOwnJson(path.join(unsentFolder(run), name))).data ?? []);

export function saveComment(run: Run, comment: UnsentComment): void {
  writeAtomically(fileOf(run, comment.id), toJson(unsentSchema.parse(comment)), { fsync: true });
}

export function discardComment(run: Run, id: string): void {
  rmSync(fileOf(run, id), { force: true });
}
