import path from 'node:path';
import * as z from 'zod';
import { listFolder, readOwnJson, toJson, writeAtomically } from '../../base/files';
import type { Repository } from '../../git/repository';

/* What `clean` keeps of a run: enough for `status` and estimates, and for no later run to take its name. */

const amount = z.object({ usd: z.number().optional(), tokens: z.number().optional() });

/** What a landed job took, with all its attempts and gates, but no wait for a person, a place or another job. */
const pastJobSchema = z.object({
  run: z.string(),
  backend: z.string(),
  ms: z.number(),
  /** Lacks a unit that its agent did not report. */
  cost: amount,
  /** Its part of what the run's reviews cost, and the time from the last landing to their end. */
  review: z.object({ cost: amount, ms: z.number() }).optional(),
});

const cleanedSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  phase: z.string(),
  /** Where it stood, in words. */
  summary: z.string(),
  updatedAt: z.string(),
  workedMs: z.number(),
  usage: z.object({
    inputTokens: z.number().optional(),
    outputTokens: z.number().optional(),
    costUsd: z.number().optional(),
    estimated: z.boolean().optional(),
    costUnknown: z.boolean(),
  }),
  jobs: z.array(pastJobSchema),
  recordFolder: z.string(),
});

export type PastJob = z.infer<typeof pastJobSchema>;
export type CleanedRun = z.infer<typeof cleanedSchema>;

const folderOf = (repo: Repository) => path.join(repo.commonDir, 'shardyard-cleaned');

export const cleanedIds = (repo: Repository): string[] =>
  listFolder(folderOf(repo)).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

/** Newest first. */
export const cleanedRuns = (repo: Repository): CleanedRun[] =>
  cleanedIds(repo)
    .flatMap((id) => cleanedSchema.safeParse(readOwnJson(path.join(folderOf(repo), `${id}.json`))).data ?? [])
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));

/** The one with this id or branch, or else the newest whose id contains `name`. */
export function cleanedRun(repo: Repository, name: string): CleanedRun | undefined {
  const id = name.replace(/^shardyard\//, '');
  const matches = cleanedRuns(repo).filter((it) => id && it.id.toLowerCase().includes(id.toLowerCase()));
  return matches.find((it) => it.id === id) ?? matches[0];
}

export function saveCleaned(repo: Repository, run: CleanedRun): void {
  writeAtomically(path.join(folderOf(repo), `${run.id}.json`), toJson(run), { fsync: true });
}
