import { readFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { pathWithin, readInput, writeAtomically } from '../../base/files';
import { tickPlan } from '../../plan/ticking';
import { recordFolderOf } from '../store/record';
import { jobState, type DispatchedState } from '../model/state';
import { isInside, planContext, trackedFiles } from '../store/plan-files';
import { refuseInsideJob, requireState } from '../store/requests';
import type { Run } from '../store/run';

/** The plan, and the manifest if the user wrote one. The record's own manifest stays as it was dispatched. */
function planFiles(run: Run, { manifest, spec }: DispatchedState): string[] {
  const plan = manifest.plan_path && isInside(run.repo, manifest.plan_path) ? manifest.plan_path : undefined;
  const isRecord = (file: string) =>
    pathWithin(recordFolderOf(run, spec), path.resolve(run.repo.workTree, file)) !== undefined;
  // A skeleton's source is a folder, and has no ticks.
  const source = spec.source?.file.endsWith('/') ? undefined : spec.source?.file;
  return [...new Set([plan, source])].flatMap((file) => (file && !isRecord(file) ? file : []));
}

/** What ticking the finished tasks would write, and why a plan could not be read. Changes nothing. */
export async function proposeTicks(run: Run) {
  const state = requireState(run);
  const context = planContext(run.repo, await trackedFiles(run.repo));
  const planned = state.spec.manifest.jobs.filter((job) => !job.done);
  const finished = planned.filter((job) => jobState(state, job.id).status === 'done');
  const open = planned.filter((job) => !finished.includes(job));
  const edits: { file: string; text: string }[] = [];
  const unread: string[] = [];
  for (const file of planFiles(run, state)) {
    try {
      const absolute = path.resolve(run.repo.workTree, file);
      // It refuses what is too large or not UTF-8, but drops the BOM and the line ends that must be kept.
      readInput(absolute, file);
      const before = readFileSync(absolute, 'utf8');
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
