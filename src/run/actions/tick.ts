import { readFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { pathWithin, writeAtomically } from '../../base/files';
import { globMatcher } from '../../base/glob';
import type { Job } from '../../plan/manifest';
import { tickTracker } from '../../plan/readers/trackers/ticks';
import { tickPlan } from '../../plan/ticking';
import { recordFolderOf } from '../store/record';
import { jobState, type DispatchedState } from '../model/state';
import {
  isInside,
  planContext,
  readPlanFile,
  requireValid,
  splitPart,
  trackedFiles,
} from '../store/plan-files';
import { refuseInsideJob, requireState } from '../store/requests';
import type { Run } from '../store/run';
import { stillLeftOut } from '../view/apply-notes';

/** The plan, and the manifest if the user wrote one. The record's own manifest stays as it was dispatched. */
function planFiles(run: Run, { manifest, spec }: DispatchedState): string[] {
  const plan = manifest.plan_path && isInside(run.repo, manifest.plan_path) ? manifest.plan_path : undefined;
  const isRecord = (file: string) =>
    pathWithin(recordFolderOf(run, spec), path.resolve(run.repo.workTree, file)) !== undefined;
  // A skeleton's source is a folder, and has no ticks.
  const source = spec.source?.file.endsWith('/') ? undefined : spec.source?.file;
  const isSource = source !== undefined && splitPart(source).file === plan;
  return (isSource ? [source] : [plan, source]).flatMap((file) => (file && !isRecord(file) ? file : []));
}

/** What ticking the finished tasks would write, and why a plan could not be read. Changes nothing. */
export async function proposeTicks(run: Run) {
  const state = requireState(run);
  const context = planContext(run.repo, await trackedFiles(run.repo));
  const planned = state.spec.manifest.jobs.filter((job) => !job.done);
  const { joined } = state.spec;
  const tasksOf = (job: Job) => (job.id === joined?.id ? joined.jobs : [job]);
  const finished = planned
    .filter((job) => jobState(state, job.id).status === 'done')
    .flatMap((job) => {
      const missing = stillLeftOut(state, job.id);
      return tasksOf(job).filter((task) => !missing.some(globMatcher(task.write_allowed)));
    });
  const open = planned.flatMap(tasksOf).filter((task) => !finished.includes(task));
  const edits: { file: string; text: string }[] = [];
  const unread: string[] = [];
  // With the BOM and the line ends, which must be kept.
  const asSaved = (file: string) => readFileSync(path.resolve(run.repo.workTree, file), 'utf8');
  for (const file of planFiles(run, state)) {
    try {
      const plan = readPlanFile(run.repo, path.resolve(run.repo.workTree, file), context.trackedFiles);
      if (plan.manifest.jobs.length === 0 && file === state.spec.source?.file) requireValid(plan);
      if (plan.ticks) {
        edits.push(...tickTracker(plan, splitPart(file).file, finished, asSaved));
        continue;
      }
      const before = asSaved(file);
      const text = tickPlan(before, file, context, { finished, open });
      if (text !== before) edits.push({ file, text });
    } catch (error) {
      unread.push(messageOf(error));
    }
  }
  return { edits, unread };
}

/** Ticks the finished tasks in the plan as it is now, and leaves that edit uncommitted. */
export async function tickFinished(run: Run): Promise<{ files: string[]; unread: string[] }> {
  refuseInsideJob('apply');
  const { edits, unread } = await proposeTicks(run);
  for (const { file, text } of edits) writeAtomically(path.resolve(run.repo.workTree, file), text);
  return { files: edits.map((it) => it.file), unread };
}
