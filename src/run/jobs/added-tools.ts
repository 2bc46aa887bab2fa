import { memo } from '../../base/memo';
import { detectFormatters, type Formatter } from '../../gates/formatting/formatters';
import { detectLinters, type Linter } from '../../gates/linters';
import { Project } from '../../gates/linting/project';
import { listFiles } from '../../git/objects';
import { setupAt } from '../attempt/detect/added';
import { hasNewProjectFiles, setupFor } from '../model/own-scripts';
import type { RunContext } from './context';

export interface Tools {
  linters: Linter[];
  formatters: Formatter[];
}

const KEPT_COMMITS = 16;
const detected = memo<Tools>(KEPT_COMMITS);

/** Each tool with only the files that no confirmed tool of its name takes. */
function beyond<T extends Linter | Formatter>(known: readonly T[], found: readonly T[]): T[] {
  return found.flatMap((tool) => {
    const taken = known.flatMap((it) => (it.name === tool.name ? it.files : []));
    const files = tool.files.filter((glob) => !taken.includes(glob));
    return files.length > 0 ? { ...tool, files } : [];
  });
}

/** The linters and formatters that earlier jobs have brought to `base`. A job's own settings never judge it. */
export async function addedTools({ run, state }: RunContext, base: string): Promise<Tools> {
  const { spec } = state;
  const { linters: kinds = [], formatters: formats } = spec.ownScripts ?? {};
  if ((kinds.length === 0 && !formats) || !hasNewProjectFiles(state)) return { linters: [], formatters: [] };
  const setup = setupFor(state);
  const found = await detected(JSON.stringify([run.repo.workTree, base, setup, kinds, formats]), async () => {
    const [tracked, steps] = await Promise.all([listFiles(run.repo, base), setupAt(run.repo, setup, base)]);
    const project = new Project(run.repo, tracked, steps.length > 0 || !!spec.workers, base);
    return {
      linters: (await detectLinters(project, kinds)).filter((it) => 'command' in it),
      formatters: formats ? await detectFormatters(project) : [],
    };
  });
  return {
    linters: beyond(spec.linters, found.linters),
    formatters: beyond(spec.formatters ?? [], found.formatters),
  };
}
