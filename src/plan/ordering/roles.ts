import { codeSpans, plain, type Block } from '../markdown/blocks';
import { isDeliveryTitle } from '../markdown/directions';
import { commandsOf, isCommandBlock, isGit } from '../markdown/shell';
import { isTestCode, isTestFile, writesOnlyDocuments, type Task } from './task';

const CHECKS =
  /\b(verif\w+|validat\w+|tests?|testing|check\w*|review|smoke|confirm|audit|qa|sanity|final|gates?|regression)\b/i;
const BUILDS =
  /^(add|create|write|implement|build (a|an|the)|update|fix|refactor|remove|delete|rename|migrate|replace|wire|extract|document)\b/i;

const COVERS_ALL =
  /^(final|verify (full|all|everything|the (whole|full))|run (the )?(full|all)|wire (it |everything )?(all )?(up|together)$)|\b(final|full|manual) (\w+ )?(verification|validation|check|review|regression|test)|\b(end-to-end|e2e|integration) (\w+ )?(test|verif|valid|check)|\b(smoke|close-?out|wrap[- ]up|review gate)/i;
const FINISHES = /\b(verif\w+|validation|smoke|integration|release|version|polish|clean-?up|sweep)\b/i;
const RUNS_SUITE =
  /\b((npm|pnpm|yarn|bun)( run)? (test|check|build|verify)|pytest|go test \.\/\.\.\.|cargo test|make (test|check))( -\w+)*\s*($|&&)/m;

/** For a task with no files: whether it checks the work of others, as against doing some. */
export function onlyVerifies({ job, blocks }: { job: { title: string }; blocks: readonly Block[] }): boolean {
  const title = plain(job.title);
  if (BUILDS.test(title)) return false;
  const givesCode = blocks.some(
    (block) =>
      block.kind === 'code' &&
      !isCommandBlock(block) &&
      /^(ts|js|py|go|rust|java)/.test(block.language ?? ''),
  );
  return !givesCode && (CHECKS.test(title) || /^(run|build|lint|type-?check)\b/i.test(title));
}

/** "Commit and push", with no step but those: an agent would find nothing to do. */
export const onlyDelivers = ({ job, blocks }: Task): boolean =>
  !job.done &&
  isDeliveryTitle(plain(job.title)) &&
  blocks.every((block) =>
    isCommandBlock(block)
      ? commandsOf(block).every((command) => isGit(command, 'status', 'log', 'diff'))
      : /^(files?:\s*(none|n\/a)\b.*|run:|expected:.*)$/i.test(plain(block.text)),
  );

/** Whether a task checks or sums up all the work before it. */
export function concludes(task: Task, isLast: boolean): boolean {
  const title = plain(task.job.title);
  if (COVERS_ALL.test(title)) return true;
  if (!isLast) return false;
  const commands = task.blocks.flatMap((block) =>
    isCommandBlock(block) ? [block.text] : codeSpans(block.text),
  );
  const runsSuite = commands.some((command) => RUNS_SUITE.test(command));
  const buildsNothing = writesOnlyDocuments(task) || task.writes.every(isTestFile);
  const saysSo = task.blocks.some(
    ({ kind, text }) =>
      kind !== 'code' && /\b(full|final|whole|entire) (test )?(verification|regression|suite)/i.test(text),
  );
  return (
    (FINISHES.test(title) && (buildsNothing || saysSo || !BUILDS.test(title))) ||
    (buildsNothing && (runsSuite || saysSo))
  );
}

/** "Wire the parser into the CLI" often names none of the parts that it joins. */
export const assembles = ({ job }: Task): boolean =>
  /^(assemble|wire|integrate|hook up)\b|\bwiring$/i.test(plain(job.title));

/** "Task 0: Shared types (serial)". */
export const isMarkedSerial = ({ job, notes }: Task): boolean =>
  /\([^()]*\bserial\b(?! port)[^()]*\)/i.test(job.title) || /(^|\(|\| )serial\b(?! port)/i.test(notes);

const LEAST_LINES = 3;

/** Whether the task gives the code to write, and not only tests for it. Its agent then has little to guess. */
export function isSpelledOut({ blocks, writes }: Task): boolean {
  const writesOnlyTests = writes.every(isTestFile);
  const code = blocks.filter(
    (block) =>
      block.kind === 'code' && !isCommandBlock(block) && (writesOnlyTests || !isTestCode(block.text)),
  );
  return code.flatMap(({ text }) => text.split('\n').filter((line) => line.trim())).length >= LEAST_LINES;
}
