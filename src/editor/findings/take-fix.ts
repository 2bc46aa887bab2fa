import { jobsOfFix, jobState, requireState, type RunFinding } from '../../run';
import { OtherBranch, takeFix } from '../../run/engine';
import type { RunSubject } from '../commands/subjects';
import { saveIfEdited } from '../commands/unsaved-files';
import type { Host } from '../host';
import { askInDialog, inform, withCancel } from '../messages';

/** Puts one finding's fix into the user's files. It may run the tests first, so it can be cancelled. */
export async function take(
  { workspace }: Host,
  { project, followed: { run } }: RunSubject,
  finding: RunFinding,
) {
  const state = requireState(run);
  const files = jobsOfFix(state, finding).flatMap((job) => jobState(state, job).landed?.files ?? []);
  await saveIfEdited(...files.map((file) => project.fileOf(file)));
  const attempt = (onto?: string) =>
    withCancel('Taking the fix', (signal, progress) => takeFix(run, finding.id, { onto, signal, progress }));
  const taken = await attempt().catch(async (error: unknown) => {
    if (!(error instanceof OtherBranch)) throw error;
    const agrees = await askInDialog('Take the fix on another branch?', [error.news], 'Take It Here');
    return agrees && attempt(error.current);
  });
  workspace.refresh(true);
  if (taken) void inform(taken.notes.join(' '));
}
