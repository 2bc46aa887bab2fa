import { messageOf } from '../../base/errors';
import { lockHolder } from '../../base/lock';
import type { Repository } from '../../git/repository';
import { describeRun, listPlans, listRuns, loadState, phaseOf, type Run } from '../../run';
import { table } from './lines';
import { printStatus } from './status';
import { toned, type Terminal } from '../terminal';

/** Lists the plans and runs. Given `open`, its status follows. */
export function printCatalog(terminal: Terminal, repo: Repository, open?: Run): void {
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
  const lines = [
    toned('bold', 'Plans'),
    ...table(
      plans.length > 0
        ? plans.map((plan) => [plan])
        : [['None yet. To have one written: shardyard plan "GOAL"']],
    ),
    '',
    toned('bold', 'Runs'),
    ...table(runs.length > 0 ? runs.map((run) => [run.run_id, run.summary]) : [['None yet.']]),
    '',
  ];
  if (!open || !runs.find((it) => it.run_id === open.id)?.phase) {
    terminal.result({ plans, runs }, [...lines, 'To start or resume one: shardyard dispatch PLAN|RUN']);
    return;
  }
  if (!terminal.json) terminal.say(lines);
  printStatus(terminal, open, { plans, runs });
}
