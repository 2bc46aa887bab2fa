import { plain, type Block } from '../markdown/blocks';

/** What sets one kind of task list apart from the others. */
export interface Dialect {
  /** Captures a task's number at the start of its plain text. */
  label: RegExp;
  /** Boxes without a number are tasks wherever they stand, and not only among numbered ones. */
  everyBoxIsTask?: boolean;
  /** Task 2 and its children are a phase, whatever the headings. */
  phasesByNumber?: boolean;
  /** A task that lists its dependencies lists them all, so its place in the file adds none. */
  listsAllDependencies?: boolean;
  /** The documents that stand beside the list. */
  documents: string[];
}

export interface Phase {
  title: string;
  /** Its heading's number, and the user story that it builds. */
  number?: string;
  story?: string;
  /** The text under its headings that belongs to no task. */
  notes: Block[];
  items: Item[];
}

/** One checkbox, with the details below it. */
export interface Item {
  /** In lower case. Empty when it has no number. */
  label: string;
  /** Without its number and tags. Code marks stay. */
  title: string;
  line: number;
  ticked: boolean;
  parallel: boolean;
  blocks: Block[];
  /** The innermost heading above it. */
  section?: Block;
  phase: Phase;
  /** The tasks numbered below it, as 2.1 is below 2. */
  children: Item[];
}

const TAGS = /^(?:[\s*_:.)—–-]|\\\*|\[[\w ,+/-]{1,20}\](?!\()|\(P\))*/i;
const PHASE = /^\W*(?:(?:phase|stage) (\w+(?:\.\d+)*)|(\d+(?:\.\d+)*)[.)]|user story\b|us\d)/i;
const STORY = /\b(?:user story|story|us) ?(\d+)\b/i;
const SHARED = /^\W*(phase \S+\W*)?(set-?up|foundation\w*|polish|final)\b/i;
const CRITERIA = /\b(criteria|definition of done)\b/i;
const ENDS_TASK = /^\W*checkpoint\b|^\*\*[^*]+\*\*:?$/i;

export const labelOf = ({ text, ticked }: Block, form: RegExp): string | undefined =>
  ticked === undefined ? undefined : form.exec(plain(text.slice(0, 60)))?.[1]?.toLowerCase();

interface Box {
  label: string;
  blocks: [Block, ...Block[]];
  headings: Block[];
}

/** Cuts a task list into its phases, and the text that belongs to none. */
export function readPhases(blocks: readonly Block[], dialect: Dialect): { phases: Phase[]; rest: Block[] } {
  const { boxes, loose } = findBoxes(blocks, dialect);
  const [first, last] = [boxes[0]?.headings ?? [], boxes.at(-1)?.headings ?? []];
  const isPhase = (heading: Block) =>
    PHASE.test(plain(heading.text)) || !first.includes(heading) || !last.includes(heading);
  const phases: Phase[] = [];
  const owners = new Map<Block, Phase>();
  let previous: string | undefined;
  let parents: Item[] = [];

  for (const box of boxes) {
    const heading = box.headings.find(isPhase);
    const number = dialect.phasesByNumber ? box.label.split('.')[0] : '';
    const key =
      box.label || !previous?.startsWith(`${heading?.start} `) ? `${heading?.start} ${number}` : previous;
    let phase = phases.at(-1);
    if (!phase || key !== previous) phases.push((phase = startPhase(heading)));
    previous = key;
    for (const own of heading ? box.headings.slice(box.headings.indexOf(heading)) : []) {
      if (!owners.has(own)) owners.set(own, phase);
    }
    const item = toItem(box, phase);
    phase.items.push(item);
    if (!item.label) continue;
    parents = parents.filter(({ label }) => item.label.startsWith(`${label}.`));
    for (const parent of parents) parent.children.push(item);
    parents.push(item);
  }

  const rest: Block[] = [];
  for (const [block, headings] of loose) {
    const owner = headings.map((heading) => owners.get(heading)).findLast(Boolean);
    if (!owner) rest.push(block);
    else if (block.kind !== 'rule' && !owners.has(block)) owner.notes.push(block);
  }
  return { phases, rest };
}

function findBoxes(blocks: readonly Block[], dialect: Dialect) {
  const numbered = new Set<Block | undefined>();
  let section: Block | undefined;
  for (const block of blocks) {
    if (labelOf(block, dialect.label)) numbered.add(section);
    else if (block.kind === 'heading') section = block;
  }

  const boxes: Box[] = [];
  const loose = new Map<Block, Block[]>();
  let headings: Block[] = [];
  let open: Box | undefined;
  for (const block of blocks) {
    const label = labelOf(block, dialect.label);
    const head = open?.blocks[0];
    const isInside = head && (head.kind === 'heading' || block.depth > head.depth);
    const isTask =
      block.ticked !== undefined &&
      block.kind === 'paragraph' &&
      !isInside &&
      (numbered.has(headings.at(-1)) ||
        (dialect.everyBoxIsTask && !CRITERIA.test(headings.at(-1)?.text ?? '')));
    if (label ?? isTask) {
      boxes.push((open = { label: label ?? '', blocks: [block], headings }));
      continue;
    }
    if (block.kind === 'heading') headings = [...headings.filter(({ depth }) => depth < block.depth), block];
    const ends = block.depth === 0 && head?.kind !== 'heading' && ENDS_TASK.test(block.text);
    if (block.kind === 'heading' || block.kind === 'rule' || ends) open = undefined;
    if (open) open.blocks.push(block);
    else loose.set(block, headings);
  }
  return { boxes, loose };
}

function startPhase(heading: Block | undefined): Phase {
  const title = plain(heading?.text ?? '');
  const [, named, counted] = PHASE.exec(title) ?? [];
  const story = SHARED.test(title) ? undefined : STORY.exec(title)?.[1];
  return { title, number: (named ?? counted)?.toLowerCase(), story, notes: [], items: [] };
}

function toItem({ label, blocks, headings }: Box, phase: Phase): Item {
  const [head] = blocks;
  const [sentence = ''] = head.text.split(/\n(?=[*_]{1,2}\p{L})/u);
  const text = label ? sentence.slice(sentence.toLowerCase().indexOf(label) + label.length) : sentence;
  const tags = TAGS.exec(text)?.[0] ?? '';
  return {
    label,
    title: text
      .slice(tags.length)
      .replace(/\*\*(?!\/)(?<!\/\*\*)/g, '')
      .replace(/\s+/g, ' ')
      .trim(),
    line: head.start + 1,
    ticked: head.ticked === true,
    parallel: /\[P\]|\(P\)/i.test(tags) || /\[P\]\W*$/i.test(text),
    blocks,
    section: headings.at(-1),
    phase,
    children: [],
  };
}
