import { loadConfig } from '../../base/config';
import { Refusal, SetupError } from '../../base/errors';
import { readInput, writeAtomically } from '../../base/files';
import { headCommit } from '../../git/repository';
import { refineManifest } from '../../plan/planner/partition-review';
import { manifestFileOf } from '../store/catalog';
import { readState } from '../store/reader';
import { planContext, trackedFiles } from '../store/plan-files';
import { PLANNER, type Run } from '../store/run';
import { SplitReviewFile, type PaidCall } from '../store/split-reviews';
import { withPlanner } from './planner';
import { readRecorded, textFor } from './recorded-manifest';

/** An agent's proposal for a manifest, as two texts to compare. It has passed the same check as any manifest. */
export interface Refinement {
  before: string;
  after: string;
  notes: string[];
  /** Writes `after` to the run's manifest.yaml. */
  accept: () => void;
}

/** Has a read-only agent propose missing scopes and edges for a materialized run. The manifest stays as it is. */
export async function proposeRefinement(
  run: Run,
  signal: AbortSignal,
  backendName?: string,
): Promise<Refinement> {
  const { repo } = run;
  if (readState(run))
    throw new SetupError(
      `Run ${run.id} has been dispatched, so it is too late to refine it. Edit its manifest.yaml, and dispatch it again.`,
    );
  const configFile = loadConfig(repo.workTree);
  const file = manifestFileOf(run, configFile.config.recordFolder);
  const tracked = await trackedFiles(repo);
  const recorded = readRecorded({ repo, tracked }, file);
  const { manifest, text: before } = recorded;

  const head = await headCommit(repo);
  const calls: PaidCall[] = [];
  const call = { backend: backendName, transcript: run.transcriptFile(PLANNER, 'refine'), signal, calls };
  const result = await withPlanner(repo, call, (ask) =>
    refineManifest(manifest, planContext(repo, tracked), ask),
  );
  // The run is charged for the call, whether or not its edits are taken.
  const unrefined = new SplitReviewFile(repo, head, manifest.jobs);
  const earlier = unrefined.read();
  const paid = [...(earlier?.calls ?? []), ...calls];
  unrefined.write({ ...earlier, calls: paid });
  if ('error' in result) throw new Refusal(`The manifest was not refined, and is unchanged. ${result.error}`);

  // It stands for the partition review of the manifest that it proposes.
  const { verdict, reasons, notes } = result;
  const review = { judgement: { verdict, reasons, reviewer: calls.at(-1)?.backend }, calls: paid };
  if (notes.length === 0) unrefined.write(review);
  const after = textFor({ repo, tracked }, result.manifest, recorded);
  const accept = () => {
    if (readInput(file) !== before)
      throw new Refusal(`${file} has changed since the agent read it. Refine it again.`);
    writeAtomically(file, after);
    unrefined.write({ calls: [] });
    new SplitReviewFile(repo, head, readRecorded({ repo, tracked }, file).manifest.jobs).write(review);
  };
  return {
    before: textFor({ repo, tracked }, manifest, recorded),
    after,
    notes: [...notes, ...reasons],
    accept,
  };
}
