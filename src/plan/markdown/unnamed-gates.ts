import type { Job, Verification } from '../manifest';
import { plain, type Block } from './blocks';
import { STEP_LABEL } from './directions';
import { expectsFailure } from './gate-commands';

const ASKS_TO_RUN = /^(re-?)?run\b/i;
const PASSES = /\btests?\b.*\b(pass(es)?|green)\b|\b(pass(es)?|green)\b.*\btests?\b/i;
const LOOKS_BACK = 20;

/** Whether the last thing that a task says to run is its tests, with no command, and they are to pass. */
function endsInPassingTests(blocks: readonly Block[]): boolean {
  const lines = blocks.flatMap(({ kind, text }) => (kind === 'code' ? [] : text.split('\n')));
  const wordsOf = (line: string) => plain(line).replace(STEP_LABEL, '');
  const at = lines.findLastIndex((line) => ASKS_TO_RUN.test(wordsOf(line)));
  const [line = '', next = ''] = at < 0 ? [] : lines.slice(at, at + 2);
  const said = /^\W*expect/i.test(next) ? `${line} ${next}` : line;
  return !line.includes('`') && !/:\W*$/.test(line) && PASSES.test(said) && !expectsFailure(said);
}

/**
 * Plans give a test command once, and later just say "Run the tests". Such a task gets the commands of
 * the nearest task above it that name a file which it writes too.
 */
export function repeatEarlierGates(
  tasks: readonly { job: Job; blocks: readonly Block[]; writes: string[] }[],
): void {
  for (const [at, { job, blocks, writes }] of tasks.entries()) {
    if (job.done || job.verify || !endsInPassingTests(blocks)) continue;
    const isOwn = (word: string) =>
      word.includes('.') && writes.some((path) => `/${path}`.endsWith(`/${word}`));
    const isOnOwnFile = ({ command }: Verification) => command.split(' ').some(isOwn);
    const earlier = tasks.slice(Math.max(0, at - LOOKS_BACK), at).map((it) => it.job.verify ?? []);
    const gates = earlier.findLast((it) => it.some(isOnOwnFile))?.filter(isOnOwnFile);
    if (gates) job.verify = gates.map((gate) => ({ ...gate }));
  }
}
