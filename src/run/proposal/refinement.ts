import { modelFor } from '../../agents/backends';
import { callAgent } from '../../agents/call';
import { loadConfig } from '../../base/config';
import { Refusal, SetupError } from '../../base/errors';
import { readInput, writeAtomically } from '../../base/files';
import { committedFiles } from '../../git/committed';
import { agentPlace, isolate } from '../../git/isolation/environment';
import { WorktreePool } from '../../git/pool/pool';
import { headCommit } from '../../git/repository';
import { refineManifest } from '../../plan/planner/refine';
import { manifestFileOf } from '../store/catalog';
import { readState } from '../store/reader';
import { limitsFor } from '../model/spec';
import { planContext, trackedFiles } from '../store/plan-files';
import { PLANNER, type Run } from '../store/run';
import { readRecorded, textFor } from './recorded-manifest';
import { RunBackends } from './backends';
import { supervisionOf } from './settings';

/** An agent's proposal for a manifest, as two texts to compare. It has passed the same check as any manifest. */
export interface Refinement {
  before: string;
  after: string;
  notes: string[];
  /** Writes `after` to the run's manifest.yaml. */
  accept: () => void;
}

/** Has a read-only agent propose missing scopes and edges for a materialized run. Changes nothing. */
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
  const backend = new RunBackends(configFile, repo.workTree).implementer(backendName);
  const file = manifestFileOf(run, configFile.config.recordFolder);
  const tracked = await trackedFiles(repo);
  const recorded = readRecorded({ repo, tracked }, file);
  const { manifest, text: before } = recorded;

  const limits = limitsFor(await supervisionOf(configFile));
  const cap = configFile.config.budget.job ?? configFile.config.budget.run;
  const lease = await new WorktreePool(repo).lease(await headCommit(repo));
  const { worktree } = lease;
  const result = await refineManifest(manifest, planContext(repo, tracked), async (question) => {
    await isolate(worktree, 'job');
    return callAgent(backend, {
      ...question,
      ...limits,
      limit: { costUsd: cap?.usd, tokens: cap?.tokens },
      ...agentPlace(worktree),
      project: committedFiles(repo, await headCommit(repo)),
      job: PLANNER,
      attempt: 1,
      model: modelFor(backend, { tier: 'deep' }),
      transcript: run.transcriptFile(PLANNER, 'refine'),
      signal,
    });
  }).finally(() => {
    worktree.stopProcesses();
    lease.release();
  });
  if ('error' in result) throw new Refusal(`The manifest was not refined, and is unchanged. ${result.error}`);

  const after = textFor({ repo, tracked }, result.manifest, recorded);
  const accept = () => {
    if (readInput(file) !== before)
      throw new Refusal(`${file} has changed since the agent read it. Refine it again.`);
    writeAtomically(file, after);
  };
  return { before: textFor({ repo, tracked }, manifest, recorded), after, notes: result.notes, accept };
}
