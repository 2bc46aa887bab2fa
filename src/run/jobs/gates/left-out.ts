import { posix } from 'node:path';
import type { Change } from '../../../gates/gate';
import { listEntries } from '../../../git/objects';
import { filesToCreate } from '../../../plan/files-to-create';
import type { Job } from '../../../plan/manifest';
import { isTestFile } from '../../../plan/ordering/task';
import { textOf } from '../../../plan/promises';
import type { JobEvent } from '../../model/events';
import { BY_HAND, type JobState } from '../../model/job-state';
import { isAdded } from '../../model/spec';
import { jobState, type DispatchedState } from '../../model/state';

/** Notes the files that a job should have created, and whether its agent is to be asked for them. */
export async function noteLeftOut(state: DispatchedState, job: Job, change: Change): Promise<JobEvent[]> {
  const progress = jobState(state, job.id);
  const paths = await findLeftOut(job, progress, change);
  if (paths.length + progress.leftOut.length === 0) return [];
  // These are before the user already, who decides whether they stay.
  const outside = new Set([...progress.claims, ...progress.approved].map((it) => it.path));
  const made = change.files.filter((it) => !it.before && outside.has(it.path));
  const isCountedOn = (path: string) =>
    state.manifest.jobs.some((it) => it.id !== job.id && textOf(it).includes(posix.parse(path).name));
  const isOwed = (path: string) => !made.some((it) => standsFor(it.path, path)) || isCountedOn(path);
  // A plan can be wrong about a file, so the agent is asked only once.
  const mayAsk = !progress.askedForFiles && progress.attempts.at(-1)?.backend !== BY_HAND;
  return [{ type: 'files-left-out', job: job.id, paths, asks: mayAsk && paths.some(isOwed) }];
}

const wordsOf = (path: string): string[] =>
  posix
    .parse(path)
    .name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
    .toLowerCase()
    .match(/[\p{L}\d]+/gu) ?? [];

/** Whether `made` is `wanted` in another folder, or beside it under a longer or shorter name. */
export function standsFor(made: string, wanted: string): boolean {
  if (posix.extname(made) !== posix.extname(wanted) || isTestFile(made) !== isTestFile(wanted)) return false;
  const [fewer = [], more = []] = [made, wanted].map(wordsOf).sort((a, b) => a.length - b.length);
  const isBeside = posix.dirname(made) === posix.dirname(wanted);
  return (
    fewer.length > 0 && fewer.every((it) => more.includes(it)) && (isBeside || fewer.length === more.length)
  );
}

const isAtOrBelow = (path: string, place: string) => `${path}/`.startsWith(place.replace(/\/?$/, '/'));

/** The files that a job was told to create, and that its work lacks. One that git ignores was made all the same. */
async function findLeftOut(job: Job, progress: JobState, change: Change): Promise<string[]> {
  // The text of a fix or a child quotes another job's task, and a check has none to build.
  if (isAdded(job) || job.check) return [];
  const touched = [...change.files.map((file) => file.path), ...progress.dropped];
  const ignored = progress.attempts.flatMap((it) => it.result?.ignored ?? []);
  const untouched = filesToCreate(job).filter(
    (path) => !touched.some((it) => isAtOrBelow(it, path)) && !ignored.some((it) => isAtOrBelow(path, it)),
  );
  if (untouched.length === 0) return [];
  const present = await listEntries(change.place, change.tree, untouched);
  return untouched.filter((path) => !present.some((it) => isAtOrBelow(it.path, path)));
}
