import path from 'node:path';
import * as z from 'zod';
import { messageOf, SetupError, type Problem } from '../../base/errors';
import { readInput } from '../../base/files';
import { scopeMatcher } from '../../base/glob';
import { listSome } from '../../base/text';
import { changedFiles, listFiles } from '../../git/objects';
import { gitLine } from '../../git/plumbing';
import { isAncestor, resolveCommit, type Repository } from '../../git/repository';
import type { Job } from '../../plan/manifest';
import { foreignStateFile, MANIFEST_FILE } from '../store/record';
import { isReadOnly, scopeOf } from '../model/spec';
import { nameOf } from '../store/plan-files';
import type { Target } from './target';

const compoundVState = z.object({
  jobs: z.record(z.string(), z.object({ status: z.string().optional(), baseline: z.string().nullish() })),
});

function readJobs(repo: Repository, file: string) {
  const name = nameOf(repo, file);
  try {
    return new Map(Object.entries(compoundVState.parse(JSON.parse(readInput(file, name))).jobs));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'it has no map of jobs' : messageOf(error);
    const message = `This does not say which jobs are done (${cause}). Fix it, or move it away to run them all.`;
    throw new SetupError([{ severity: 'error', file: name, message }]);
  }
}

/**
 * Goes on with a run folder that Compound V left. A job is not run again when its state.json calls it done
 * and `base` shows its work: git is trusted over the file.
 */
export async function findInherited(
  repo: Repository,
  target: Target,
  base: string,
): Promise<{ done: string[]; warnings: Problem[] }> {
  const manifestFile = path.resolve(repo.workTree, target.source?.file ?? target.file);
  const stateFile =
    path.basename(manifestFile) === MANIFEST_FILE && foreignStateFile(path.dirname(manifestFile));
  if (!stateFile) return { done: [], warnings: [] };

  const recorded = readJobs(repo, stateFile);
  const claimed = target.manifest.jobs.filter(
    (job) => recorded.get(job.id)?.status?.toLowerCase() === 'done',
  );
  const shown = new Set<string>();
  for (const job of claimed.filter((it) => !isReadOnly(it))) {
    const since =
      recorded.get(job.id)?.baseline ?? (await beforeFile(repo, base, nameOf(repo, manifestFile)));
    if (await showsWork(repo, job, since, base)) shown.add(job.id);
  }
  // A read-only job leaves nothing in git. Its verdict stands while all that it judged does.
  for (const job of claimed.filter(isReadOnly))
    if (job.depends_on.every((id) => shown.has(id))) shown.add(job.id);

  const unseen = claimed.filter((job) => !shown.has(job.id)).map((job) => job.id);
  const note = (ids: string[], what: string): Problem[] =>
    ids.length > 0
      ? [{ severity: 'warning', file: nameOf(repo, stateFile), message: `${what}: ${listSome(ids)}.` }]
      : [];
  const warnings = [
    ...note([...shown], 'Done in an earlier run, so not run again'),
    ...note(unseen, 'Marked as done, but git does not show their work, so they run again'),
  ];
  return { done: [...shown], warnings };
}

/** The parent of the commit that added a file, since that commit may hold the first work too. */
async function beforeFile(repo: Repository, base: string, file: string): Promise<string | undefined> {
  if (path.isAbsolute(file)) return undefined;
  const parents = await gitLine(repo, [
    'log',
    '-1',
    '--diff-filter=A',
    '--format=%P',
    base,
    '--',
    `:(literal)${file}`,
  ]);
  return parents.split(' ')[0] || undefined;
}

/** With no commit to compare with, the most that can be asked is that each of its patterns matches a file. */
async function showsWork(
  repo: Repository,
  job: Job,
  since: string | undefined,
  base: string,
): Promise<boolean> {
  const from = since && (await resolveCommit(repo, since));
  if (from && (await isAncestor(repo, from, base))) {
    return (await changedFiles(repo, from, base)).map((file) => file.path).some(scopeMatcher(scopeOf(job)));
  }
  const files = await listFiles(repo, base);
  return job.write_allowed.every((glob) => files.some(scopeMatcher({ allow: [glob], deny: job.deny })));
}
