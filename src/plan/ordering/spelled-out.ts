import { isCommandBlock } from '../markdown/shell';
import { isTestCode, isTestFile, type Task } from './task';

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
