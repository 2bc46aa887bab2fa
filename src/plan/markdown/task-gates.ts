import { dependencyClosure } from '../graph';
import type { Job, Verification } from '../manifest';
import { plain, sourceOf, type Block, type MarkdownDocument } from './blocks';
import { splitSteps, STEP_LABEL } from './directions';
import { commandsOfStep, expectsFailure } from './gate-commands';
import { needsPerson } from './manual';
import type { Places } from './places';

interface TaskGates {
  verify: Verification[];
  /** The last that the task says of its commands is that one fails, which a later task is to fix. */
  endsFailing: boolean;
}

const ASKS_TO_RUN = /^(re-?run|run|verif(y|ication)|confirm|check|build|test|type-?check|lint)\b/i;
const EXPECTS = /^\W*expect(ed)?\b/im;
const OPTIONAL = /^if\b|\boptional(ly)?\b|\bif (available|installed|possible|you)\b/i;

const headOf = (block?: Block) => plain(block?.text ?? '').replace(STEP_LABEL, '');
const keyOf = (gate: Verification) => JSON.stringify(gate);

/** A task also quotes commands, for a README or a CI file. These are the ones that it says to run. */
function toBeRun(run: readonly Block[]): Block[] {
  const outcome = run.findIndex(({ kind, text }) => kind !== 'code' && EXPECTS.test(text));
  return run.flatMap((block, at) => {
    if (outcome >= 0 && at > outcome) return block;
    if (block.kind === 'code') {
      const lead = run[at - 1];
      const isAsked = lead?.kind !== 'code' && linesToRun(lead).length > 0;
      return isAsked || at === outcome - 1 ? block : [];
    }
    const lines = linesToRun(block);
    return lines.length > 0 ? { ...block, text: lines.join('\n') } : [];
  });
}

/** A paragraph from its first line that says to run something, or what to expect. */
function linesToRun(block?: Block): string[] {
  const lines = block?.text.split('\n') ?? [];
  const first = lines.findIndex(
    (line) => ASKS_TO_RUN.test(plain(line).replace(STEP_LABEL, '')) || EXPECTS.test(line),
  );
  return first < 0 ? [] : lines.slice(first);
}

/** The commands that a task runs and expects to pass, as far as they still must once its work is done. */
export function gatesOfTask(blocks: readonly Block[], places?: Places): TaskGates {
  const passing = new Map<string, Verification>();
  let failing: Verification[] = [];
  let sinceFailure: Verification[] = [];
  for (const step of splitSteps(blocks)) {
    const [heading = ''] = headOf(step[0]).split('\n');
    if (needsPerson(heading) || OPTIONAL.test(heading)) continue;
    for (const run of splitRuns(step)) {
      const found = commandsOfStep(toBeRun(run), places);
      const isToPass = run.some(({ text }) => /^\W*expect.*\b(pass|succe)/im.test(text));
      const failed = !isToPass && expectsFailure(heading) ? found.gates : [];
      if (failed.length + found.failing.length > 0) {
        failing = [...failed, ...found.failing];
        sinceFailure = [];
        continue;
      }
      sinceFailure.push(...found.gates);
      for (const gate of found.gates) passing.set(keyOf(gate), gate);
    }
  }
  // What passed before a failure may be failing with it, until that very command passes.
  const later = new Map(sinceFailure.map((gate) => [keyOf(gate), gate]));
  const isFixed = failing.every((gate) => later.has(keyOf(gate)));
  return {
    verify: [...(isFixed ? passing : later).values()],
    endsFailing: !isFixed && later.size === 0,
  };
}

/**
 * A plan may break the build in one task and fix it in a later one. A job that can run between the two
 * keeps only the commands that name its own files. `tasks` are in running order.
 */
export function spareFromKnownFailures(tasks: readonly { job: Job }[], endFailing: ReadonlySet<Job>): void {
  const jobs = tasks.map(({ job }) => job);
  const closures = new Map<Job, Set<string>>();
  const waitsFor = (job: Job, other: Job) => {
    if (!closures.has(job)) closures.set(job, dependencyClosure(jobs, [job.id]));
    return closures.get(job)?.has(other.id);
  };
  const gated = jobs.filter((job) => job.verify);
  for (const breaker of jobs.filter((job) => endFailing.has(job) && !job.done)) {
    const fixer = gated.find((job) => waitsFor(job, breaker));
    for (const job of gated) {
      if (job.check || waitsFor(breaker, job) || (fixer && waitsFor(job, fixer))) continue;
      const isOwn = (word: string) => job.write_allowed.some((path) => `/${path}`.endsWith(`/${word}`));
      job.verify = job.verify?.filter(({ command }) => command.split(' ').some(isOwn));
      if (job.verify?.length === 0) delete job.verify;
    }
  }
}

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
      verify.set(keyOf(gate), gate);
  }
  return verify.size > 0 ? { verify: [...verify.values()], leftOver } : undefined;
}

/** Each "Expected:" speaks of the commands since the one before it. */
function splitRuns(step: Block[]): Block[][] {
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
