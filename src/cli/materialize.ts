import { structuredPatch } from 'diff';
import { oneLine } from '../base/text';
import type { Repository } from '../git/repository';
import { materialize, proposeRefinement, type PlanName } from '../run/engine';
import { nameOf, refuseInsideJob, type Run } from '../run';
import { diffLines, problemLine } from './lines';
import { untilInterrupted } from './signals';
import { toned, type Terminal } from './terminal';

export interface MaterializeOptions {
  refine?: boolean;
  backend?: string;
  yes?: boolean;
}

export async function materializePlan(
  terminal: Terminal,
  repo: Repository,
  plan: PlanName,
  options: MaterializeOptions,
) {
  const { run, manifestFile, warnings } = await materialize(repo, process.cwd(), plan);
  const manifest = nameOf(repo, manifestFile);
  terminal.say(warnings.map(problemLine), process.stderr);
  const refinement = options.refine ? await refine(terminal, run, options) : undefined;
  terminal.result({ run_id: run.id, manifest, refinement }, [
    `Wrote ${manifest}. To run it: shardyard dispatch ${run.id}`,
  ]);
}

async function refine(terminal: Terminal, run: Run, { backend, yes }: MaterializeOptions) {
  refuseInsideJob('materialize --refine');
  terminal.say(['An agent is reading the repository and the manifest.']);
  const { before, after, notes, accept } = await untilInterrupted((stop) =>
    proposeRefinement(run, stop, backend),
  );
  const { hunks } = structuredPatch('', '', before, after);
  const diff = hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]);
  if (diff.length === 0) terminal.say(['It proposes no change.']);
  else
    terminal.say([
      toned('bold', 'It proposes:'),
      ...diffLines(diff),
      '',
      ...notes.map((note) => `- ${oneLine(note)}`),
    ]);
  const asks = diff.length > 0 && terminal.interactive && !yes;
  const accepted = diff.length > 0 && (!asks || (await terminal.agrees('Take these changes?')));
  if (accepted) accept();
  return { accepted, notes, diff: diff.join('\n') };
}
