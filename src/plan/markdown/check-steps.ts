import type { Verification } from '../manifest';
import { plain, sourceOf, type Block, type MarkdownDocument } from './blocks';
import { splitSteps, STEP_LABEL } from './directions';
import { commandsOfStep, expectsFailure, type Places } from './gate-commands';
import { needsPerson } from './manual';

interface Check {
  verify: Verification[];
  /** The steps that its commands do not cover, for the user's checklist. */
  leftOver: string[];
}

/** The check that a task amounts to, when it only runs commands and some of them can be gates. */
export function checkOfSteps(
  document: MarkdownDocument,
  blocks: readonly Block[],
  places: Places,
): Check | undefined {
  const verify = new Map<string, Verification>();
  const leftOver: string[] = [];
  for (const step of splitSteps(blocks)) {
    const heading = plain(step[0]?.text ?? '');
    const isManual = needsPerson(heading.replace(STEP_LABEL, ''));
    const runs = splitRuns(step).map((run) => commandsOfStep(run, places));
    const isStep = STEP_LABEL.test(heading) || step[0]?.ticked !== undefined;
    if (isStep && !isManual && runs.every(({ count }) => count === 0)) return undefined;
    // With no steps, a plain bullet asks for something that no command shows.
    if (!isStep && step.some(({ opensItem, text }) => opensItem && !/[`:]/.test(text))) return undefined;
    if (isManual || runs.some(({ others }) => others.length > 0)) leftOver.push(sourceOf(document, step));
    else if (!isStep)
      for (const block of step)
        if (block.kind !== 'code' && needsPerson(block.text)) leftOver.push(sourceOf(document, [block]));
    const expectsRed = isStep && expectsFailure(heading.split('\n')[0] ?? '');
    for (const gate of isManual || expectsRed ? [] : runs.flatMap(({ gates }) => gates))
      verify.set(JSON.stringify(gate), gate);
  }
  return verify.size > 0 ? { verify: [...verify.values()], leftOver } : undefined;
}

/** Each "Expected:" speaks of the commands since the one before it. */
export function splitRuns(step: Block[]): Block[][] {
  const runs: Block[][] = [[]];
  let isClosed = false;
  for (const block of step) {
    const isOutput = block.kind === 'code' && /:\W*$/.test(runs.at(-1)?.at(-1)?.text ?? '');
    if (isClosed && !isOutput) runs.push([]);
    runs.at(-1)?.push(block);
    isClosed = (isClosed && isOutput) || (block.kind !== 'code' && /^\W*expect(ed)?\b/im.test(block.text));
  }
  return runs;
}
