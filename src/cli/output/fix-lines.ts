import { clip, oneLine } from '../../base/text';
import {
  FIX_STAGES,
  fixedFindings,
  fixProgress,
  isApplied,
  landings,
  readTakenFixes,
  runFindings,
  type Run,
  type RunState,
} from '../../run';
import { toned, type Line } from '../terminal';
import { findingLines } from './lines';

/** The open findings, each with how far its fix has come. */
export function openFindingLines(state: RunState, live: boolean): Line[] {
  const lines = runFindings(state).flatMap((finding) => {
    const fix = fixProgress(state, finding, live);
    const news = fix ? [`      ${FIX_STAGES[fix.stage]}. ${clip(oneLine(fix.detail), 400)}`] : [];
    return [...findingLines(finding), ...news];
  });
  return lines.length > 0 ? [toned('bold', 'Findings'), ...lines] : [];
}

/** The fixes that can be taken one by one. That takes files which have the fault already. */
export function readyFixLines(run: Run, state: RunState): Line[] {
  if (isApplied(state) || !(state.spec?.change ?? state.applied)) return [];
  const had = new Set(readTakenFixes(run).flat());
  for (const { job } of landings({ ...state, tip: state.applied?.commit })) had.add(job);
  const lines = fixedFindings(state).flatMap((finding): Line[] => {
    const fix = had.has(finding.fix) ? undefined : fixProgress(state, finding, false);
    if (!fix) return [];
    const next = `To take only this fix: shardyard apply ${run.id} --fix ${finding.id}`;
    return [
      `  ${clip(oneLine(finding.description), 200)}`,
      toned('dim', `      ${fix.stage === 'ready' ? next : oneLine(fix.detail)}`),
    ];
  });
  return lines.length > 0 ? [toned('bold', 'Fixed in the run, not yet in your files'), ...lines] : [];
}
