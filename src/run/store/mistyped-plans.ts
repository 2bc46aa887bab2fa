import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { listFolder } from '../../base/files';
import { nameMeant } from '../../base/name-meant';
import { listSome } from '../../base/text';
import type { Repository } from '../../git/repository';
import { listPlans } from './catalog';
import { nameOf, splitPart } from './plan-files';

/* What to say when a name that the user typed is no plan. */

const PLAN_ENDING = /\.(md|markdown|ya?ml|jsonl?)$/i;

/** What people remember of a plan's path: its name with no date or ending, or the folder of a feature's tasks. */
const shortName = (file: string) =>
  path
    .basename(file.replace(PLAN_ENDING, '').replace(/[\\/](tasks|work-packages)$/i, ''))
    .replace(/^\d{4}-\d\d-\d\d-(?=.)/, '');

/** Names the plan that was meant, or else those that there are, by their paths from `cwd`. Undefined if there are none. */
export function adviceOnPlan(repo: Repository | undefined, cwd: string, typed: string): string | undefined {
  const given = path.resolve(cwd, typed);
  const folder = path.dirname(given);
  const plans = repo ? listPlans(repo).map((file) => path.join(repo.workTree, file)) : [];
  const beside = listFolder(folder)
    .filter((name) => PLAN_ENDING.test(name))
    .map((name) => path.join(folder, name));
  const fromHere = (files: string[]) => [...new Set(files.map((file) => path.relative(cwd, file)))];
  const candidates = [...beside, ...plans];
  const meant = nameMeant(shortName(given), [...new Set(candidates.map(shortName))]);
  const near = fromHere(candidates.filter((file) => shortName(file) === meant));
  if (near.length > 0) return `Did you mean ${near.join(' or ')}?`;
  return plans.length > 0 ? `The plans in this repository are: ${listSome(fromHere(plans))}.` : undefined;
}

/** Throws a SetupError unless `typed`, a path from `cwd`, is there. */
export function requirePlanFile(repo: Repository | undefined, cwd: string, typed: string): void {
  const { file } = splitPart(path.resolve(cwd, typed));
  if (existsSync(file)) return;
  const message = `There is no such file. ${adviceOnPlan(repo, cwd, file) ?? 'Check the path.'}`;
  throw new SetupError([{ severity: 'error', file: nameOf(repo, file), message }]);
}
