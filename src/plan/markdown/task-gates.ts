import { dependencyClosure } from '../graph';
import type { Job, Verification } from '../manifest';
import { plain, type Block } from './blocks';
import { splitRuns } from './check-steps';
import { splitSteps, STEP_LABEL } from './directions';
import { commandsOfStep, expectsFailure, type Places } from './gate-commands';
import { needsPerson } from './manual';

export interface TaskGates {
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
 * keeps only the commands that name its own files. `jobs` are in running order.
 */
export function spareFromKnownFailures(jobs: readonly Job[], endFailing: ReadonlySet<Job>): void {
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
