import { loadConfig } from '../base/config';
import { messageOf } from '../base/errors';
import { lockHolder } from '../base/lock';
import type { Repository } from '../git/repository';
import { describeRun, listPlans, listRuns, loadState, phaseOf } from '../run';
import { table } from './lines';
import { toned, type Terminal } from './terminal';

export function printCatalog(terminal: Terminal, repo: Repository): void {
  const plans = listPlans(repo);
  const runs = listRuns(repo, loadConfig(repo.workTree).config.recordFolder).map((run) => {
    try {
      const state = loadState(run);
      return {
        run_id: run.id,
        phase: phaseOf(state),
        summary: describeRun(state, lockHolder(run.lock) !== undefined),
      };
    } catch (error) {
      return { run_id: run.id, phase: null, summary: messageOf(error) };
    }
  });
  terminal.result({ plans, runs }, [
    toned('bold', 'Plans'),
    ...table(plans.length > 0 ? plans.map((plan) => [plan]) : [['None in docs/superpowers/plans.']]),
    '',
    toned('bold', 'Runs'),
    ...table(runs.length > 0 ? runs.map((run) => [run.run_id, run.summary]) : [['None yet.']]),
    '',
    'To start or resume one: shardyard dispatch PLAN|RUN',
  ]);
}
