import { messageOf } from '../../base/errors';
import { lockHolder } from '../../base/lock';
import { count, formatSeconds } from '../../base/text';
import type { Repository } from '../../git/repository';
import {
  cleanedRuns,
  describeRun,
  describeSpending,
  listPlans,
  listRuns,
  loadState,
  phaseOf,
  type CleanedRun,
  type Run,
} from '../../run';
import { table } from './lines';
import { printStatus } from './status';
import { toned, type Terminal } from '../terminal';

const MAX_CLEANED = 5;

const reportOf = ({ id, phase, summary, jobs, workedMs, usage }: CleanedRun) => ({
  run_id: id,
  phase,
  summary: `${summary}, and cleaned (${[`${count(jobs.length, 'job')} done`, formatSeconds(workedMs / 1000), describeSpending(usage)].filter(Boolean).join(', ')})`,
  seconds: Math.round(workedMs / 1000),
  usage,
});

export function printCleaned(terminal: Terminal, run: CleanedRun): void {
  const report = reportOf(run);
  terminal.result({ ...report, cleaned: true }, [[toned('bold', `Run ${run.id}`), `: ${report.summary}`]]);
}

/** Lists the plans and runs. Given `open`, its status follows. */
export async function printCatalog(terminal: Terminal, repo: Repository, open?: Run): Promise<void> {
  const plans = listPlans(repo, { recent: true });
  const runs = listRuns(repo).map((run) => {
    try {
      const state = loadState(run);
      const summary = describeRun(state, lockHolder(run.lock) !== undefined);
      return { run_id: run.id, phase: phaseOf(state), summary };
    } catch (error) {
      return { run_id: run.id, phase: null, summary: messageOf(error) };
    }
  });
  const cleaned = cleanedRuns(repo).map(reportOf);
  const rows = [...runs, ...cleaned.slice(0, MAX_CLEANED)].map((run) => [run.run_id, run.summary]);
  const lines = [
    toned('bold', 'Plans'),
    ...table(
      plans.length > 0
        ? plans.map((plan) => [plan])
        : [['None yet. To have one written: shardyard plan "GOAL"']],
    ),
    '',
    toned('bold', 'Runs'),
    ...table(rows.length > 0 ? rows : [['None yet.']]),
    '',
  ];
  if (!open || !runs.find((it) => it.run_id === open.id)?.phase) {
    terminal.result({ plans, runs, cleaned_runs: cleaned }, [
      ...lines,
      'To start or resume one: shardyard dispatch PLAN|RUN',
    ]);
    return;
  }
  if (!terminal.json) terminal.say(lines);
  await printStatus(terminal, open, { plans, runs, cleaned_runs: cleaned });
}
