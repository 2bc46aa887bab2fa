import { existsSync } from 'node:fs';
import { SetupError } from '../../base/errors';
import { listFolder } from '../../base/files';
import { listSome } from '../../base/text';
import type { Repository } from '../../git/repository';
import { isFinished } from '../view/status';
import { listRuns } from './catalog';
import { cleanedIds, cleanedRun } from './cleaned';
import { stateIfSound } from './reader';
import { Run, runsFolder } from './run';

const idsOf = (runs: Run[]) => listSome(runs.map((run) => run.id));

/** The runs that are not finished. Those that were cancelled or never started count only when there is no other. */
export function openRuns(repo: Repository): Run[] {
  const open = listRuns(repo)
    .map((run) => ({ run, state: stateIfSound(run) }))
    .filter(({ state }) => !state || !isFinished(state));
  const active = open.filter(({ run, state }) => existsSync(run.journal) && !state?.cancelled);
  return (active.length > 0 ? active : open).map(({ run }) => run);
}

/** What a command that only reads takes when no run is named: the open runs, or else the latest. */
export function runsToShow(repo: Repository): Run[] {
  const open = openRuns(repo);
  return open.length > 0 ? open : listRuns(repo).slice(0, 1);
}

export function onlyOpenRun(repo: Repository): Run | undefined {
  const [run, another] = openRuns(repo);
  return another ? undefined : run;
}

/** The run with this id or branch, or else those whose id contains `name`. */
export function runsMatching(repo: Repository, name: string): Run[] {
  const id = name.replace(/^shardyard\//, '');
  const run = new Run(repo, id);
  // A dispatched run is found by its id even while the configuration is broken.
  if (listFolder(runsFolder(repo)).includes(id) && existsSync(run.journal)) return [run];
  // The whole id of a cleaned run is no short name for a later one.
  if (cleanedIds(repo).includes(id)) return listRuns(repo).filter((it) => it.id === id);
  const matches = listRuns(repo).filter((it) => id && it.id.toLowerCase().includes(id.toLowerCase()));
  return matches.some((it) => it.id === id) ? [run] : matches;
}

/** The one run that `name` matches, or with no name the one of `unnamed`. */
export function findRun(repo: Repository, name?: string, unnamed = openRuns): Run {
  const found = name === undefined ? unnamed(repo) : runsMatching(repo, name);
  if (found[0] && found.length === 1) return found[0];
  const several = name === undefined ? 'Several runs are open' : `"${name}" matches several runs`;
  if (found.length > 1) throw new SetupError(`${several}. Name one of them: ${idsOf(found)}.`);
  const cleaned = name !== undefined && cleanedRun(repo, name);
  if (cleaned)
    throw new SetupError(
      `Run ${cleaned.id} has been cleaned. "shardyard status ${cleaned.id}" shows what it took.`,
    );
  const all = listRuns(repo);
  const none = name === undefined ? 'No run is open' : `There is no run "${name}"`;
  const advice = all.length > 0 ? `Name one of its runs: ${idsOf(all)}.` : 'To start one, dispatch a plan.';
  throw new SetupError(`${none} in this repository. ${advice}`);
}
