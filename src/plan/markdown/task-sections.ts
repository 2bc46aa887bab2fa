import { labelled, plain, type Block } from './blocks';
import { FILES_LABEL } from './file-list';
import type { MapEntry } from './partition-map';

export interface TaskSection {
  /** In lower case, without "Task". */
  label: string;
  title: string;
  /** The heading, or the paragraph or table row that stands for one. */
  head: Block;
  blocks: Block[];
  /** The wave or batch that it stands under. */
  batch?: string;
}

const TASK =
  /^[^\p{L}\d]*(?:\d+[.)] )?(?:task(?!s\b)[\s#-]*|t(?=\d))([a-z]{0,3}-?\d+(?:\.\d+)*[a-z]?\b(?![-–]\d)|[a-z]\b(?=\s*($|[:.)(—–-])))/iu;
const PART_OF_TASK = /^(steps?\b|files?:?$|interfaces?:?$|commit\b)/i;
const NUMBERED = /^(\p{L}*) ?(\d+(?:\.\d+)*[a-z]?)(?:\s*[:：.)—–-]\s*|\s+)(.*)/u;
const BATCH = /^(?:wave|batch) (\w+)/i;

/** The label and title of "Task 3: Name". */
export function taskName(text: string): { label: string; title: string; marked: boolean } | undefined {
  const [line = ''] = text.replace(/\*\*|~~/g, '').split('\n');
  const [whole, label] = TASK.exec(line) ?? [];
  if (!whole || !label) return undefined;
  const rest = line.slice(whole.length);
  const title = rest
    .replace(/^[\s:.)—–-]+/, '')
    .replace(/\*(\(.*\))\*$/, '$1')
    .trim();
  return { label: label.toLowerCase(), title, marked: /^\s*($|[:.)([—–-])/.test(rest) };
}

function findHeads(blocks: readonly Block[], map: readonly MapEntry[]): Map<Block, TaskSection> {
  const heads = new Map<Block, TaskSection>();
  const labels = new Set<string>();
  const add = (head: Block, label: string, title: string) => {
    heads.set(head, { label, title, head, blocks: head.kind === 'heading' ? [] : [head] });
    labels.add(label);
  };
  const addNamed = (candidates: Block[]) => {
    for (const block of candidates) {
      const name = taskName(block.text);
      // "Task 2 notes" speaks of a task, and does not start another.
      if (name && (name.marked || !labels.has(name.label))) add(block, name.label, name.title);
    }
  };
  addNamed(blocks.filter(({ kind }) => kind === 'heading'));
  const bold = blocks.filter(({ kind, text }) => kind === 'paragraph' && text.startsWith('**'));
  if (heads.size === 0) addNamed(bold.filter(({ text }) => /^\*\*task/i.test(text)));

  const paragraphs = new Map(
    bold.map((block) => [plain(block.text.split('**')[1] ?? '').toLowerCase(), block]),
  );
  const hasHeadings = heads.size > 0;
  for (const { label, block, defines, paths } of map) {
    if (!defines || labels.has(label) || labels.has(`t${label}`)) continue;
    const paragraph = paragraphs.get(`task-${label}`) ?? paragraphs.get(label);
    if (paragraph ?? (!hasHeadings && paths.length > 0))
      add(paragraph ?? block, label, label.replaceAll('-', ' '));
  }
  for (const block of heads.size === 0 ? numberedHeads(blocks) : []) {
    const [, , label = '', title = ''] = numberOf(block) ?? [];
    add(block, label.toLowerCase(), title);
  }
  return heads;
}

const numberOf = ({ kind, text }: Block) =>
  kind === 'heading' ? NUMBERED.exec(text.replaceAll('**', '')) : null;

/** "2. Name", "Step 2: Name" or "Tarefa 2: Name", when a heading of that form has a list of files. */
function numberedHeads(blocks: readonly Block[]): Block[] {
  const formOf = (block: Block) => `${block.depth} ${numberOf(block)?.[1]?.toLowerCase()}`;
  const forms = new Set<string>();
  let heading: Block | undefined;
  for (const block of blocks) {
    if (numberOf(block)) heading = block;
    else if (block.kind === 'heading' && block.depth <= (heading?.depth ?? 0)) heading = undefined;
    if (heading && FILES_LABEL.test(labelled(block.text)?.label ?? '')) forms.add(formOf(heading));
  }
  return blocks.filter((block) => numberOf(block) && forms.has(formOf(block)));
}

/** Cuts a plan into its tasks and the rest. */
export function splitTasks(
  blocks: readonly Block[],
  map: readonly MapEntry[],
): { tasks: TaskSection[]; rest: Block[] } {
  const heads = findHeads(blocks, map);
  const tasks: TaskSection[] = [];
  const rest: Block[] = [];
  let open: TaskSection | undefined;
  let batch: Block | undefined;
  for (const block of blocks) {
    const task = heads.get(block);
    const isHeading = block.kind === 'heading';
    if (isHeading && BATCH.test(plain(block.text))) batch = block;
    else if (isHeading && !task && batch && block.depth <= batch.depth) batch = undefined;
    if (task) {
      if (open && onlyGroups(open, task)) rest.push(open.head, ...(tasks.pop()?.blocks ?? []));
      tasks.push({ ...task, batch: BATCH.exec(plain(batch?.text ?? ''))?.[1] });
      open = block.kind === 'row' ? undefined : task;
      continue;
    }
    const level = open?.head.kind === 'heading' ? open.head.depth : Infinity;
    if (isHeading && block.depth <= level && !PART_OF_TASK.test(plain(block.text))) open = undefined;
    (open?.blocks ?? rest).push(block);
  }
  return { tasks, rest: rest.sort((a, b) => a.start - b.start) };
}

/** "Task 1" above "Task 1.1", with no work of its own. */
function onlyGroups(parent: TaskSection, child: TaskSection): boolean {
  const isAbove =
    child.head.kind === 'heading' && parent.head.kind === 'heading' && parent.head.depth < child.head.depth;
  const hasWork = parent.blocks.some(
    ({ ticked, text }) => ticked !== undefined || /^\W*(files?\W*:|step \d)/i.test(text),
  );
  return isAbove && !hasWork && (parent.head.depth === 1 || child.label.startsWith(parent.label));
}
