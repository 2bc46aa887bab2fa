import { cleanText, clip, oneLine } from '../../../base/text';
import type { Escalation } from '../../model/events';
import type { JobState } from '../../model/job-state';
import { isQuestion, QUESTION } from '../../model/remarks';
import type { RunSpec } from '../../model/spec';
import { markedIn } from './markers';

/* An agent asks when a wrong guess would waste its job. With nobody to ask, it says what it assumed. */

const MAX_QUESTION = 20_000;
const MAX_OPTIONS = 20;
const MAX_ASSUMPTIONS = 20;
const MAX_ASSUMPTION = 500;
/** An agent that was told this often to decide for itself, and asks again, really cannot. */
const MAX_UNANSWERED = 2;

const HOW_TO_QUESTION =
  'If a wrong guess would waste the task, and neither the task nor the code settles it, ask the user: end your answer with ' +
  '"ESCALATE: QUESTION: " and the whole question, then one line for each choice: "OPTION: " and its text. ' +
  'You are called again with the answer. Decide anything smaller yourself.';

const HOW_TO_ASSUME =
  'Nobody can answer questions, so decide. End your answer with one line for each guess that the user should check: ' +
  '"ASSUMED: " and what you took to be wanted.';

export const howToDecide = ({ options }: RunSpec): string =>
  options.unattended ? HOW_TO_ASSUME : HOW_TO_QUESTION;

export const isLeftToAgent = (spec: RunSpec, { remarks }: JobState, escalation?: Escalation): boolean =>
  !!spec.options.unattended &&
  isQuestion(escalation) &&
  remarks.filter((it) => it.kind === 'unanswered').length < MAX_UNANSWERED;

const OPENING = /^question[*`]*(?:\s*:|\s+[-–—]|$)[*` \t]*(.*)$/i;
const OPTION = /^[\s>*+`-]*option(?: \w{1,2})?[*`]*:[*` \t]*(\S.*)$/i;
const LIST_ITEM = /^(?:[-*+]|\(?(?:\d{1,2}|[a-z])[.)])\s+(\S.*)$/i;

/** The rest of a line that opens a question. */
function openingOf(line: string): string | undefined {
  const [marked] = markedIn(line, 'ESCALATE');
  const rest =
    marked && (marked.startsLine || line.includes('QUESTION')) ? OPENING.exec(marked.text)?.[1] : undefined;
  return rest !== undefined && /^(none|n\/a)\W*$/i.test(rest) ? undefined : rest;
}

/** The lines from each opening to the next marker. */
function questionsIn(answer: string): string[][] {
  const questions: string[][] = [];
  let current: string[] | undefined;
  for (const line of cleanText(answer).split('\n')) {
    const opening = openingOf(line);
    if (opening !== undefined) questions.push((current = [opening]));
    else if (markedIn(line, 'ESCALATE|NEEDS[-_ ]SCOPE|ASSUMED')[0]?.isPlain) current = undefined;
    else current?.push(line.trimEnd());
  }
  return questions;
}

/** Lines that say OPTION, or else a list that ends the question. */
function splitOptions(lines: string[]): { text: string[]; options: string[] } {
  const named = lines.flatMap((line) => OPTION.exec(line)?.[1] ?? []);
  if (named.length > 0) return { text: lines.filter((line) => !OPTION.test(line)), options: named };
  const end = Math.max(1, lines.findLastIndex((line) => line !== '' && !LIST_ITEM.test(line)) + 1);
  const options = lines.slice(end).flatMap((line) => LIST_ITEM.exec(line)?.[1] ?? []);
  return options.length > 1 ? { text: lines.slice(0, end), options } : { text: lines, options: [] };
}

/** The whole of what an answer asks. Several questions keep their options in their text, since no number could name one. */
export function questionIn(answer: string): Escalation | undefined {
  const questions = questionsIn(answer);
  const all = questions.flat();
  const split = splitOptions(all);
  const isSimple = questions.length === 1 && split.options.length <= MAX_OPTIONS;
  const { text, options } = isSimple ? split : { text: all, options: [] };
  const reason = clip(text.join('\n').trim(), MAX_QUESTION) || (options.length > 0 ? 'Which of these?' : '');
  if (!reason) return undefined;
  return { type: QUESTION, reason, options: options.map((it) => clip(oneLine(it), MAX_QUESTION / 10)) };
}

/** Undefined when the answer names none. */
export function assumptionsIn(answer: string): string[] | undefined {
  const named = markedIn(answer, 'ASSUMED|ASSUMPTION', /^\W*(none|nothing|n\/a)?\W*$/i)
    .filter((it) => it.startsLine)
    .map((it) => clip(oneLine(it.text), MAX_ASSUMPTION));
  return named.length > 0 ? [...new Set(named)].slice(0, MAX_ASSUMPTIONS) : undefined;
}
