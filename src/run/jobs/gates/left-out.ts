import type { Change } from '../../../gates/gate';
import { listEntries } from '../../../git/objects';
import { filesToCreate } from '../../../plan/files-to-create';
import type { Job } from '../../../plan/manifest';
import type { JobState } from '../../model/job-state';
import { isAdded } from '../../model/spec';

const isAtOrBelow = (path: string, place: string) => `${path}/`.startsWith(place.replace(/\/?$/, '/'));

/** The files that a job was told to create, and that its work lacks. One that git ignores was made all the same. */
export async function findLeftOut(job: Job, progress: JobState, change: Change): Promise<string[]> {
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
