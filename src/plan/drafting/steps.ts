import { clip, oneLine, paragraphs } from '../../base/text';
import { parseMarkdown, plain, withoutSections, type Block } from '../markdown/blocks';
import { needsPerson } from '../markdown/manual';
import type { Outcome } from '../planner/consult';
import type { Draft } from './answer';

/** One step of a free-form plan. Lines count from 0, without `end`. */
export interface Step {
  label: string;
  /** Its heading or first paragraph. */
  headline: string;
  text: string;
  start: number;
  end: number;
}

/** Every line of a free-form plan is in an open step or in the background, so none can be dropped. */
export interface FreeFormPlan {
  steps: Step[];
  background: string;
  /** How many steps are ticked. They stay in the background. */
  ticked: number;
}

const NUMBERED = /^\W*((step|phase|task|part|stage|change)\s*#?\s*\d|\d+(\.\d+)*[a-z]?[.):\s])/i;
const BACKGROUND =
  /^[\W\d]*(context|background|overview|problems?|goals?|notes?|risks?|(design |key )?decisions|(open )?questions|out of scope|non-goals|references?|verification|test plan|acceptance criteria|success criteria|(critical |key )?files( to \w+| changed)?|current (state|behaviou?r)|alternatives)\W*$/i;
const DISCUSSION = /^why\b|\b(risks|considered|considerations|analysis|summary|criteria|trade-?offs)\b/i;
const VERIFIES = /^[\W\d]*(run|verify|check|confirm|test|ensure|make sure)\b/i;

const isHeading = (block: Block) => block.kind === 'heading';
const isItem = (block: Block) => block.opensItem === true && block.depth === 1;

/** A heading such as "Context" or "Risks". */
const isBackground = (name: string, depth = 0) =>
  depth > 1 && (BACKGROUND.test(name) || (depth === 2 && DISCUSSION.test(name) && !NUMBERED.test(name)));

export function splitSteps(text: string): FreeFormPlan {
  const { lines, blocks } = parseMarkdown(text);
  const isMarked = (block: Block) =>
    isHeading(block)
      ? NUMBERED.test(plain(block.text))
      : isItem(block) && (block.ticked !== undefined || /^\s*\d/.test(lines[block.start] ?? ''));
  const kinds: ((block: Block) => boolean)[] = [
    isMarked,
    (block) => isHeading(block) && block.depth > 2,
    isItem,
    (block) => block.kind === 'paragraph' && block.depth === 0,
  ];
  const work = withoutSections(blocks, (name, at) => isBackground(name, blocks[at]?.depth));
  const heads = new Set(kinds.map((kind) => work.filter(kind)).find((found) => found.length > 0));

  const spans: { head: Block; end: number }[] = [];
  let open: (typeof spans)[number] | undefined;
  for (const block of blocks) {
    if (open && isHeading(open.head) && !(isHeading(block) && heads.has(block))) {
      if (isHeading(block) && block.depth <= open.head.depth) open = undefined;
    } else if (open && (isHeading(block) || isItem(block) || block.depth === 0)) {
      // A heading with numbered headings below it, and no text of its own, only groups them.
      const groups = isHeading(open.head) && open.end === open.head.end && block.depth > open.head.depth;
      if (groups) spans.pop();
      open = undefined;
    }
    if (open) open.end = block.end;
    else if (heads.has(block)) spans.push((open = { head: block, end: block.end }));
  }

  const source = text.split('\n');
  const steps = spans
    .filter(({ head }) => !head.ticked)
    .map(({ head: { start, text: headline }, end }, at): Step => {
      return { label: `S${at + 1}`, headline, text: source.slice(start, end).join('\n').trim(), start, end };
    });
  for (const { start, end } of steps) source.fill('', start, end);
  const background = source.filter((line, at) => line !== '' || source[at - 1] !== '').join('\n');
  return { steps, background: background.trim(), ticked: spans.length - steps.length };
}

const FILLER = /^(the|and|for|with|that|this|from|into|then|its|step|phase|task|\d+|.{1,2})$/;
const wordsOf = (text: string) =>
  new Set(
    (text.toLowerCase().match(/[\p{L}\d_]+(?:[./-][\p{L}\d_]+)*/gu) ?? []).filter((it) => !FILLER.test(it)),
  );

/** Whether a text that cites no label plainly is the step: it has most of its words, and of those that set it apart. */
function restates(step: Step, steps: Step[]): (words: Set<string>) => boolean {
  const own = [...wordsOf(step.headline)];
  const others = wordsOf(steps.flatMap((it) => (it === step ? [] : it.headline)).join('\n'));
  const telling = own.filter((word) => !others.has(word));
  return (words) => {
    const share = (some: string[]) => some.filter((word) => words.has(word)).length / some.length;
    return telling.length > 0 ? share(own) >= 0.6 && share(telling) > 0.5 : share(own) === 1;
  };
}

/** Puts each step, word for word, into the tasks that take it on. A step that none takes on is a problem. */
export function carrySteps(draft: Draft, steps: Step[]): Outcome<Draft> {
  const tasks = draft.tasks.map((task) => {
    const text = [task.title, task.body, ...task.write_allowed, ...task.verify].join('\n');
    return { task, text, words: wordsOf(text), steps: [] as Step[] };
  });
  let criteria = draft.acceptance_criteria;
  const problems: string[] = [];
  for (const step of steps) {
    const label = `[${step.label}]`;
    const isRestated = restates(step, steps);
    const citing = tasks.filter(({ text }) => text.includes(label));
    // A criterion that speaks of some work does not make any task do it.
    const isCheck = VERIFIES.test(plain(step.headline)) || needsPerson(step.headline);
    const isCriterion = (it: string) => it.includes(label) || (isCheck && isRestated(wordsOf(it)));
    const takers = citing.length > 0 ? citing : tasks.filter(({ words }) => isRestated(words)).slice(0, 1);
    for (const taker of takers) taker.steps.push(step);
    if (takers.length === 0 && !criteria.some(isCriterion))
      problems.push(
        `no task covers step ${label} on line ${step.start + 1}, "${clip(oneLine(step.headline), 200)}"`,
      );
    else if (takers.length === 0)
      criteria = criteria.map((it) => (isCriterion(it) ? `${it} (${oneLine(step.text)})` : it));
  }
  if (problems.length > 0) return { problems };

  const labels = new Set(steps.map((it) => `[${it.label}]`));
  const unlabelled = (text: string) =>
    text.replace(/ ?(\[S\d+\])/g, (whole, label: string) => (labels.has(label) ? '' : whole)).trim();
  const filled = tasks.map(({ task, steps: own }) => {
    const missing = own.map((it) => it.text).filter((text) => !task.body.includes(text));
    const body = paragraphs(
      unlabelled(task.body),
      missing.length > 0 && 'From the original plan:',
      ...missing,
    );
    return { ...task, title: unlabelled(task.title) || task.title, body };
  });
  return { value: { ...draft, acceptance_criteria: criteria.map(unlabelled), tasks: filled } };
}
