import { posix } from 'node:path';
import { formatCommand } from '../../../base/process';
import type { Linter } from '../../../gates/linters';
import { testCommands, type RunSpec } from '../../model/spec';
import type { Tools } from '../added-tools';

/** Flags that only shape a linter's output for Shardyard. */
const FOR_PARSING = /^(--(output-)?format|json$|--reporter|--colors|--no-show-source|--max-diagnostics)/;

/** As the agent would type it. A configured linter keeps its own words. */
function lintLine({ command, folder = '.', isNodeScript }: Linter): string {
  const [program = '', ...args] = command;
  const words = isNodeScript
    ? ['npx', posix.basename(program, '.js'), ...args.filter((it) => !FOR_PARSING.test(it))]
    : command;
  return `\`${formatCommand(words)}\`${folder === '.' ? '' : `, in ${folder}`}`;
}

/** What judges a job's work beside its own commands, one item for each kind of check. */
export function checksNote(spec: RunSpec, added?: Tools): string[] {
  const formatters = [...(spec.formatters ?? []), ...(added?.formatters ?? [])].map((it) => it.name);
  const tests = [
    ...testCommands(spec).map((command) => `\`${formatCommand(command)}\``),
    ...(spec.ownScripts?.tests ? ['any type check or test script that a task adds to the project'] : []),
  ];
  return [
    formatters.length > 0 &&
      `Your files are formatted for you when you finish, by ${formatters.join(', ')}, unless they were unformatted before.`,
    ...[...spec.linters, ...(added?.linters ?? [])].map(
      (it) => `${lintLine(it)} must find no new problem in the files you change.`,
    ),
    spec.contracts?.imports &&
      'An export that you remove or rename must have no caller left, unless another task is to update that caller.',
    tests.length > 0 &&
      `Once every task is in, these must pass: ${tests.join(', ')}. Until then they may fail for work that is not yours.`,
  ].filter((line) => typeof line === 'string');
}
