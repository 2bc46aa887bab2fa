import { posix } from 'node:path';
import { CONFIG_FILE } from '../../../base/config';
import type { ContractsConfig } from '../../../base/config-sections/contracts';
import { isProse } from '../../../gates/contracts/module';
import { filesHolding } from '../../../gates/contracts/snapshot';
import type { GateProblem } from '../../../gates/gate';
import { readBlobs } from '../../../git/objects';
import { coveredBy, listedIds } from '../../../plan/traces';
import { readNeighbour } from '../../store/plan-files';
import type { RunContext } from '../context';

export const tracesRequirements = (rules: ContractsConfig): boolean =>
  rules.requirements.length > 0 || rules.requirementsFile !== undefined;

/** The list is read as it was before the run, so that no job can shorten it. */
export async function requirementIds({ run, state }: RunContext, rules: ContractsConfig) {
  const file = rules.requirementsFile && posix.normalize(rules.requirementsFile.replaceAll('\\', '/'));
  if (!file) return { ids: rules.requirements, problems: [] };
  const [committed] = /^(\.\.)?\//.test(file) ? [] : await readBlobs(run.repo, [`${state.base}:${file}`]);
  const text =
    state.spec.documents.find((it) => it.path === file)?.text ??
    (committed ? new TextDecoder().decode(committed) : readNeighbour(run.repo, file));
  const listed = listedIds(text ?? '');
  const message =
    text === undefined
      ? 'This file of requirements is not in the repository. Correct gates.contracts.requirementsFile.'
      : 'This file lists no requirement. Start each with an id, such as REQ-1.';
  const problems = listed.length > 0 ? [] : [{ path: file, rule: 'requirements', message }];
  return { ids: [...new Set([...rules.requirements, ...listed])], problems };
}

/** Which files of the run branch cite each requirement in a `@traces` marker, in any language. */
export async function traceRequirements(
  context: RunContext,
  rules: ContractsConfig,
): Promise<{ requirements: { id: string; files: string[] }[]; problems: GateProblem[] }> {
  const { run, state } = context;
  const { ids, problems } = await requirementIds(context, rules);
  // A plan or a run's record that quotes a marker meets no requirement.
  const plans = [rules.requirementsFile, state.spec.source?.file, state.spec.manifest.plan_path, CONFIG_FILE];
  const files = (await filesHolding(run.repo, state.tip, ['@traces'])).filter(
    (it) => !isProse(it) && !plans.includes(it) && !it.startsWith(`${state.spec.recordFolder}/`),
  );
  const names = files.map((file) => `${state.tip}:${file}`);
  const covers = (await readBlobs(run.repo, names)).map((blob) => coveredBy(String(blob)));
  const requirements = ids.map((id) => ({ id, files: files.filter((_, n) => covers[n]?.(id)) }));
  const uncovered = requirements
    .filter((it) => it.files.length === 0)
    .map(({ id }) => ({ rule: 'requirements', message: `No file has a "@traces ${id}" marker.` }));
  return { requirements, problems: [...problems, ...uncovered] };
}
